import numpy as np
import pytest
import torch

from casino_agents import judge, load
from casino_agents.network.pytorch.kinds import PreviewNetwork
from casino_agents.training.selfplay.minibatches import Shuffled
from casino_agents.training.selfplay.optimizer import Optimizer
from casino_agents.training.selfplay.returns import seat_advantages, turn_seats
from casino_agents.training.selfplay.tables import Tables, share_out
from casino_agents.training.selfplay.torch_rollout import collect
from casino_env import Rules, SelfPlayEnv


def on_previews():
    return PreviewNetwork((128, 128), (64, 64))


def zero_sum(numbers):
    """One game of two seats, from the first seat's numbers."""
    return torch.tensor([[[x, -x]] for x in numbers]).float()


def test_advantages_match_a_case_computed_by_hand():
    # Seat 0, then seat 1, then seat 1 again, which ends the deal; then seat 0 in the next deal.
    rewards, values = zero_sum([1, 0, -3, 2]), zero_sum([2, 1, -1, 4, 6])
    ended = torch.tensor([[False], [False], [True], [False]])
    # For seat 0 the surprises are 1+1-2 = 0, 0-1-1 = -2, -3+0+1 = -2 and 2+6-4 = 4. With a lambda
    # of a half, and nothing crossing the deal's end: 0 + -3/2, -2 + -2/2, -2, and 4.
    by_seat = seat_advantages(rewards, values, ended, 1.0, 0.5)
    assert by_seat[:, 0, 0].tolist() == [-1.5, -3, -2, 4]
    movers = turn_seats(by_seat, torch.tensor([[0], [1], [1], [0]]), torch.tensor([2]))
    assert movers[:, 0, 0].tolist() == [-1.5, 3, 2, 4]


def test_discount_and_three_seats_by_hand():
    rewards = torch.tensor([[[0, 0, 0]], [[-1, -1, 2]]]).float()
    values = torch.tensor([[[1, 0, -1]], [[0, 2, -2]], [[4, -4, 0]]]).float()
    by_seat = seat_advantages(rewards, values, torch.zeros(2, 1).bool(), 0.5, 1.0)
    # The last step: (-1+2-0, -1-2-2, 2+0+2). The first: (0-1, 1-0, -1+1) and half of the last.
    assert by_seat[:, 0].tolist() == [[-0.5, -1.5, 2], [1, -5, 4]]
    assert turn_seats(by_seat, torch.tensor([[1], [2]]), torch.tensor([3]))[:, 0].tolist() == [
        [-1.5, 2, -0.5],
        [4, 1, -5],
    ]


@pytest.mark.parametrize("rules", ["classic", "classic:players=3", "mzansi:players=4"])
def test_the_policy_covers_just_the_legal_actions_and_values_are_by_side(rules):
    env = SelfPlayEnv(16, rules=rules)
    info = env.reset(seed=0)[1]
    torch.manual_seed(0)
    decisions = collect(
        network := on_previews(), Tables({env.rules: 1}, {None: 1}, 16, 0), 1
    ).decisions
    with torch.no_grad():
        log_probs, values, *_ = judge(network, decisions)
    assert (log_probs.exp() > 0).sum(1).tolist() == info["action_mask"].sum(1).tolist()
    assert (values != 0).sum(1).tolist() == [env.rules.players] * 16
    assert values.sum(1).abs().max() < 1e-5
    assert torch.equal(values[:, 0], values[:, env.rules.sides % env.rules.players])


def test_turning_seats_leaves_empty_ones_alone_and_can_be_undone():
    by_seat, first, players = (
        torch.tensor([[[1, 2, 0, 0], [1, 2, 3, 0]]]),
        torch.tensor([[1, 1]]),
        [2, 3],
    )
    turned = turn_seats(by_seat, first, torch.tensor(players))
    assert turned.tolist() == [[[2, 1, 0, 0], [2, 3, 1, 0]]]
    assert turn_seats(turned, -first, torch.tensor(players)).tolist() == by_seat.tolist()


def test_a_rollout_under_mixed_rules_records_what_the_policy_did_and_survives_shuffling():
    torch.manual_seed(0)
    policy = on_previews()
    torch.nn.init.normal_(policy.logit.weight)
    tables = Tables({Rules(players=3): 1, Rules.preset("royal"): 1}, {None: 1}, 8, seed=0)
    rollout = collect(policy, tables, 70)
    parts = list(map(Shuffled(rollout.decisions, 3).part, range(3)))
    order = torch.cat([chosen for chosen, _ in parts]).tolist()
    assert order != sorted(order) == list(range(70 * 8))
    for chosen, decisions in parts:
        with torch.no_grad():
            log_probs, values, *_ = judge(policy, decisions)
        taken = log_probs[range(len(chosen)), rollout.slots.ravel()[chosen]]
        np.testing.assert_allclose(taken, rollout.log_probs.ravel()[chosen], atol=1e-4)
        np.testing.assert_allclose(values, rollout.values.flatten(0, 1)[chosen], atol=1e-4)
    assert rollout.ended.any(0).all()
    assert rollout.rewards.any(0).sum(1).tolist() == rollout.players.tolist() == [3] * 4 + [2] * 4
    style = tables.style_of_play()
    assert style["trails"] + style["captures"] + style["builds"] == pytest.approx(1)
    assert style["builds"] > 0 == style["steals"]


def test_against_an_opponent_the_learner_plays_just_one_side():
    tables = Tables({Rules.preset("mzansi", players=4): 1}, {None: 1, load("greedy"): 3}, 8, seed=0)
    seats = collect(on_previews(), tables, 40).seats.numpy()
    assert [set(game) for game in seats.T] == [{0, 1, 2, 3}] * 3 + [{0, 2}] * 5


def test_training_to_win_lone_deals_pays_only_at_their_end():
    tables = Tables({Rules(): 1}, {None: 1}, 4, seed=0, reward="win")
    rollout = collect(on_previews(), tables, 120)
    assert not rollout.ended[:20].any() and rollout.ended.any(0).all()
    assert not rollout.rewards[~rollout.ended].any()
    assert set(rollout.rewards[rollout.ended].sort().values[:, -1].tolist()) - {0} == {4}


def test_a_rollout_sees_what_a_player_sees():
    env = SelfPlayEnv(8)
    seen = collect(on_previews(), Tables({Rules(): 1}, {None: 1}, 8, seed=5), 1).decisions
    assert np.array_equal(seen.observations, env.reset(seed=5)[0])
    assert np.array_equal(seen.features, env.previews().features) and not seen.other_hands.numel()


@pytest.mark.slow
@pytest.mark.parametrize("most", [torch.inf, 0.01])
def test_the_optimizer_is_torchs_adam(most):
    torch.manual_seed(0)
    ours = torch.nn.Parameter(torch.randn(5))
    theirs = ours.detach().clone().requires_grad_()
    optimizer, reference = (
        Optimizer(torch.nn.ParameterList([ours]), max_grad_norm=most),
        torch.optim.Adam([theirs], 0.1, eps=1e-5),
    )
    for _ in range(3):
        reference.zero_grad()
        theirs.pow(4).sum().backward()
        torch.nn.utils.clip_grad_norm_([theirs], most)
        optimizer.step(ours.pow(4).sum(), 0.1)
        reference.step()
    torch.testing.assert_close(ours, theirs)


def test_every_opponent_gets_a_game():
    assert share_out(100, [1, 1e-9, 3]).tolist() == [25, 1, 74]
