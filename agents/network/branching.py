"""Plays moves in sampled worlds, up to the positions that a model is then asked about.

Beside `states`, STATE (N,), go `logs`: MOVE (N, 52), or (N, 0) for a model that reads no history.
"""

import numpy as np

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.rules.layout import LOG_SIZE, MOVE, Array, State
from casino_env.core.rules.playing import play_and_record
from casino_env.core.rules.spelling import decide, nth_legal, open_move


@inner
def play_on(g: State, log: Array, horizon: int) -> None:
    """Play `g.move`, and the forced moves after it, until there is a choice or the horizon."""
    while True:
        play_and_record(g, log)
        if g.deal_over:
            return
        open_move(g)
        if g.moves >= horizon or g.legal_count > 1 or not decide(g, nth_legal(g, 0)):
            return


@kernel
def branch(
    worlds: Array, moves: Array, horizon: int, states: Array, logs: Array, ids: Array, ends: Array
) -> int:
    """Play each of `moves` in each of `worlds`. The other arrays have moves * worlds rows.

    Every state goes to `ends`. Those whose deal goes on also go to the front of `states`, with
    their places in `ids`; returns how many. Each of `logs` starts as the worlds'.
    """
    scratch, kept = np.empty(LOG_SIZE, MOVE), 0
    for i in range(len(states)):
        states[kept], ids[kept] = worlds[i % len(worlds)], i
        g = states[kept]
        g.move = moves[i // len(worlds)]
        play_on(g, logs[kept] if logs.shape[1] else scratch, horizon)
        ends[i] = states[kept]
        kept += not g.deal_over
    return kept
