"""The kernels that take a deal's steps: a move, or cards that chance deals to the table or a hand.

A step is a MOVE record. The stock has no order here, since each hand is a step of its own.
"""

import numpy as np

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.compiler.memory import copy_record
from casino_env.core.rules.bits import CARDS, count
from casino_env.core.rules.dealing import deal_hands
from casino_env.core.rules.layout import (
    BUILD,
    LOG_SIZE,
    MOVE,
    STATE,
    Array,
    Record,
    State,
    local_state,
    record,
)
from casino_env.core.rules.playing import play_and_record
from casino_env.core.rules.spelling import decide, nth_legal, open_move

from .keys import move_head, mover_key

NODE = record(("step", MOVE), ("parent", "i8"))
TO_TABLE, TO_HAND = BUILD + 1, BUILD + 2  # the verbs of chance
FIRST, DEALER = range(2)  # the two roles, which are also their seats when seat 1 deals
MAX_MOVES = 4096  # in one position
_MAX_DECISIONS = CARDS + 4  # in one move


@inner
def take_step(g: State, step: Record, log: Array) -> None:
    if step.verb == TO_TABLE:
        g.table = step.cards
        g.face_down = g.rules.deck_cards ^ step.cards
        g.stock_size = count(g.face_down)
        deal_hands(g)
    elif step.verb == TO_HAND:
        g.hands[g.dealer if step.seat == DEALER else 1 - g.dealer] = step.cards
    else:
        g.move = step
        play_and_record(g, log)


@kernel
def replay(
    root: Array, nodes: Array, chosen: Array, depth: int, states: Array, logs: Array
) -> None:
    """Write the `chosen` of `nodes`, which are `depth` steps below `root[0]`, to `states`.

    Their moves go to `logs`, MOVE (N, depth + 1). Each takes only the steps that it does not share
    with the one before.
    """
    stack, path = np.empty(depth + 1, STATE), np.full(depth + 1, -1)
    log = np.empty(LOG_SIZE, MOVE)
    stack[0], path[0] = root[0], 0
    for i in range(len(chosen)):
        node, shared = np.int64(chosen[i]), depth
        while path[shared] != node:
            path[shared], node = node, nodes[node].parent
            shared -= 1
        for place in range(shared + 1, depth + 1):
            stack[place] = stack[place - 1]
            take_step(stack[place], nodes[path[place]].step, log)
        states[i] = stack[depth]
        for move in range(stack[depth].moves):
            logs[i, move] = log[move]


@inner
def find_move(moves: Array, first: int, stop: int, move: Record) -> int:
    """The place of a move between two places, or else `stop`."""
    for place in range(first, stop):
        other = moves[place]
        if other.cards == move.cards and move_head(other) == move_head(move):
            return place
    return stop


@kernel
def list_moves(states: Array, counts: Array, moves: Array) -> int:
    """List the legal moves of `states` in `moves`, MOVE (N * MAX_MOVES,), and how many each has.

    Returns how many there are in all, or -1 if a state has over MAX_MOVES.
    """
    stack, tried, found = np.empty(_MAX_DECISIONS, STATE), np.zeros(_MAX_DECISIONS, np.int64), 0
    for i in range(len(states)):
        first, depth = found, 0
        stack[0], tried[0] = states[i], 0
        open_move(stack[0])
        while depth >= 0:
            if tried[depth] == stack[depth].legal_count:
                depth -= 1
                continue
            stack[depth + 1] = stack[depth]
            g = stack[depth + 1]
            tried[depth] += 1
            if not decide(g, nth_legal(g, tried[depth] - 1)):
                depth += 1
                tried[depth] = 0
            elif find_move(moves, first, found, g.move) == found:  # a move has several spellings
                if found - first == MAX_MOVES:
                    return -1
                moves[found] = g.move
                found += 1
        counts[i] = found - first
    return found


@kernel
def add_chances(
    starts: Array, moves: Array, rows: Array, played: Array, chances: Array, totals: Array
) -> int:
    """Add the `chances` of the moves `played` in some `rows` to `totals`, which go with `moves`.

    Row `r` has the `moves` from `starts[r]`. Returns how many it added: up to the first illegal.
    """
    for i, row in enumerate(rows):
        place = find_move(moves, starts[row], starts[row + 1], played[i])
        if place == starts[row + 1]:
            return i
        totals[place] += chances[i]
    return len(rows)


@kernel
def write_next_keys(
    states: Array, logs: Array, infos: Array, starts: Array, steps: Array, sight: int, keys: Array
) -> None:
    """Write the key after each step of each state, in order; at the deal's end, the margin.

    State `i` has the `steps` from `starts[infos[i]]`.
    """
    g, found = local_state(), 0
    for i, info in enumerate(infos):
        for edge in range(starts[info], starts[info + 1]):
            copy_record(g, states[i])
            take_step(g, steps[edge], logs[i])
            margin = g.points[1 - g.dealer] - g.points[g.dealer]
            keys[found] = margin if g.deal_over else mover_key(g, logs[i], sight)
            found += 1
