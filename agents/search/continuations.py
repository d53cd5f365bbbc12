"""Values moves in sampled worlds, by letting the network play every seat from its own view."""

import numpy as np

from casino_env.core.rules.layout import STATE
from casino_env.core.states import Records

from ..network.branching import branch
from ..network.evaluator import Evaluator
from ..objective import Objective
from . import world_kernels
from .endgame import maxn

_MAX_MOVES = 8
_WORK_A_CHANCE = 3  # of turning a simulation's margin into a chance of winning


def play_out(
    evaluator: Evaluator, objective: Objective, worlds: Records, moves: Records
) -> np.ndarray:
    """The mover's outlooks, (2, moves, worlds).

    Play stops at the end of the hand, or after eight moves, and the network values the rest. A
    short last hand is played to its end. The mover's side takes the network's likeliest actions,
    and the others draw theirs. The network knows only margins, so where the win is wanted, the
    solver plays the last two moves.
    """
    g = worlds[0]
    seat, in_hands = int(g["turn"]), int(g["hand_sizes"].sum())
    ahead = min(in_hands, _MAX_MOVES if g["stock_size"] else 2 * _MAX_MOVES)
    if evaluator.appraiser.reads_afterstates and g["stock_size"] and ahead == in_hands > 1:
        ahead -= 1  # the hand's last afterstate is valued without the luck of the next hand
    solving = objective.wins and not g["stock_size"] and ahead == in_hands
    ahead = max(ahead - maxn.KNOWN_MOVES, 1) if solving else ahead
    horizon = int(g["moves"]) + ahead
    count = len(moves) * len(worlds)
    (states, ends), ids = np.empty((2, count), STATE), np.empty(count, np.int64)
    to_come, logs = np.zeros(count), evaluator.new_logs(count)
    count = branch(worlds, moves, horizon, states, logs, ids, ends)
    while count:
        answer = evaluator(states := states[:count], horizon=horizon, logs=logs[:count])
        rows, previews = np.empty(count, np.int64), answer.rows
        chances = answer.tempered(evaluator.sharpness)
        world_kernels.pick_actions(states, answer.positions, previews.games, chances, seat, rows)
        actions, values = previews.actions[rows], answer.values[answer.positions]
        count = world_kernels.advance(
            states, logs, ids, actions, values, seat, horizon, ends, to_come
        )
    if solving:
        maxn.finish(ends, objective.record)
    ends["noise"] = np.tile(worlds["noise"], len(moves))  # so that a world's moves share their luck
    evaluator.work += _WORK_A_CHANCE * len(ends) * objective.wins
    return objective.judge(ends, to_come, seat).reshape(2, len(moves), len(worlds))
