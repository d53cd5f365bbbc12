"""Keys for positions. Two positions that no player can tell apart get one key, and are one node.

A key is a hash of 64 bits, of what the mover knows. Seats count from the dealer.
"""

import numpy as np

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.rules.bits import SPADES, card_points, count, lowest
from casino_env.core.rules.layout import CAPTURE, NOBODY, Array, Record, State
from casino_env.core.rules.rng import derive

# A sight: how much of a view a player's moves can depend on. Each has all of those before it.
# What decides the rest of the deal; what moves suggest of a hand; the whole position; the history.
OUTCOME, EVIDENCE, POSITION, HISTORY = range(4)


@inner
def mix(key: int, number: int) -> int:
    return derive(key ^ derive(number, 0), 0)


@inner
def move_head(move: Record) -> int:
    """With its `cards`, this number tells a MOVE record from any other move."""
    return (move.card << 24) | (move.value << 16) | (move.verb << 8) | move.raised


@inner
def pile_key(g: State, seat: int, sight: int) -> int:
    pile, key = g.piles[seat], 0
    if sight < POSITION and not g.rules.stealing:
        return (count(pile) << 16) | (count(pile & SPADES) << 8) | card_points(pile)
    card = g.pile_top[seat]
    while card != NOBODY:
        key, card = mix(key, card), g.under[card]
    return key


@inner
def position_key(g: State, sight: int) -> int:
    key = mix(mix(mix(0, g.face_down), g.hands[g.turn]), g.table)
    for place in range(2):
        seat = g.dealer ^ place
        key = mix(key, pile_key(g, seat, sight))
        key = mix(key, (g.owned[seat] << 8) | (g.sweeps[seat] << 1) | (g.last == seat))
        if sight >= POSITION:
            key = mix(mix(key, g.passed[seat]), (g.holds[seat] << 20) | g.holds_two[seat])
        elif sight == EVIDENCE and g.hand_sizes[seat]:
            doubted = g.passed[seat] & g.face_down
            key = mix(mix(key, doubted), (g.holds[seat] << 20) | g.holds_two[seat])
    values = g.standing + 0
    while values:
        key = mix(mix(key, lowest(values)), g.builds[lowest(values)])
        values &= values - 1
    return key


@inner
def mix_moves(key: int, log: Array, first: int, stop: int) -> int:
    for i in range(first, stop):
        key = mix(mix(key, log[i].cards), move_head(log[i]))
    return key


@inner
def mover_key(g: State, log: Array, sight: int) -> int:
    """Where the other hand is hidden, this names the information state, and else the position."""
    key = position_key(g, sight)
    if sight == HISTORY:
        return mix_moves(key, log, 0, g.moves)
    if not (g.stock_size and g.hand_sizes[1 - g.turn]):
        return key
    # The hand's moves lead back to where it began, but for who had captured last by then.
    first = max(g.moves - (2 * g.rules.hand_size - g.hand_sizes[0] - g.hand_sizes[1]), 0)
    last, overwritten = NOBODY, False
    for i in range(g.moves):
        if log[i].verb == CAPTURE and i < first:
            last = log[i].seat ^ g.dealer
        overwritten |= log[i].verb == CAPTURE and i >= first
    return mix_moves(mix(key, last if overwritten else NOBODY), log, first, g.moves)


@kernel
def keys_of(states: Array, logs: Array, sight: int) -> Array:
    """The movers' keys, int64 (N,), in `states`, STATE (N,), or in their views."""
    keys = np.empty(len(states), np.int64)
    for i in range(len(states)):
        keys[i] = mover_key(states[i], logs[i], sight)
    return keys


@kernel
def _number(keys: Array, slots: Array, numbers: Array, firsts: Array) -> int:
    found = 0
    for i, key in enumerate(keys):
        slot = key & (len(slots) - 1)
        while slots[slot] and keys[slots[slot] - 1] != key:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot]:
            numbers[i] = numbers[slots[slot] - 1]
        else:
            slots[slot], numbers[i], firsts[found] = i + 1, found, i
            found += 1
    return found


def numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each key's number, counting distinct keys as they come; and where each first stands."""
    numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    slots = np.zeros(1 << (3 * len(keys) // 2).bit_length(), np.int32)
    found = _number(keys, slots, numbers, firsts)
    return numbers, firsts[:found].copy()
