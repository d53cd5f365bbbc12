"""The stages that only the afterstate network goes through."""

import numpy as np
import pytest
import torch

from casino_agents import AfterstateNetwork, judge, load
from casino_agents.network.pytorch.judging import appraiser_of
from casino_agents.training.selfplay.compiled_rollout import collect_compiled, draw_rows
from casino_agents.training.selfplay.games import SelfPlay
from casino_agents.training.selfplay.minibatches import Shuffled
from casino_agents.training.selfplay.optimizer import Optimizer
from casino_agents.training.selfplay.returns import own_returns
from casino_agents.training.selfplay.rollout import Exploration
from casino_agents.training.selfplay.tables import Tables
from casino_agents.training.selfplay.torch_rollout import collect
from casino_env import Rules
from casino_env.core.encoding.afterstate_slices import AFTERSTATE, BASIC_SIZE
from casino_env.view import Previews

MIX = {Rules(): 1, Rules(players=3): 1, Rules.preset("mzansi", players=4): 1}


def random_policy():
    torch.manual_seed(0)
    policy = AfterstateNetwork((32, 16), afterstates_version=3)
    for weight in (policy.head.weight, policy.further.weight):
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
    chances, games = np.array([0.6, 0.01, 0.39] * 2 + [np.nan] * 2), np.repeat(range(3), [3, 3, 2])
    features = np.zeros((8, AFTERSTATE.size), np.int8)
    features[:, 0], features[1, -1] = range(8), 1
    rows, fractions = Previews(games, np.arange(8), features), np.array([0.7, 0.605, 0.9])
    sizes, slots, log_probs = out = np.empty(3, int), np.empty(3, int), np.empty(3, "f4")
    drawn, (actions, kept) = draw_rows(rows, chances, fractions, 0.02, *out)
    assert actions.tolist() == kept[:, 0].tolist() == [0, 2, 3, 4, 5, 6]
    assert [drawn.tolist(), slots.tolist(), sizes.tolist()] == [[2, 4, 6], [1, 1, 0], [2, 3, 1]]
    assert np.exp(log_probs[:2]) == pytest.approx([0.39 / 0.99, 0.01])
    assert kept.shape[1] == BASIC_SIZE
    assert np.array_equal(draw_rows(rows, chances, fractions, 0.0, *out)[1][1], features[:7])


@pytest.mark.parametrize("least", [0, 0.1, None])
def test_a_rollout_records_what_torch_would_say(least):
    policy = random_policy()
    if least is None:
        rollout = collect(policy, tables(), 70)
    else:
        rollout = SelfPlay(policy, tables(), 70, 2).rollout(least_chance=least)
    assert rollout.ended.any(0).all()
    chosen, decisions = Shuffled(rollout.decisions, 1).part(0)
    with torch.no_grad():
        log_probs, values, by_action, _ = judge(policy, decisions)
    slots = rollout.slots.ravel()[chosen]
    taken = log_probs[range(len(chosen)), slots]
    np.testing.assert_allclose(taken, rollout.log_probs.ravel()[chosen], atol=1e-3)
    stored = rollout.values.flatten(0, 1)[chosen]
    edges = by_action[decisions.first_rows() + slots, 0] - stored[:, 0]
    np.testing.assert_allclose(edges, rollout.action_edges.ravel()[chosen], atol=1e-3)
    assert np.allclose(values, stored, atol=1e-3) == (not least)  # which leaves some actions out


@pytest.mark.parametrize("compiled", [True, False])
def test_an_epsilon_greedy_rollout_mostly_takes_the_likeliest_action(compiled):
    policy, how = random_policy(), Exploration(temperature=0, epsilon=0.3)
    if compiled:
        rollout = collect_compiled(appraiser_of(policy), tables(60), 30, how, 1)
    else:
        rollout = collect(policy, tables(60), 30, how)
    with torch.no_grad():
        log_probs = judge(policy, rollout.decisions).log_probs
    sizes, best = rollout.decisions.sizes, rollout.log_probs.ravel().exp() > 0.5
    likeliest = log_probs > log_probs.amax(1, True) - 1e-5  # rounding decides between equal ones
    among, tied = likeliest[range(len(sizes)), rollout.slots.ravel()], likeliest.sum(1) > 1
    assert among[best].all() and torch.equal(among[~tied], best[~tied])
    assert best.float().mean().item() == pytest.approx((0.7 + 0.3 / sizes).mean().item(), abs=0.03)
    np.testing.assert_allclose(rollout.log_probs.ravel().exp(), 0.7 * best + 0.3 / sizes, atol=1e-5)


def test_threads_change_no_rollout():
    policy, rollouts = random_policy(), []
    for threads in (1, 5):
        torch.manual_seed(1)
        rollouts.append(SelfPlay(policy, tables(least_tables=threads), 30, threads).rollout())
    one, five = ([*r.decisions[:-1], r.slots, r.rewards, r.values] for r in rollouts)
    assert all(map(torch.equal, one, five))


@pytest.mark.parametrize(
    ("threads", "precision", "error"), [(3, torch.float32, 1e-4), (1, torch.bfloat16, 0.05)]
)
def test_threads_and_bf16_find_the_same_gradient(threads, precision, error):
    rollout, gradients = SelfPlay(random_policy(), tables(60), 13).rollout(), []
    returns = rollout.targets().returns

    def loss(decisions, slots, returns):
        judged = judge(policy, decisions)
        errors = judged.action_values[decisions.first_rows() + slots] - returns
        return errors.square().mean() - judged.log_probs.gather(1, slots[:, None]).mean(), {}

    for count, dtype in ((1, torch.float32), (threads, precision)):
        policy = random_policy()
        policy.precision, optimizer = dtype, Optimizer(policy, threads=count)
        optimizer.fit(
            loss, rollout.decisions, rollout.slots.ravel(), returns, learning_rate=0, minibatch=780
        )
        means = [t.flatten() for key, t in optimizer.state_dict().items() if ".exp_avg." in key]
        gradients.append(torch.cat(means))
    assert 0 < (gradients[0] - gradients[1]).norm() < error * gradients[0].norm()


def test_whitened_steps_fit_correlated_inputs_far_sooner_than_adam():
    torch.manual_seed(0)
    inputs = torch.randn(512, 24) + 8 * torch.randn(512, 1)
    targets, errors = inputs @ torch.randn(24, 24) / 5, []
    for whitened in (False, True):
        layer = torch.nn.Linear(24, 24, bias=False)
        optimizer = Optimizer(layer, [torch.nn.init.zeros_(layer.weight)] * whitened, 5.0)
        for step in range(100):
            loss = (layer(inputs) - targets).square().mean()
            optimizer.step(loss, 0.02 * (1 - step / 100))
        errors.append(loss.item())
    assert errors[1] < errors[0] / 5


@pytest.mark.parametrize("failing", ["always", "later", "silently"])
def test_steps_go_on_when_an_inversion_fails(failing, monkeypatch):
    calls, eigh = [], torch.linalg.eigh

    def fail(matrix):
        calls.append(matrix)
        if failing == "silently":
            return [part * torch.nan for part in eigh(matrix)]
        if failing == "later" and len(calls) < 5:
            return eigh(matrix)
        raise torch.linalg.LinAlgError("linalg.eigh: The algorithm failed to converge")

    monkeypatch.setattr(torch.linalg, "eigh", fail)
    torch.manual_seed(0)
    inputs, layer, losses = torch.randn(64, 8), torch.nn.Linear(8, 8, bias=False), []
    optimizer = Optimizer(layer, [layer.weight])
    for step in range(70):
        losses.append((layer(inputs) - inputs).square().mean())
        optimizer.step(losses[-1], 0.1 * (1 - step / 70))
    assert len(calls) == 16 and losses[-1] < losses[0] / 10
