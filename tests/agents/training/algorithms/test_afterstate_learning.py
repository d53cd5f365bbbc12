"""The stages that only the afterstate network goes through."""

import numpy as np
import pytest
import torch

from casino_agents import load
from casino_agents.network.architecture import NetworkSettings
from casino_agents.network.decisions import Shuffled
from casino_agents.network.model_file import make_policy
from casino_agents.training.algorithms.ppo.settings import PPOSettings
from casino_agents.training.algorithms.ppo.update import Networks, update
from casino_agents.training.selfplay.compiled_rollout import collect_compiled, draw_rows
from casino_agents.training.selfplay.optimizer import Optimizer
from casino_agents.training.selfplay.returns import own_returns
from casino_agents.training.selfplay.rollout import collect
from casino_agents.training.selfplay.tables import Tables
from casino_agents.training.selfplay.team import ALONE
from casino_env import Rules

MIX = {Rules(): 1, Rules(players=3): 1, Rules.preset("mzansi", players=4): 1}


def random_policy():
    torch.manual_seed(0)
    policy = make_policy(NetworkSettings(widths=(32, 16)))
    for weight in (policy.network.head.weight, policy.network.further.weight):
        torch.nn.init.normal_(weight, 0, 0.3)
    return policy.eval()


def tables(games=12, **options):
    return Tables(MIX, {None: 2, load("greedy"): 1}, games, 0, ask_forced=True, **options)


def test_a_seat_bootstraps_from_its_own_decisions_alone():
    # Seats 0, 1, 0 and 1 decide. The last of those ends the deal.
    rewards, values = (
        torch.tensor([[[x, -x]] for x in numbers]).float()
        for numbers in ([1, -2, 0, 3], [9, 100, 4, 8, 50])
    )
    movers, ended = torch.tensor([[0], [1], [0], [1]]), torch.tensor([[False]] * 3 + [[True]])
    edges = torch.tensor([[0.0], [0], [1], [0]])
    returns = own_returns(rewards, values, ended, movers, edges, 1.0, 0.5)[:, 0]
    # Seat 0: 0 + 3 from its second decision, which counts as 4/2 + (3 - 1)/2 for its first.
    assert [returns[0, 0], returns[2, 0]] == [1 - 2 + 3, 3]
    assert [returns[1, 1], returns[3, 1]] == [2 + (-8 - 3) / 2, -3]


def test_drawing_keeps_the_drawn_row_and_the_likely_ones():
    chances, counts = np.array([0.6, 0.01, 0.39] * 2 + [np.nan] * 2), np.array([3, 3, 2])
    kept, drawn, log_probs = np.empty(8, np.int64), np.empty((3, 3), np.int64), np.empty(3, "f4")
    found = draw_rows(counts, chances, np.array([0.7, 0.605, 0.9]), 0.02, kept, drawn, log_probs)
    assert kept[:found].tolist() == [0, 2, 3, 4, 5, 6]
    assert drawn.tolist() == [[2, 4, 6], [1, 1, 0], [2, 3, 1]]
    assert np.exp(log_probs[:2]) == pytest.approx([0.39 / 0.99, 0.01])


@pytest.mark.parametrize("least", [0, 0.1, None])
def test_a_rollout_records_what_torch_would_say(least):
    policy = random_policy()
    if least is None:
        rollout = collect(policy, None, tables(), 70)
    else:
        rollout = collect_compiled(policy, tables(), 70, least, 2)
    assert rollout.ended.any(0).all()
    chosen, decisions = Shuffled(rollout.decisions, 1).part(0)
    with torch.no_grad():
        log_probs, values, by_action = policy.judge(decisions)
    slots = rollout.slots.ravel()[chosen]
    taken = log_probs[range(len(chosen)), slots]
    np.testing.assert_allclose(taken, rollout.log_probs.ravel()[chosen], atol=1e-3)
    stored = rollout.values.flatten(0, 1)[chosen]
    edges = by_action[decisions.first_rows() + slots, 0] - stored[:, 0]
    np.testing.assert_allclose(edges, rollout.action_edges.ravel()[chosen], atol=1e-3)
    assert np.allclose(values, stored, atol=1e-3) == (not least)  # which leaves some actions out


def test_threads_change_no_rollout():
    policy, rollouts = random_policy(), []
    for threads in (1, 5):
        torch.manual_seed(1)
        rollouts.append(collect_compiled(policy, tables(least_tables=threads), 30, 0.02, threads))
    one, five = ([*r.decisions[:-1], r.slots, r.rewards, r.values] for r in rollouts)
    assert all(map(torch.equal, one, five))


@pytest.mark.parametrize(
    ("threads", "precision", "error"), [(3, torch.float32, 1e-4), (1, torch.bfloat16, 0.05)]
)
def test_threads_and_bf16_find_the_same_gradient(threads, precision, error):
    settings, gradients = PPOSettings(games=60, steps=8), []
    rollout = collect_compiled(random_policy(), tables(60), 8, 0, 1)
    for count, dtype in ((1, torch.float32), (threads, precision)):
        policy = random_policy()
        policy.precision, optimizer = dtype, Optimizer(dict(policy.named_parameters()))
        optimizer.step = lambda threads: None
        update(Networks(policy, None, None), optimizer, rollout, settings, 0.1, ALONE, count)
        gradients.append(torch.cat([p.grad.flatten() for p in policy.parameters()]))
    assert 0 < (gradients[0] - gradients[1]).norm() < error * gradients[0].norm()


def test_whitened_steps_fit_correlated_inputs_far_sooner_than_adam():
    torch.manual_seed(0)
    inputs = torch.randn(512, 24) + 8 * torch.randn(512, 1)
    targets, errors = inputs @ torch.randn(24, 24) / 5, []
    for whitened in (False, True):
        weight = torch.zeros(24, 24, requires_grad=True)
        optimizer = Optimizer({"weight": weight}, [weight] * whitened, 5.0)
        for step in range(100):
            optimizer.learning_rate = 0.02 * (1 - step / 100)
            (loss := (inputs @ weight.T - targets).square().mean()).backward()
            optimizer.step()
        errors.append(loss.item())
    assert errors[1] < errors[0] / 5
