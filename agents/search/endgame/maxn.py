"""The last two moves of a deal, at any table: by then, counting reveals the only other card.

With three sides one's loss need not be another's gain, so nothing can be pruned. Each mover takes
the ending that is worth most to its own side (max^n, of Luckhardt and Irani, 1986).
"""

import numpy as np

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.compiler.memory import copy_record
from casino_env.core.rules.bits import count
from casino_env.core.rules.layout import CHOOSE_VERB, STATE, Array, Record, State
from casino_env.core.rules.limits import side_of
from casino_env.core.rules.playing import pass_turn, place_cards
from casino_env.core.rules.spelling import decide, open_move

from ...objective.judging import deal_worth
from .alphabeta import FRAME, MAX_DEPTH, UNSOLVED, take_next_action

KNOWN_MOVES = 2
_NODES_IN_A_WORLD = 300


@inner
def _offer(end: State, g: State, frame: Record, best: State, o: Record) -> None:
    value = deal_worth(end, side_of(g, g.turn), o)
    if value > frame.best:
        frame.best, frame.choice = value, frame.tried
        copy_record(best, end)


@inner
def _solve(stack: Array, frames: Array, ends: Array, o: Record, nodes: int) -> bool:
    depth, frames[0].best = 0, -UNSOLVED
    if stack[0].phase == CHOOSE_VERB:
        open_move(stack[0])
    while depth or stack[0].legal_count:
        g, frame = stack[depth], frames[depth]
        if g.legal_count == 0:
            depth -= 1
            _offer(ends[depth + 1], stack[depth], frames[depth], ends[depth], o)
            continue
        if nodes == 0:
            return False
        nodes -= 1
        frame.tried, child = take_next_action(g, -1), stack[depth + 1]
        copy_record(child, g)
        if decide(child, frame.tried):
            place_cards(child)
            pass_turn(child)
            if child.deal_over:
                _offer(child, g, frame, ends[depth], o)
                continue
            open_move(child)
        depth += 1
        frames[depth].best = -UNSOLVED
    return True


@kernel
def search(stack: Array, frames: Array, ends: Array, objectives: Array, nodes: int) -> int:
    """The value of `stack[0]`, or UNSOLVED if it takes more than `nodes` decisions.

    `stack` and `ends` are STATE and `frames` FRAME, all (MAX_DEPTH,). The best action is left in
    `frames[0].choice`, and the finished deal that it leads to in `ends[0]`.
    """
    return frames[0].best if _solve(stack, frames, ends, objectives[0], nodes) else UNSOLVED


@kernel
def finish(states: Array, objectives: Array) -> None:
    """Play to its end each of `states` that has only known moves left, unless they are too many."""
    stack, ends = np.empty(MAX_DEPTH, STATE), np.empty(MAX_DEPTH, STATE)
    frames = np.empty(MAX_DEPTH, FRAME)
    for i in range(len(states)):
        if 0 < count(states[i].face_down) <= KNOWN_MOVES and not states[i].stock_size:
            stack[0] = states[i]
            if _solve(stack, frames, ends, objectives[0], _NODES_IN_A_WORLD):
                states[i] = ends[0]
