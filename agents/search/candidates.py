"""The moves worth searching: the policy's likeliest, found by a beam over its decisions."""

import numpy as np

from casino_env.core.cards import members
from casino_env.core.rules.bits import BIG_CASINO, SPADES
from casino_env.core.rules.hiding import decide_views
from casino_env.core.rules.layout import COMPLETE, MOVE
from casino_env.core.states import Records, copy_rows

from ..network.evaluator import Evaluator

_BEAM = 32


def likely_moves(evaluator: Evaluator, view: Records, most: int) -> tuple[Records, np.ndarray]:
    """Up to `most` moves, likeliest first, and their probabilities.

    Moves that differ only in suits that do not score count as one.
    """
    found: dict[tuple[object, ...], tuple[Records, float]] = {}
    states, chances = view, np.ones(1)
    while len(states):
        answer = evaluator(states, merge=False)
        chances = chances[answer.rows.games] * answer.chances
        kept = np.argsort(-chances, kind="stable")[:_BEAM]
        states, chances = copy_rows(states, answer.rows.games[kept]), chances[kept]
        decide_views(states, answer.rows.actions[kept])
        complete = states["phase"] == COMPLETE
        for move, chance in zip(states["move"][complete], chances[complete], strict=True):
            first, total = found.get(key := _essence(move), (move, 0.0))
            found[key] = (first, total + chance)
        states, chances = copy_rows(states, ~complete), chances[~complete]
    best = sorted(found.values(), key=lambda entry: -entry[1])[:most]
    return np.array([move for move, _ in best], MOVE), np.array([chance for _, chance in best])


def _essence(move: np.void) -> tuple[object, ...]:
    cards, card, *how = move.item()[:5]
    kinds = [c if (SPADES | BIG_CASINO) >> c & 1 else -1 - c // 4 for c in (card, *members(cards))]
    return (*how, kinds[0], *sorted(kinds[1:]))
