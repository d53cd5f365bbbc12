import numpy as np
import pytest
from scipy import optimize

from casino_agents.arena.statistics.nash import cycles, nash_weights
from casino_env import CasinoError

ROCK_PAPER_SCISSORS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])


def random_game(rng, size, ties=False):
    upper = np.triu(rng.integers(-1, 2, (size, size)) if ties else rng.normal(size=(size, size)), 1)
    return upper - upper.T


@pytest.mark.parametrize(
    ("payoffs", "weights"),
    [
        ([[0]], [1]),
        (np.zeros((4, 4)), [1 / 4] * 4),
        ([[0, 2, 5], [-2, 0, 1], [-5, -1, 0]], [1, 0, 0]),
        (ROCK_PAPER_SCISSORS * 1e-8, [1 / 3] * 3),
        ([[0, -1, 2], [1, 0, -3], [-2, 3, 0]], [3 / 6, 2 / 6, 1 / 6]),
        # Any mix of the two that are level is an equilibrium, and the even one has most entropy.
        ([[0, 0, 1], [0, 0, 3], [-1, -3, 0]], [1 / 2, 1 / 2, 0]),
        # Here the third player would beat the even one.
        ([[0, 0, 1], [0, 0, -3], [-1, 3, 0]], [3 / 4, 1 / 4, 0]),
    ],
)
def test_games_that_can_be_solved_by_hand(payoffs, weights):
    assert nash_weights(payoffs) == pytest.approx(weights, abs=1e-6)


@pytest.mark.parametrize("ties", [False, True])
def test_nobody_beats_the_mix_and_a_copy_changes_no_rating(ties):
    rng = np.random.default_rng(0)
    for size in rng.integers(2, 12, 30):
        payoffs = random_game(rng, size, ties)
        ratings = payoffs @ (weights := nash_weights(payoffs))
        assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
        assert ratings.max() < 1e-6
        order = rng.permutation([*range(size), *[weights.argmax()] * 2, weights.argmin()])
        wider = payoffs[np.ix_(order, order)]
        assert wider @ nash_weights(wider) == pytest.approx(ratings[order], abs=1e-6)


def test_a_solver_that_rounding_defeats_is_given_some_slack(monkeypatch):
    """HiGHS has failed so on the rounded payoffs of 12 players with a matrix of rank 2."""

    def linprog(costs, rows, bounds, *equal, solve=optimize.linprog):
        return solve(costs, rows, bounds if bounds.any() else bounds - 1, *equal)

    monkeypatch.setattr(optimize, "linprog", linprog)
    weights = nash_weights([[0, 1, -2], [-1, 0, 1], [2, -1, 0]])
    assert weights == pytest.approx([1 / 4, 1 / 2, 1 / 4], abs=1e-5)


@pytest.mark.parametrize("payoffs", [[], [1, 2], [[0, 1], [1, 0]], [[0, np.nan], [np.nan, 0]]])
def test_other_matrices_are_refused(payoffs):
    with pytest.raises(CasinoError, match="square"):
        nash_weights(payoffs)


def test_every_player_of_a_cycle_is_named_in_a_shortest_one():
    beats = np.zeros((9, 9), bool)
    assert cycles(beats) == []
    for a, b in ("02", "21", "10", "03", "34", "45", "56", "63", "67", "78", "08"):
        beats[int(a), int(b)] = True
    assert cycles(beats) == [[0, 2, 1], [3, 4, 5, 6]]
