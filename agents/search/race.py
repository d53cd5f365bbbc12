"""Races moves against each other in the same sampled worlds, in rounds, within a budget."""

from time import perf_counter
from typing import NamedTuple

import numpy as np

from casino_env.core.states import Records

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


def race(beliefs: Beliefs, moves: Records, priors: np.ndarray | None, budget: Budget) -> np.ndarray:
    """Each move's mean margin. With the network's `priors`, losers drop out, to -inf."""
    evaluator, racing, margins = beliefs.evaluator, np.arange(len(moves)), np.empty((len(moves), 0))
    bonus = np.zeros(len(moves)) if priors is None else PRIOR_WEIGHT * np.log(priors + 1e-9)
    used, size = 0, max(min(FIRST_ROUND, budget.simulations), len(moves))
    fewest = 1 if priors is None else 2  # a lone move is worth valuing, but has won any race
    while fewest <= len(racing) <= size:
        started, work = perf_counter(), evaluator.work
        played = play_out(evaluator, beliefs.draw(size // len(racing)), moves[racing])
        margins, used = np.hstack([margins, played]), used + played.size
        if priors is not None and margins.shape[1] >= MIN_WORLDS:
            close = _still_close(margins + bonus[racing, None] / margins.shape[1])
            racing, margins = racing[close], margins[close]
        now = perf_counter()
        rounds_left = min(
            (budget.deadline - now) / max(now - started, 1e-9),
            (budget.work - evaluator.work) / max(evaluator.work - work, 1),
        )
        wanted = max(min(used // 2, LARGEST_ROUND), FIRST_ROUND, len(racing))
        wanted = min(wanted, budget.simulations - used)
        size = int(min(wanted, rounds_left * played.size))
        if size < min(FIRST_ROUND, wanted):  # a small round is mostly overhead
            break
    values = np.full(len(moves), -np.inf)
    values[racing] = (margins.sum(1) + bonus[racing]) / max(margins.shape[1], 1)
    return values


def _still_close(scores: np.ndarray) -> np.ndarray:
    leader = scores.mean(1).argmax()
    gaps = scores[leader] - scores
    close = gaps.mean(1) + INDIFFERENCE < CERTAINTY * gaps.std(1) / gaps.shape[1] ** 0.5
    close[leader] = True
    return close
