"""Observations, masks and full states, as int8. docs/environments.md describes every slice.

An observation reads only what the seat's view holds, so it is the same for a state and its view.
Changing anything here needs a new `ENCODING_VERSION` and a new environment version.
"""

from ..compiler.jit import inlined, inner, kernel, lean_kernel
from ..compiler.lanes import (
    add_16_bits,
    copy_bytes,
    write_16_bits,
    write_32_bits,
    write_nibble_counts,
    write_nibbles,
)
from ..rules.bits import (
    BIG_CASINO,
    CARDS,
    MAX_VALUE,
    RANKS,
    SPADES,
    card_points,
    count,
    has,
    lowest,
    table_value,
)
from ..rules.dealing import left_of
from ..rules.groups import capture_values
from ..rules.hiding import unseen_cards
from ..rules.layout import (
    ACTIONS,
    CHOOSE_CARD,
    CHOOSE_VERB,
    DONE,
    NOBODY,
    OBSERVED_OPTIONS,
    SEATS,
    Array,
    State,
)
from ..rules.limits import side_of
from .slices import Layout

CARD_SET = 2 * RANKS + 1  # a count for each rank, a flag for each spade, a flag for the 10♦
_OTHERS = SEATS - 1
_MAX = 127
_LAST_32 = ACTIONS - 32  # these actions are all in the last word of `legal`

OBSERVATION = Layout(
    ("hand", CARD_SET, 1),
    ("table", CARD_SET, 1),
    ("unseen", CARD_SET, 2),
    ("build_owner", SEATS * MAX_VALUE, 1),
    ("build_multiple", MAX_VALUE, 1),
    ("build_cards", MAX_VALUE, 4),
    ("build_spades", MAX_VALUE, 2),
    ("build_points", MAX_VALUE, 2),
    ("holds", _OTHERS * MAX_VALUE, 1),
    ("passed", _OTHERS * MAX_VALUE, 2),
    ("seated", SEATS, 1),
    ("same_side", SEATS, 1),
    ("to_move", SEATS, 1),
    ("dealer", SEATS, 1),
    ("last_capture", SEATS, 1),
    ("hand_size", SEATS, 4),
    ("pile_cards", SEATS, 12),
    ("pile_spades", SEATS, 4),
    ("pile_points", SEATS, 4),
    ("pile_top_rank", SEATS, 8),
    ("pile_top_spade", SEATS, 1),
    ("pile_top_points", SEATS, 1),
    ("sweeps", SEATS, 2),
    ("score", SEATS, 20),
    ("points_needed", SEATS, 20),
    ("stock_size", 1, 20),
    ("last_hand", 1, 1),
    ("phase", 3, 1),
    ("move_verb", 3, 1),
    ("move_rank", 1, 8),
    ("move_spade", 1, 1),
    ("move_points", 1, 1),
    ("move_value", 1, 8),
    ("move_raised", 1, 1),
    ("move_rest", 1, 8),
    ("move_cards", CARD_SET, 1),
    ("rules", OBSERVED_OPTIONS, 32),
)
FULL_STATE = Layout(
    *OBSERVATION.parts, ("other_hands", _OTHERS * CARD_SET, 1), ("stock", CARDS, CARDS)
)
OBSERVATION_SIZE = OBSERVATION.size
AT = FULL_STATE.starts()


@inlined
def write_cards(out: Array, at: int, cards: int) -> None:
    """Write a card set, and zeros to the two bytes after it."""
    write_nibble_counts(out, at, cards)
    write_nibbles(out, at + RANKS, (cards & SPADES) | (((cards & BIG_CASINO) != 0) << (4 * RANKS)))


@inlined
def write_values(out: Array, at: int, values: int) -> None:
    write_16_bits(out, at, values >> 1)


@inlined
def write_builds(g: State, out: Array) -> None:
    values = g.standing
    while values:
        value = lowest(values)
        values &= values - 1
        cards = g.builds[value]
        out[AT.build_multiple + value - 1] = has(g.multiple, value)
        out[AT.build_cards + value - 1] = count(cards)
        out[AT.build_spades + value - 1] = count(cards & SPADES)
        out[AT.build_points + value - 1] = card_points(cards)


@inlined
def write_seat(g: State, seat: int, place: int, out: Array) -> None:
    """Write the public facts of the seat that is `place` places to the observer's left."""
    write_values(out, AT.build_owner + place * MAX_VALUE, g.owned[seat])
    if place:
        at = (place - 1) * MAX_VALUE
        write_values(out, AT.holds + at, g.holds[seat])
        add_16_bits(out, AT.holds + at, g.holds_two[seat] >> 1)
        passed = g.passed[seat]  # a value needs all its cards: 15 says nothing of the 2♥
        whole = capture_values(g, passed) & ~capture_values(g, g.rules.deck_cards & ~passed)
        write_values(out, AT.passed + at, whole)
    pile, top, score = g.piles[seat], g.pile_top[seat], g.score[side_of(g, seat)]
    out[AT.seated + place] = 1
    out[AT.same_side + place] = side_of(g, place) == 0
    out[AT.to_move + place] = (seat == g.turn) & (g.deal_over == 0)
    out[AT.dealer + place] = seat == g.dealer
    out[AT.last_capture + place] = seat == g.last
    out[AT.hand_size + place] = g.hand_sizes[seat]
    out[AT.pile_cards + place] = count(pile)
    out[AT.pile_spades + place] = count(pile & SPADES)
    out[AT.pile_points + place] = card_points(pile)
    if top != NOBODY:
        out[AT.pile_top_rank + place] = table_value(top)
        out[AT.pile_top_spade + place] = has(SPADES, top)
        out[AT.pile_top_points + place] = card_points(1 << top)
    out[AT.sweeps + place] = g.sweeps[seat]
    out[AT.score + place] = min(score, _MAX)
    out[AT.points_needed + place] = min(max(g.rules.target - score, 0), _MAX)


@inlined
def write_move(g: State, out: Array) -> None:
    out[AT.phase + g.phase] = 1
    if g.phase == CHOOSE_VERB:
        return
    move = g.move
    out[AT.move_verb + move.verb] = 1
    out[AT.move_rank] = table_value(move.card)
    out[AT.move_value] = move.value
    if g.phase != CHOOSE_CARD:
        out[AT.move_spade] = has(SPADES, move.card)
        out[AT.move_points] = card_points(1 << move.card)
        out[AT.move_raised] = move.raised
        out[AT.move_rest] = g.rest
        write_cards(out, AT.move_cards, move.cards)


@inner
def is_deciding(g: State, seat: int) -> bool:
    return seat == g.turn and not g.deal_over


@inner
def write_observation(g: State, seat: int, out: Array) -> None:
    for i in range(OBSERVATION_SIZE):
        out[i] = 0
    write_cards(out, AT.hand, g.hands[seat])
    write_cards(out, AT.table, g.table)
    write_cards(out, AT.unseen, unseen_cards(g, seat))
    write_builds(g, out)
    seat &= SEATS - 1  # this changes nothing, but spares each use the test for a negative index
    write_seat(g, seat, 0, out)
    other = seat
    for place in range(1, g.rules.players):
        other = left_of(g, other) & (SEATS - 1)
        write_seat(g, other, place, out)
    out[AT.stock_size] = g.stock_size
    out[AT.last_hand] = g.stock_size == 0
    if is_deciding(g, seat):
        write_move(g, out)
    copy_bytes(out, AT.rules, g.rules.observed)


@inlined
def write_mask(g: State, seat: int, out: Array) -> None:
    """With nothing to decide, only `done` is marked, so that a masked softmax is still defined."""
    deciding = is_deciding(g, seat)
    for at in range(0, _LAST_32, 32):
        write_32_bits(out, at, (g.legal[at >> 6] * deciding) >> (at & 63))
    write_32_bits(out, _LAST_32, (g.legal[-1] * deciding) >> (_LAST_32 & 63))
    if not deciding:
        out[DONE] = 1


@lean_kernel
def observe(games: Array, seats: Array, observations: Array, masks: Array) -> None:
    """Write to `observations` (N, OBSERVATION.size) and `masks` (N, ACTIONS).

    `seats`, int64 (N,), says who observes each game; a negative seat stands for the mover.
    """
    for i in range(len(games)):
        seat = seats[i] if seats[i] >= 0 else games[i].turn
        write_observation(games[i], seat, observations[i])
        write_mask(games[i], seat, masks[i])


@kernel
def observe_all(games: Array, seats: Array, states: Array) -> None:
    """Write observations and then the hidden cards to `states`, zeros of (N, FULL_STATE.size)."""
    for i in range(len(games)):
        g, out = games[i], states[i]
        seat = seats[i] if seats[i] >= 0 else g.turn
        write_observation(g, seat, out)
        for place in range(1, g.rules.players):
            hand = g.hands[(seat + place) % g.rules.players]
            write_cards(out, AT.other_hands + (place - 1) * CARD_SET, hand)
        for place in range(g.stock_size):
            out[AT.stock + place] = g.stock[g.stock_size - 1 - place] + 1
