"""How large a game's tree is, without building it, and how large it may be."""

import functools
from itertools import pairwise
from math import comb

import numpy as np

from casino_env import Rules
from casino_env.core.states import Records

from .keys import HISTORY, numbered
from .paths import Paths, Ply, TooLarge, edges_of, joined, picked, starts_of

MOST_STEPS = 40_000_000  # by `tree_size`, which may be half the truth. Such a tree takes up to 4 GB
_SAMPLE = 50_000  # steps of a level
_BATCH = 256  # positions


def check_size(rules: Rules, size: float, limit: int = MOST_STEPS, why: str = "") -> None:
    """`why` is a sentence on what made the limit lower, or the tree larger."""
    if size > limit:
        shown = f"{float(f'{size:.3g}'):,.0f}" if size < 1e12 else f"{size:.1e}"
        raise TooLarge(
            f"{rules} is too large for an exact answer: its tree has {shown} steps or more, and "
            f"the limit is {limit:,}. {why or 'Use a smaller deck, such as that of mini10.'}"
        )


def check_growth(paths: Paths, size: int, nodes: np.ndarray, ply: Ply, pruned: bool) -> None:
    """Stop a tree of `size` steps whose estimate was far off, before its next level is too much."""
    steps = float(len(nodes))
    if len(nodes) > _BATCH and not pruned:
        some = nodes[:: len(nodes) // _BATCH].copy()
        steps *= paths.options(paths.states(some, ply)[0], ply)[0].mean()
    if size / 2 + steps > MOST_STEPS:  # a level takes twice the memory while it is being made
        check_size(paths.rules, size + steps)


@functools.lru_cache(maxsize=256)
def tree_size(rules: Rules, sight: int, reading: int = 0, pure_role: int | None = None) -> float:
    """The steps in a tree: counted if they are few, and else estimated from a sample of each level.

    The first `reading` hands have the sight HISTORY. In `pure_role`, one move is always played.
    It stops once it has passed the limit.
    """
    if rules.players != 2:
        raise TooLarge(f"Exact answers are for 2 players, and {rules} has {rules.players}.")
    left, hand = rules.deck - rules.table_size, rules.hand_size
    deals = comb(rules.deck, left) * comb(left, hand) * comb(left - hand, hand)
    if deals * 2 * hand > MOST_STEPS:
        return float(deals * 2 * hand)
    paths, rng = Paths(rules), np.random.default_rng(0)
    nodes, width, size = np.zeros(1, np.int32), 1.0, 0.0
    for ply, following in pairwise([*paths.plies, paths.plies[-1]]):
        nodes, counts, moves = _some_steps(paths, nodes, ply)
        if ply.mover == pure_role:
            moves = picked(moves, starts_of(counts)[:-1] + rng.integers(counts))
            counts = np.ones_like(counts)
        share = len(nodes) / width
        infos, starts = np.arange(len(nodes), dtype=np.int32), starts_of(counts)
        if (size := size + len(moves) / share) > MOST_STEPS:
            break
        seen = HISTORY if following.hand < reading else sight
        keys = paths.next_keys(nodes, ply, infos, starts, moves, seen)
        numbers, firsts = numbered(np.arange(len(keys)) if following.hidden else keys)
        width, firsts = _distinct(np.bincount(numbers), share), rng.permutation(firsts)[:_SAMPLE]
        nodes = paths.add(nodes[edges_of(infos, starts)[0][firsts]], picked(moves, firsts))
    return size


def _some_steps(
    paths: Paths, nodes: np.ndarray, ply: Ply
) -> tuple[np.ndarray, np.ndarray, Records]:
    """As many of the first positions as fill a sample, and their `Paths.options`."""
    counts, moves, taken = list[np.ndarray](), list[Records](), 0
    while sum(map(len, moves)) < _SAMPLE and taken < len(nodes):
        batch = nodes[taken : taken + min(taken + 1, _BATCH)]
        own_counts, own_moves = paths.options(paths.states(batch, ply)[0], ply)
        counts.append(own_counts)
        moves.append(own_moves)
        taken += len(batch)
    return nodes[:taken], np.concatenate(counts), joined(moves)


def _distinct(repeats: np.ndarray, share: float) -> float:
    """How many kinds there are, from the `repeats` in a share of all (Chao and Lin, 2012)."""
    once, twice = int((repeats == 1).sum()), int((repeats == 2).sum())
    if share >= 1 or not once:
        return len(repeats)
    return len(repeats) + once**2 / (2 * twice + once * share / (1 - share))
