"""Observations, masks and full states, as int8. docs/environments.md describes every slice.

An observation reads only what the seat's view holds, so it is the same for a state and its view.
Changing anything here needs a new `ENCODING_VERSION` and a new environment version.
"""

from .bits import (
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
from .features import Layout
from .groups import capture_values
from .jit import inner, kernel
from .layout import (
    ACTION_WORDS,
    ACTIONS,
    CHOOSE_CARD,
    CHOOSE_VERB,
    DONE,
    NOBODY,
    RULE_OPTIONS,
    SEATS,
    Array,
    State,
)
from .limits import side_of
from .views import unseen_cards

CARD_SET = 2 * RANKS + 1  # a count for each rank, a flag for each spade, a flag for the 10♦
_OTHERS = SEATS - 1
_MAX = 127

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
    ("rules", RULE_OPTIONS, 32),
)
FULL_STATE = Layout(
    *OBSERVATION.parts, ("other_hands", _OTHERS * CARD_SET, 1), ("stock", CARDS, CARDS)
)
OBSERVATION_SIZE = OBSERVATION.size
AT = FULL_STATE.starts()


@inner
def write_cards(out: Array, at: int, cards: int) -> None:
    pairs = cards - (cards >> 1 & 0x5555555555555)
    counts = (pairs & 0x3333333333333) + (pairs >> 2 & 0x3333333333333)
    for rank in range(RANKS):
        out[at + rank] = counts >> 4 * rank & 7
        out[at + RANKS + rank] = cards >> 4 * rank & 1
    out[at + 2 * RANKS] = cards & BIG_CASINO != 0


@inner
def add_values(out: Array, at: int, values: int) -> None:
    while values:
        out[at + lowest(values) - 1] += 1
        values &= values - 1


@inner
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


@inner
def write_seat(g: State, seat: int, place: int, out: Array) -> None:
    """Write the public facts of the seat that is `place` places to the observer's left."""
    add_values(out, AT.build_owner + place * MAX_VALUE, g.owned[seat])
    if place:
        at = (place - 1) * MAX_VALUE
        add_values(out, AT.holds + at, g.holds[seat])
        add_values(out, AT.holds + at, g.holds_two[seat])
        passed = g.passed[seat]  # a value needs all its cards: 15 says nothing of the 2♥
        add_values(out, AT.passed + at, capture_values(g, passed) & ~capture_values(g, ~passed))
    pile, top, score = g.piles[seat], g.pile_top[seat], g.score[side_of(g, seat)]
    out[AT.seated + place] = 1
    out[AT.same_side + place] = side_of(g, place) == 0
    out[AT.to_move + place] = seat == g.turn and not g.deal_over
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


@inner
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
    players = g.rules.players
    for place in range(players):
        other = seat + place
        write_seat(g, other if other < players else other - players, place, out)
    out[AT.stock_size] = g.stock_size
    out[AT.last_hand] = g.stock_size == 0
    if is_deciding(g, seat):
        write_move(g, out)
    for option in range(RULE_OPTIONS):
        out[AT.rules + option] = g.rules.observed[option]


@inner
def write_mask(g: State, seat: int, out: Array) -> None:
    """With nothing to decide, only `done` is marked, so that a masked softmax is still defined."""
    for action in range(ACTIONS):
        out[action] = 0
    if not is_deciding(g, seat):
        out[DONE] = 1
        return
    for word in range(ACTION_WORDS):
        actions = g.legal[word]
        while actions:
            out[64 * word + lowest(actions)] = 1
            actions &= actions - 1


@kernel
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
