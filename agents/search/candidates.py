"""The moves worth searching: the policy's likeliest, found by a beam over its decisions."""

import numpy as np

from casino_env.core.cards import members
from casino_env.core.rules.bits import ACES, BIG_CASINO, SPADES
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
    scoring = _scoring_suits(view)
    for move, chance in spellings(evaluator, view, _BEAM):
        first, total = found.get(key := _essence(move, scoring), (move, 0.0))
        found[key] = (first, total + chance)
    best = sorted(found.values(), key=lambda entry: -entry[1])[:most]
    return np.array([move for move, _ in best], MOVE), np.array([chance for _, chance in best])


def with_move(moves: Records, added: Records, view: Records) -> Records:
    """`moves` and one more, unless they have its like."""
    scoring = _scoring_suits(view)
    listed = _essence(added[0], scoring) in {_essence(move, scoring) for move in moves}
    return moves if listed else np.array([*moves, added[0]], MOVE)


def _scoring_suits(view: Records) -> int:
    """The cards whose suit matters."""
    return SPADES | BIG_CASINO | (ACES if view["rules"]["count_out"][0] else 0)


def _essence(move: np.void, scoring: int) -> tuple[object, ...]:
    cards, card, *how = move.item()[:5]
    kinds = [c if (scoring >> c) & 1 else -1 - c // 4 for c in (card, *members(cards))]
    return (*how, kinds[0], *sorted(kinds[1:]))
