"""Previews: a row of features for each legal action, from finishing the move greedily on a copy.

They read only what the mover's view holds. Chances are in percent and worths in twenty-fifths of a
point. Changing anything here needs a new `ENCODING_VERSION`.
"""

from ..compiler.jit import inlined, inner, lean_kernel
from ..compiler.memory import copy_record, local_record, prefetch
from ..rules.bits import (
    MAX_VALUE,
    SPADES,
    best_card,
    card_points,
    count,
    has,
    lowest,
    rank_cards,
    table_value,
    total_value,
    worth,
)
from ..rules.captures import CAPTURES, find_groups, found_capture, list_table, rank_values
from ..rules.dealing import left_of
from ..rules.groups import capturable_with, capture_values, holders, sweeps_table, table_gain
from ..rules.hiding import lacks, unseen_cards
from ..rules.layout import BUILD, CAPTURE, NOBODY, Array, Record, State, local_state, record
from ..rules.limits import opponents_tops
from ..rules.playing import place_cards
from ..rules.spelling import decide, finish_greedily
from .slices import Layout

PREVIEW = Layout(
    ("verb", 3, 1),
    ("completes", 1, 1),
    ("value", 1, 8),
    ("card", 3, 1),  # of the played card: points, spade, and how many more of its rank are held
    ("card_unseen", 1, 2),
    ("won_cards", 1, 3),
    ("won", 3, 1),  # points, spades, sweep
    ("build_cards", 1, 3),
    ("build", 8, 1),  # points, spades, multiple, raised, joined, holders held, stolen, their points
    ("build_risk", 2, 50),  # the chances that the next opponent can take it, and raise it
    ("table_cards", 1, 4),
    ("table_total", 1, 25),
    ("table", 2, 1),  # points, spades
    ("pile_top", 2, 1),  # points, spade; only where stealing is on
    ("hand", 4, 1),  # points, spades, values that could capture next, whether one could sweep
    ("own_best", 1, 25),
    ("own_total", 1, 40),
    ("threats", MAX_VALUE, 10),
    ("threat_best", 1, 15),
    ("threat_points", 1, 50),
    ("threat_chances", 2, 50),  # of any capture, and of a sweep
)
AT = PREVIEW.starts()


def _columns(name: str) -> range:
    return range(PREVIEW.size)[PREVIEW.slices[name]]


CARD_POINTS, CARD_IS_SPADE, CARD_RANK_HELD = _columns("card")
WON_POINTS, WON_SPADES, WON_SWEEP = _columns("won")
BUILD_POINTS, BUILD_SPADES, BUILD_MULTIPLE, BUILD_RAISED = _columns("build")[:4]
BUILD_JOINED, BUILD_HOLDERS, BUILD_STOLEN, BUILD_STOLEN_POINTS = _columns("build")[4:]
BUILD_TAKE_CHANCE, BUILD_RAISE_CHANCE = _columns("build_risk")
TABLE_POINTS, TABLE_SPADES = _columns("table")
TOP_POINTS, TOP_IS_SPADE = _columns("pile_top")
HAND_POINTS, HAND_SPADES, HAND_CAPTURES, HAND_CAN_SWEEP = _columns("hand")
THREAT_CAPTURE_CHANCE, THREAT_SWEEP_CHANCE = _columns("threat_chances")

# What is worked out on the way. Arrays are by capture value, where nothing else is said.
SCRATCH = record(
    # For a position.
    ("unseen_values", "i8"),
    ("misses", "f8", (5,)),  # by number: the chance that the next player has none of some cards
    ("chances", "f8", (MAX_VALUE + 1,)),  # that the next player holds the value
    ("card_worths", "f8", (MAX_VALUE + 1,)),  # the mean worth of its unseen cards
    # For an action.
    ("gains", "f8", (MAX_VALUE + 1,)),  # the worth of the next player's capture
    ("ranking", "i8", (MAX_VALUE,)),  # values, from the greatest gain down
    ("captures", CAPTURES),
)
local_scratch = local_record(SCRATCH)


@inner
def saturate(value: float) -> int:
    return min(int(value + 0.5), 127)


@inner
def estimate_next_hand(g: State, s: Record) -> None:
    """Fill in the part of a SCRATCH that is for a position. The next player is an opponent."""
    seat = left_of(g, g.turn)
    unseen, size = unseen_cards(g, g.turn), g.hand_sizes[seat]
    possible = unseen & ~lacks(g, seat) if size else unseen
    if not size and g.stock_size:
        size = g.rules.hand_size
    total = count(possible)
    s.misses[0] = 1.0
    for i in range(4):
        s.misses[i + 1] = s.misses[i] * (max(total - size - i, 0) / max(total - i, 1))
    s.unseen_values = capture_values(g, unseen)
    for value in range(1, MAX_VALUE + 1):
        cards = unseen & holders(g, value)
        s.chances[value] = 1 - s.misses[count(cards & possible)] * (not has(g.holds[seat], value))
        s.card_worths[value] = worth(cards) / max(count(cards), 1)
        s.gains[value] = 0.0


@inlined
def write_move(before: State, g: State, chances: Array, out: Array) -> None:
    """Write what the move does, given the states before and after its cards are placed."""
    move, seat = g.move, g.turn
    hand, card = g.hands[seat], 1 << move.card
    out[AT.verb + move.verb] = 1
    out[AT.value] = move.value if move.value else table_value(move.card)
    out[CARD_POINTS] = card_points(card)
    out[CARD_IS_SPADE] = (card & SPADES) != 0
    out[CARD_RANK_HELD] = count(hand & rank_cards(move.card >> 2))
    out[AT.card_unseen] = count(unseen_cards(g, seat) & rank_cards(move.card >> 2))
    if move.verb == CAPTURE:
        won = g.piles[seat] & ~before.piles[seat]
        out[AT.won_cards] = count(won)
        out[WON_POINTS] = card_points(won)
        out[WON_SPADES] = count(won & SPADES)
        out[WON_SWEEP] = move.sweep
    elif move.verb == BUILD:
        cards = g.builds[move.value]
        out[AT.build_cards] = count(cards)
        out[BUILD_POINTS] = card_points(cards)
        out[BUILD_SPADES] = count(cards & SPADES)
        out[BUILD_MULTIPLE] = has(g.multiple, move.value)
        out[BUILD_RAISED] = move.raised
        out[BUILD_JOINED] = move.joined
        out[BUILD_HOLDERS] = count(hand & holders(g, move.value))
        out[BUILD_STOLEN] = move.stolen
        out[BUILD_STOLEN_POINTS] = card_points(move.cards & opponents_tops(before))
        safe = 1.0
        if not has(g.multiple, move.value):
            for higher in range(move.value + 1, MAX_VALUE + 1):
                if has(g.rules.build_values, higher):
                    safe *= 1 - chances[higher] * chances[higher - move.value]
        out[BUILD_TAKE_CHANCE] = saturate(100 * chances[move.value])
        out[BUILD_RAISE_CHANCE] = saturate(100 * (1 - safe))
    out[AT.table_cards] = count(g.table)
    out[AT.table_total] = min(total_value(g.table), 127)
    out[TABLE_POINTS] = card_points(g.table)
    out[TABLE_SPADES] = count(g.table & SPADES)
    if g.rules.stealing and g.pile_top[seat] != NOBODY:
        top = 1 << g.pile_top[seat]
        out[TOP_POINTS] = card_points(top)
        out[TOP_IS_SPADE] = (top & SPADES) != 0
    out[HAND_POINTS] = card_points(hand)
    out[HAND_SPADES] = count(hand & SPADES)


@inlined
def write_own_captures(g: State, s: Record, values: int, out: Array) -> None:
    """Write what the mover's other cards could take from the table left, as these values."""
    best = total = sweep = 0
    out[HAND_CAPTURES] = count(values)
    while values:
        value = lowest(values)
        values &= values - 1
        loose = found_capture(g, s.captures, value)
        card = best_card(g.hands[g.turn] & holders(g, value))
        gain = table_gain(g, value, loose) + worth(1 << card)
        best, total = max(best, gain), total + gain
        sweep |= sweeps_table(g, value, loose)
    out[HAND_CAN_SWEEP] = sweep
    out[AT.own_best] = min(best, 127)
    out[AT.own_total] = min(total, 127)


@inlined
def expected_best(s: Record, threats: int) -> float:
    """The expected gain of the best capture, as if values were held independently."""
    rank_values(s.gains, threats, s.ranking)
    expected, nothing_better = 0.0, 1.0
    for place in range(count(threats)):
        value = s.ranking[place]
        expected += nothing_better * s.chances[value] * s.gains[value]
        nothing_better *= 1 - s.chances[value]
    return expected


@inlined
def write_threats(g: State, s: Record, threats: int, out: Array) -> None:
    """Write what the next player could take from the table left, as these values."""
    points, no_capture, no_sweep, values = 0.0, 1.0, 1.0, threats
    while values:
        value = lowest(values)
        values &= values - 1
        loose, chance = found_capture(g, s.captures, value), s.chances[value]
        gain = table_gain(g, value, loose) + s.card_worths[value]
        points += chance * card_points(loose | g.builds[value])
        no_capture *= 1 - chance
        no_sweep *= 1 - chance * sweeps_table(g, value, loose)
        s.gains[value], out[AT.threats + value - 1] = gain, saturate(chance * gain)
    out[AT.threat_points] = saturate(50 * points)
    out[THREAT_CAPTURE_CHANCE] = saturate(100 * (1 - no_capture))
    out[THREAT_SWEEP_CHANCE] = saturate(100 * (1 - no_sweep))
    out[AT.threat_best] = saturate(expected_best(s, threats))


@inner
def write_preview(before: State, action: int, s: Record, out: Array) -> None:
    """Write one legal action's row, over zeros. `s` has been through `estimate_next_hand`."""
    g = local_state()
    copy_record(g, before)
    out[AT.completes] = decide(g, action)
    finish_greedily(g)
    place_cards(g)
    write_move(before, g, s.chances, out)
    capturable = capturable_with(g, list_table(g, s.captures))
    own, threats = capturable & capture_values(g, g.hands[g.turn]), capturable & s.unseen_values
    find_groups(g, s.captures, own | threats)
    write_own_captures(g, s, own, out)
    write_threats(g, s, threats, out)


@lean_kernel
def write_previews(games: Array, rows: Array, actions: Array, features: Array) -> None:
    """Write one row for each legal action of each game, in order.

    `rows` and `actions` are int64 (L,) and `features` is int8 zeros (L, PREVIEW.size), where L is
    the sum of `legal_count`.
    """
    scratch, row = local_scratch(), 0
    for i in range(len(games)):
        g = games[i]
        prefetch(games[min(i + 1, len(games) - 1)])
        estimate_next_hand(g, scratch)
        word, legal = 0, g.legal[0]
        for _ in range(g.legal_count):
            while not legal:
                word += 1
                legal = g.legal[word]
            rows[row], actions[row] = i, 64 * word + lowest(legal)
            legal &= legal - 1
            write_preview(g, actions[row], scratch, features[row])
            row += 1
