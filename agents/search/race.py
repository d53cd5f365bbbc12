"""Races moves against each other in the same sampled worlds, in rounds, within a budget."""

from time import perf_counter
from typing import NamedTuple

import numpy as np

from casino_env.core.states import Records

from ..objective import Objective
from .beliefs import Beliefs
from .continuations import play_out

FIRST_ROUND, LARGEST_ROUND = 160, 1600  # in simulations. A round is half of those before it
# The network's opinion counts as evidence: a factor of e in a move's probability is worth this
# many points, summed over the worlds. So it decides a short search, and fades in a long one.
PRIOR_WEIGHT = 0.5
# A move leaves the race once it is this many standard errors short of leading by INDIFFERENCE.
CERTAINTY = 2.5
INDIFFERENCE = 0.04  # points
MIN_WORLDS = 16


class Budget(NamedTuple):
    """The first to run out ends a race. Its first round is always finished."""

    simulations: int
    work: float  # what `Evaluator.work` may reach
    deadline: float  # by `perf_counter`


class Standings(NamedTuple):
    """Of a race's moves. With priors, those that dropped out have -inf in both."""

    points: np.ndarray  # (moves,): what decides the race
    outlooks: np.ndarray  # (2, moves): the means


def race(
    beliefs: Beliefs,
    objective: Objective,
    moves: Records,
    priors: np.ndarray | None,
    budget: Budget,
) -> Standings:
    """With the network's `priors`, losers drop out. Without, every move gets all the worlds."""
    evaluator, racing = beliefs.evaluator, np.arange(len(moves))
    outlooks, points = np.empty((2, len(moves), 0)), np.empty((len(moves), 0))
    bonus = np.zeros(len(moves)) if priors is None else PRIOR_WEIGHT * np.log(priors + 1e-9)
    # The first round is always finished, so it is smaller where simulations are dear.
    least = FIRST_ROUND // int(evaluator.work_an_action(beliefs.view)[0])
    used, size = 0, max(min(least, budget.simulations), len(moves))
    fewest = 1 if priors is None else 2  # a lone move is worth valuing, but has won any race
    while fewest <= len(racing) <= size:
        started, work = perf_counter(), evaluator.work
        played = play_out(evaluator, objective, beliefs.draw(size // len(racing)), moves[racing])
        outlooks, used = np.concatenate([outlooks, played], 2), used + played[0].size
        points = objective.in_points(outlooks)
        if priors is not None and points.shape[1] >= MIN_WORLDS:
            close = _still_close(points + bonus[racing, None] / points.shape[1])
            racing, outlooks, points = racing[close], outlooks.compress(close, 1), points[close]
        now = perf_counter()
        rounds_left = min(
            (budget.deadline - now) / max(now - started, 1e-9),
            (budget.work - evaluator.work) / max(evaluator.work - work, 1),
        )
        wanted = max(min(used // 2, LARGEST_ROUND), least, len(racing))
        wanted = min(wanted, budget.simulations - used)
        size = int(min(wanted, rounds_left * played[0].size))
        if size < min(least, wanted):  # a small round is mostly overhead
            break
    standings = Standings(np.full(len(moves), -np.inf), np.full((2, len(moves)), -np.inf))
    worlds = max(points.shape[1], 1)
    standings.points[racing] = (points.sum(1) + bonus[racing]) / worlds
    standings.outlooks[:, racing] = outlooks.sum(2) / worlds
    return standings


def _still_close(scores: np.ndarray) -> np.ndarray:
    leader = scores.mean(1).argmax()
    gaps = scores[leader] - scores
    close = gaps.mean(1) + INDIFFERENCE < CERTAINTY * gaps.std(1) / gaps.shape[1] ** 0.5
    close[leader] = True
    return close
