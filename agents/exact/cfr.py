"""Discounted CFR (Brown and Sandholm, 2019), in sequence form, on the hidden part of one hand.

Each position at the hand's start is the root of a game of its own. A sequence is a player's latest
step in it; sequence `r` stands for none yet, in the game of root `r`.
"""

from typing import NamedTuple

from casino_env.core.compiler.jit import inner, lean_kernel
from casino_env.core.rules.layout import Array

from .steps import DEALER, FIRST


class Games(NamedTuple):
    """R games, with I information states, S sequences and L leaves in all."""

    # Information states, by root, then by mover, and then from the top down.
    bounds: Array  # (2 * R + 1,): where those of each root and mover start
    parents: Array  # (I,): the sequence that leads to it
    firsts: Array  # (I,): its first sequence
    stops: Array  # (I,)
    # Leaves, by root.
    leaf_bounds: Array  # (R + 1,)
    leaves: Array  # (2, L): each seat's sequence
    margins: Array  # (L,): the first mover's, times the chance of the hands
    # By sequence.
    regrets: Array
    chances: Array  # of its last step, in the current strategy
    reach: Array  # the product of those along it
    average: Array  # a weighted sum of `reach` over the iterations
    values: Array  # zeros between passes


@inner
def value_leaves(c: Games, root: int, seat: int, reach: Array) -> None:
    own, other, sign = c.leaves[seat], c.leaves[1 - seat], 1 if seat == FIRST else -1
    for leaf in range(c.leaf_bounds[root], c.leaf_bounds[root + 1]):
        c.values[own[leaf]] += sign * c.margins[leaf] * reach[other[leaf]]


@inner
def add_regrets(c: Games, root: int, seat: int, iteration: int) -> None:
    value_leaves(c, root, seat, c.reach)
    discount = 1 - 1 / (iteration**1.5 + 1)
    for info in range(c.bounds[2 * root + seat + 1] - 1, c.bounds[2 * root + seat] - 1, -1):
        value = 0.0
        for step in range(c.firsts[info], c.stops[info]):
            value += c.chances[step] * c.values[step]
        for step in range(c.firsts[info], c.stops[info]):
            regret = c.regrets[step] + c.values[step] - value
            c.regrets[step], c.values[step] = regret * (discount if regret > 0 else 0.5), 0.0
        c.values[c.parents[info]] += value
    c.values[root] = 0.0


@inner
def match_regrets(c: Games, root: int, seat: int, weight: float) -> None:
    for info in range(c.bounds[2 * root + seat], c.bounds[2 * root + seat + 1]):
        first, stop, total = c.firsts[info], c.stops[info], 0.0
        for step in range(first, stop):
            total += max(c.regrets[step], 0.0)
        for step in range(first, stop):
            c.chances[step] = max(c.regrets[step], 0.0) / total if total else 1 / (stop - first)
            c.reach[step] = c.reach[c.parents[info]] * c.chances[step]
            c.average[step] += weight * c.reach[step]


@inner
def best_margin(c: Games, root: int, seat: int) -> float:
    """What a seat's best response gets against the other's average strategy."""
    value_leaves(c, root, seat, c.average)
    for info in range(c.bounds[2 * root + seat + 1] - 1, c.bounds[2 * root + seat] - 1, -1):
        best = c.values[c.firsts[info]]
        for step in range(c.firsts[info], c.stops[info]):
            best, c.values[step] = max(best, c.values[step]), 0.0
        c.values[c.parents[info]] += best
    margin, c.values[root] = c.values[root], 0.0
    return margin / c.average[root]


@lean_kernel
def iterate(c: Games, roots: Array, done: int, more: int, gaps: Array) -> None:
    """Add iterations to the games of some `roots`. Writes their exploitability to `gaps`, (R,)."""
    for root in roots:
        for iteration in range(done + (done > 0), done + more + 1):  # 0 sets uniform strategies
            weight = (iteration + 1.0) ** 2
            for seat in (FIRST, DEALER):
                if iteration:
                    add_regrets(c, root, seat, iteration)
                match_regrets(c, root, seat, weight)
            c.average[root] += weight
        gaps[root] = (best_margin(c, root, FIRST) + best_margin(c, root, DEALER)) / 2
