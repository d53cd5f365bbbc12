"""The moves worth searching: the policy's likeliest, found by a beam over its decisions."""

import numpy as np

from casino_env.core.cards import members
from casino_env.core.rules.bits import BIG_CASINO, SPADES
from casino_env.core.rules.layout import MOVE
from casino_env.core.states import Records

from ..network.evaluator import Evaluator
from ..network.whole_moves import spellings

_BEAM = 32


def likely_moves(evaluator: Evaluator, view: Records, most: int) -> tuple[Records, np.ndarray]:
    """Up to `most` moves, likeliest first, and their probabilities.

    Moves that differ only in suits that do not score count as one.
    """
    found: dict[tuple[object, ...], tuple[np.void, float]] = {}
    for move, chance in spellings(evaluator, view, _BEAM):
        first, total = found.get(key := _essence(move), (move, 0.0))
        found[key] = (first, total + chance)
    best = sorted(found.values(), key=lambda entry: -entry[1])[:most]
    return np.array([move for move, _ in best], MOVE), np.array([chance for _, chance in best])


def _essence(move: np.void) -> tuple[object, ...]:
    cards, card, *how = move.item()[:5]
    kinds = [c if (SPADES | BIG_CASINO) >> c & 1 else -1 - c // 4 for c in (card, *members(cards))]
    return (*how, kinds[0], *sorted(kinds[1:]))
