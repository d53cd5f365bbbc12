"""Values moves in sampled worlds, by letting the network play every seat from its own view."""

import numpy as np

from casino_env.core.rules.layout import STATE
from casino_env.core.states import Records

from ..network.branching import branch
from ..network.evaluator import Evaluator
from . import world_kernels

_MAX_MOVES = 8


def play_out(evaluator: Evaluator, worlds: Records, moves: Records) -> np.ndarray:
    """The mover's expected margin in the deal, (moves, worlds).

    Play stops at the end of the hand, or after eight moves, and the network values the rest. A
    short last hand is played to its end. The mover's side takes the network's likeliest actions,
    and the others draw theirs.
    """
    g = worlds[0]
    seat, in_hands = int(g["turn"]), int(g["hand_sizes"].sum())
    ahead = min(in_hands, _MAX_MOVES if g["stock_size"] else 2 * _MAX_MOVES)
    if evaluator.appraiser.reads_afterstates and g["stock_size"] and ahead == in_hands > 1:
        ahead -= 1  # the hand's last afterstate is valued without the luck of the next hand
    horizon = int(g["moves"]) + ahead
    count = len(moves) * len(worlds)
    states, ids, margins = np.empty(count, STATE), np.empty(count, np.int64), np.empty(count)
    logs = evaluator.new_logs(count)
    count = branch(worlds, moves, horizon, states, logs, ids, margins)
    while count:
        answer = evaluator(states := states[:count], horizon=horizon, logs=logs[:count])
        rows, previews = np.empty(count, np.int64), answer.rows
        world_kernels.pick_actions(
            states, answer.positions, previews.games, answer.tempered(), seat, rows
        )
        actions, values = previews.actions[rows], answer.values[answer.positions]
        count = world_kernels.advance(states, logs, ids, actions, values, seat, horizon, margins)
    return margins.reshape(len(moves), len(worlds))
