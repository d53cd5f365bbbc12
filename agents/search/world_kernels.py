"""The compiled steps of network-guided search. The network runs between them, on whole batches."""

import numpy as np

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.encoding.observations import OBSERVATION_SIZE, write_observation
from casino_env.core.rules.bits import count, highest
from casino_env.core.rules.dealing import start_deal
from casino_env.core.rules.layout import (
    ACTION_WORDS,
    BUILD,
    CAPTURE,
    FIRST_OPENING,
    LOG_SIZE,
    MOVE,
    OPEN_HIGH,
    OPEN_LOW,
    OPEN_TRAIL,
    OPENINGS,
    Array,
    Record,
    State,
)
from casino_env.core.rules.limits import side_of
from casino_env.core.rules.playing import play_and_record
from casino_env.core.rules.rng import derive, random_fraction
from casino_env.core.rules.scoring import margin
from casino_env.core.rules.spelling import decide, nth_legal, open_move


@kernel
def observe_distinct(
    states: Array, merge: bool, observations: Array, firsts: Array, positions: Array
) -> int:
    """Number the states by what their movers observe and may do. Returns how many differ.

    Each state's number goes to `positions`, and each number's first state to `firsts`, both int64
    (N,). Its observation goes to `observations`, int8 with rows of whole 8-byte words.
    """
    slots = np.full(4 << highest(len(states)), -1)
    keys, words, found = np.empty(len(states), np.int64), observations.view(np.int64), 0
    for i in range(len(states)):
        g = states[i]
        observations[found, OBSERVATION_SIZE:] = 0
        write_observation(g, g.turn, observations[found])
        key = 0 if merge else derive(0, i)
        for word in range(words.shape[1]):
            key += derive(words[found, word], word)
        for word in range(ACTION_WORDS):
            key = derive(key ^ g.legal[word], word)
        slot = key & len(slots) - 1
        while slots[slot] >= 0 and keys[slots[slot]] != key:
            slot = slot + 1 & len(slots) - 1
        if slots[slot] < 0:
            slots[slot], keys[found], firsts[found] = found, key, i
            found += 1
        positions[i] = slots[slot]
    return found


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
        rows[i], total = first, 0.0
        for row in range(first, end):
            total += weights[row]
            if weights[row] > weights[rows[i]]:
                rows[i] = row
        if side_of(g, g.turn) != side_of(g, seat):
            mark = random_fraction(g) * total
            for row in range(first, end):
                if mark >= 0:
                    rows[i], mark = row, mark - weights[row]


@inner
def opening_action(move: Record) -> int:
    """The first action of a move."""
    opening = OPEN_TRAIL
    if move.verb == CAPTURE:
        opening = OPEN_HIGH if move.value > 13 else OPEN_LOW
    elif move.verb == BUILD:
        opening = OPEN_HIGH + move.value
    return FIRST_OPENING + (move.card >> 2) * OPENINGS + opening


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
def branch(worlds: Array, moves: Array, horizon: int, states: Array, ids: Array, out: Array) -> int:
    """Play each of `moves` in each of `worlds`. The other arrays are (moves * worlds,).

    Where the deal ends, the mover's margin goes to `out`. The rest go to the front of `states`,
    with their places in `ids`; returns how many.
    """
    scratch, kept = np.empty(LOG_SIZE, MOVE), 0
    for i in range(len(states)):
        states[kept], ids[kept] = worlds[i % len(worlds)], i
        g = states[kept]
        g.move = moves[i // len(worlds)]
        play_on(g, scratch, horizon)
        out[i] = margin(g, side_of(g, worlds[0].turn))
        kept += not g.deal_over
    return kept


@kernel
def advance(
    states: Array, ids: Array, actions: Array, values: Array, seat: int, horizon: int, out: Array
) -> int:
    """Take `actions` in `states`, or at the horizon write `seat`'s expected margin to `out[ids]`.

    `values` (N, 4) are the network's, counted from the mover. Unfinished states, and their `ids`,
    move to the front; returns how many.
    """
    scratch, kept = np.empty(LOG_SIZE, MOVE), 0
    for i in range(len(states)):
        g = states[i]
        finished = g.moves >= horizon
        if not finished and decide(g, actions[i]):
            play_on(g, scratch, horizon)
        if finished or g.deal_over:
            out[ids[i]] = margin(g, side_of(g, seat))
            if not g.deal_over:
                out[ids[i]] += values[i, (seat - g.turn) % g.rules.players]
        else:
            states[kept], ids[kept] = states[i], ids[i]
            kept += 1
    return kept
