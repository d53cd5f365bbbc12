"""Match equity, as in backgammon: a side's chance of winning the match from a score.

The table holds the race between two sides, by the points that each still needs. Larger tables of
players combine their pairs.
"""

import math

import numpy as np

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.rules.layout import MAX_DEALS, Array, Record, State
from casino_env.core.rules.scoring import match_winner

from .layout import NEEDS

_MOST_STEPS_A_DEAL = 16  # of a side, on average
_FAR = 40  # steps. A longer race is scaled down to this one
_OUT_OF_THE_RACE = -(10**6)  # a score
_NEVER_SURE = 1e-6  # so that a match that is won ranks above any that goes on


@kernel
def fill_table(deals: Array, objectives: Array) -> None:
    """Write `pace`, `unit` and `equity`, from finished `deals`, STATE (N,), which it spoils."""
    o, sides = objectives[0], deals[0].rules.sides
    for i in range(len(deals)):
        for side in range(sides):
            o.pace += deals[i].points[side] / (sides * len(deals))
    o.unit = max(math.ceil(o.pace / _MOST_STEPS_A_DEAL), 1)
    # How many deals give two sides so many steps, and how many the first wins if both get there.
    falls, firsts = np.zeros((NEEDS + 1, NEEDS + 1)), np.zeros((NEEDS + 1, NEEDS + 1))
    for i in range(len(deals)):
        _tally(deals[i], i % sides, (i + 1) % sides, o.unit, falls, firsts)
    falls[0, 0] = 0  # such a deal changes nothing
    steps, others = np.nonzero(falls)
    total = falls.sum()
    for need in range(1, NEEDS + 1):
        for other in range(1, NEEDS + 1):
            won = firsts[need, other]
            for i in range(len(steps)):
                left, other_left = need - steps[i], other - others[i]
                if other_left > 0:
                    chance = o.equity[left, other_left] if left > 0 else 1.0
                    won += falls[steps[i], others[i]] * chance
            o.equity[need, other] = won / total if total else 0.5


@inner
def _tally(g: State, one: int, other: int, unit: int, falls: Array, firsts: Array) -> None:
    """Count a deal for each of two sides. Where both reach the target, the engine says who won."""
    steps = min((g.points[one] + unit // 2) // unit, NEEDS)
    others = min((g.points[other] + unit // 2) // unit, NEEDS)
    falls[steps, others] += 1
    falls[others, steps] += 1
    for side in range(g.rules.sides):
        g.score[side] = _OUT_OF_THE_RACE
    for need in range(1, steps + 1):
        for other_need in range(1, others + 1):
            g.score[one] = g.rules.target - need * unit
            g.score[other] = g.rules.target - other_need * unit
            winner = match_winner(g)
            share = 1.0 if winner == one else 0.0 if winner == other else 0.5
            firsts[need, other_need] += share
            firsts[other_need, need] += 1 - share


@inner
def total(g: State, side: int) -> int:
    return g.score[side] + g.points[side]


@inner
def equity(g: State, side: int, o: Record) -> float:
    """A side's chance in a match that goes on from `score` plus `points`."""
    top = 0
    for other in range(g.rules.sides):
        top = max(top, total(g, other))
    goal = max(g.rules.target, top + 1)  # leaders who are level play on
    if goal - top > _FAR * o.unit + 1.1 * o.pace * (MAX_DEALS - g.deal):
        return 0.5  # it will be stopped, and drawn
    own = everybody = 0.0
    for one in range(g.rules.sides):
        chance = _ahead_of_all(g, one, goal, o)
        own, everybody = own + chance * (one == side), everybody + chance
    return _NEVER_SURE + (1 - 2 * _NEVER_SURE) * own / everybody


@inner
def _ahead_of_all(g: State, side: int, goal: int, o: Record) -> float:
    """A side's races share its own luck. So winning all lies between their product and the least.

    A third of the way is exact for two sides, and for any number that are level.
    """
    product = least = 1.0
    for other in range(g.rules.sides):
        if other != side:
            chance = _ahead_of(goal - total(g, side), goal - total(g, other), o)
            product, least = product * chance, min(least, chance)
    return product + (least - product) / 3


@inner
def _ahead_of(need: int, other_need: int, o: Record) -> float:
    """Luck grows as the root of a race's length, so a long one is like a short and closer one."""
    near = (min(need, other_need) + o.unit - 1) // o.unit
    gap = abs(need - other_need) / o.unit
    if near > _FAR:
        near, gap = _FAR, gap * math.sqrt(_FAR / near)
    far = min(near + gap, NEEDS)
    below = min(int(far), NEEDS - 1)
    low, high = o.equity[near, below], o.equity[near, below + 1]
    leaders = low + (far - below) * (high - low)
    return leaders if need <= other_need else 1 - leaders
