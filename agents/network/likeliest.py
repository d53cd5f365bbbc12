"""Spells the moves of a compiled network that plays its likeliest actions, with little Python."""

import numpy as np

from casino_env.core.compiler.jit import lean_kernel
from casino_env.core.rules.layout import MOVE, Array
from casino_env.core.rules.spelling import decide
from casino_env.core.states import Records

from ..support.sampling import likeliest
from .appraisers import CompiledAppraiser


def likeliest_moves(appraiser: CompiledAppraiser, states: Records, logs: Records | None) -> Records:
    """A move for each of `states`, which all have a decision open, and are used up."""
    moves = np.empty(len(states), MOVE)
    while True:
        rows, chances, _, _ = appraiser.appraise(states, logs)
        if not _decide_each(states, rows.actions, chances, moves):
            return moves


@lean_kernel
def _decide_each(states: Array, actions: Array, chances: Array, moves: Array) -> int:
    """Returns how many moves are still open. The others are left with no legal action."""
    first = still_open = 0
    for i in range(len(states)):
        g, end = states[i], first + states[i].legal_count
        if end == first:
            continue
        if decide(g, actions[first + likeliest(chances[first:end])]):
            moves[i], g.legal_count = g.move, 0
        else:
            still_open += 1
        first = end
    return still_open
