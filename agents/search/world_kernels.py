"""The compiled steps of network-guided search. The network runs between them, on whole batches."""

import numpy as np

from casino_env.core.compiler.jit import kernel
from casino_env.core.rules.bits import count
from casino_env.core.rules.dealing import start_deal
from casino_env.core.rules.layout import (
    LOG_SIZE,
    MOVE,
    Array,
)
from casino_env.core.rules.limits import side_of
from casino_env.core.rules.playing import play_and_record
from casino_env.core.rules.rng import random_fraction
from casino_env.core.rules.spelling import decide, open_move, opening_action

from ..network.branching import play_on
from ..support.sampling import draw, likeliest


@kernel
def pick_actions(
    states: Array, positions: Array, games: Array, weights: Array, seat: int, rows: Array
) -> None:
    """Write a row of the previews for each state to `rows`, given a weight for every row.

    `seat`'s side takes the heaviest. The others draw one, from their world's random stream.
    """
    starts = np.zeros(games[-1] + 2, np.int64)
    for row in range(len(games)):
        starts[games[row] + 1] = row + 1
    for i in range(len(states)):
        g, first, end = states[i], starts[positions[i]], starts[positions[i] + 1]
        if side_of(g, g.turn) == side_of(g, seat):
            rows[i] = first + likeliest(weights[first:end])
        else:
            rows[i] = first + draw(weights[first:end], random_fraction(g))


@kernel
def replay(views: Array, log: Array, past: Array) -> bool:
    """Write the public state before each move of `views[0]` to `past`, STATE (moves + 1,).

    False if the log does not go back to the deal, as in a game that began at a position.
    """
    view, scratch = views[0], np.empty(LOG_SIZE, MOVE)
    if len(log) < view.moves:
        return False
    face_down = view.face_down
    for i in range(view.moves):
        face_down |= 1 << log[i].card
    if count(view.rules.deck_cards ^ face_down) != view.rules.table_size:
        return False
    past[0] = views[0]
    start_deal(past[0])
    past[0].face_down, past[0].table = face_down, view.rules.deck_cards ^ face_down
    for i in range(view.moves):
        past[i + 1] = past[i]
        g = past[i + 1]
        g.move = log[i]
        play_and_record(g, scratch)
    return past[view.moves].table == view.table and past[view.moves].standing == view.standing


@kernel
def rewind(worlds: Array, log: Array, past: Array, index: int, states: Array) -> int:
    """Write each world as it was for the seat that made move `index` of this hand to `states`.

    Returns the first action of that move.
    """
    seat, played = log[index].seat, 0
    for i in range(index, worlds[0].moves):
        if log[i].seat == seat:
            played |= 1 << log[i].card
    for i in range(len(worlds)):
        states[i] = past[index]
        states[i].hands[seat] = worlds[i].hands[seat] | played
        open_move(states[i])
    return opening_action(log[index])


@kernel
def advance(
    states: Array,
    logs: Array,
    ids: Array,
    actions: Array,
    values: Array,
    seat: int,
    horizon: int,
    ends: Array,
    to_come: Array,
) -> int:
    """Take `actions` in `states`, and write those that are over or at the horizon to `ends[ids]`.

    `values` (N, 4) are the network's, counted from the mover, and `seat`'s go to `to_come[ids]`.
    The other states, and their `logs` and `ids`, move to the front; returns how many.
    """
    scratch, kept = np.empty(LOG_SIZE, MOVE), 0
    for i in range(len(states)):
        g = states[i]
        finished = g.moves >= horizon
        if not finished and decide(g, actions[i]):
            play_on(g, logs[i] if logs.shape[1] else scratch, horizon)
        if finished or g.deal_over:
            ends[ids[i]] = states[i]
            to_come[ids[i]] = values[i, (seat - g.turn) % g.rules.players]
        else:
            states[kept], ids[kept] = states[i], ids[i]
            for move in range(logs.shape[1]):
                logs[kept, move] = logs[i, move]
            kept += 1
    return kept
