"""Values and groups: what cards can add up to. Everything here is linear or quadratic in cards."""

from ..compiler.jit import inlined, inner, lean_kernel
from .bits import (
    ACES,
    ALL_VALUES,
    BIG_CASINO,
    HIGH_ACE,
    HIGH_BIG_CASINO,
    HIGH_LITTLE_CASINO,
    LITTLE_CASINO,
    POINT_CARDS,
    POINT_WORTH,
    RANKS,
    VALUE_CARDS,
    below,
    cards_of_values,
    cards_up_to,
    count,
    has,
    lowest,
    mirrored,
    table_value,
    table_values,
    worth,
)
from .layout import ALL_FACES, ONE_FACE, State


@inner
def holders(g: State, value: int) -> int:
    """The cards that have a capture value."""
    return VALUE_CARDS[value] & (g.rules.low_cards if value <= RANKS else g.rules.high_cards)


@inner
def holders_of_any(g: State, values: int) -> int:
    high = has(values, HIGH_ACE) * ACES
    high |= has(values, HIGH_LITTLE_CASINO) * LITTLE_CASINO
    high |= has(values, HIGH_BIG_CASINO) * BIG_CASINO
    return (cards_of_values(values) & g.rules.low_cards) | (high & g.rules.high_cards)


@inlined
def capture_values(g: State, cards: int) -> int:
    values = table_values(cards & g.rules.low_cards)
    if g.rules.high_cards:
        high = cards & g.rules.high_cards
        values |= ((high & ACES) != 0) << HIGH_ACE
        values |= ((high & LITTLE_CASINO) != 0) << HIGH_LITTLE_CASINO
        values |= ((high & BIG_CASINO) != 0) << HIGH_BIG_CASINO
    return values


@inner
def high_value(rank: int) -> int:
    """The high capture value of an ace, or of the casino that has this rank."""
    return min(HIGH_ACE + rank, HIGH_BIG_CASINO)


@inner
def card_values(g: State, card: int) -> int:
    """The capture values of one card."""
    low = has(g.rules.low_cards, card) << table_value(card)
    return low | (has(g.rules.high_cards, card) << high_value(card >> 2))


@inner
def more_sums(reach: int, cards: int) -> int:
    """A set of sums, and all that come of adding some of the cards to one of them."""
    while cards:
        reach |= reach << table_value(lowest(cards))
        cards &= cards - 1
    return reach & (ALL_VALUES | 1)


@inner
def reachable_sums(cards: int) -> int:
    """The set of values, 0 included, that some of the cards add up to."""
    return more_sums(1, cards)


@inner
def totals_with(sums: int, values: int) -> int:
    """Each of `sums` plus each of `values`."""
    totals = 0
    while values:
        totals |= sums << lowest(values)
        values &= values - 1
    return totals


@inner
def completing_values(sums: int, total: int) -> int:
    """The table values below `total` that reach it with one of `sums`."""
    return (mirrored(sums) >> (63 - total)) & below(min(total, RANKS + 1)) & ~1


@inner
def is_valueless(g: State, value: int) -> bool:
    """Whether `value` stands for a face card without a value, which takes only its own rank."""
    return (VALUE_CARDS[value] & g.rules.valued_cards) == 0


@lean_kernel
def may_take_faces(face_capture: int, taken: int, on_table: int) -> bool:
    """Whether a face card without a value may take so many of the loose cards of its rank."""
    if face_capture == ALL_FACES:
        return taken == on_table
    return taken == 1 or (taken == 3 and face_capture != ONE_FACE)


@inlined
def takes_one_card(g: State, value: int) -> bool:
    """Whether a capture of `value` must stop at one card, however many of its rank are loose."""
    if g.rules.face_capture == ONE_FACE:
        return is_valueless(g, value)
    on_table = count(g.table & VALUE_CARDS[value])
    return is_valueless(g, value) and not may_take_faces(g.rules.face_capture, on_table, on_table)


@inner
def capture_pool(g: State, value: int) -> int:
    """The loose cards that a capture of `value` may draw on."""
    if g.rules.sums and not is_valueless(g, value):
        return g.table & g.rules.valued_cards
    return g.table & VALUE_CARDS[value]


@inner
def capturable_with(g: State, reach: int) -> int:
    """The capture values that would take something, given the sums of the loose cards."""
    return g.standing | table_values(g.table) | (reach & g.rules.sum_values if g.rules.sums else 0)


@inner
def capturable_values(g: State) -> int:
    return capturable_with(g, reachable_sums(g.table & g.rules.valued_cards))


@inner
def next_move_can_sweep(g: State) -> bool:
    """Between hands, the next move is one of the hand that is about to be dealt."""
    last_hand = g.rules.players * g.rules.hand_size
    return g.rules.last_hand_sweeps != 0 or count(g.face_down) > last_hand


@inlined
def sweeps_table(g: State, value: int, loose: int) -> bool:
    """Whether the next move is a sweep, if it is a capture of `value` with these loose cards."""
    left = (g.table ^ loose) | (g.standing & ~(1 << value))
    return (left == 0) & next_move_can_sweep(g)


@inlined
def table_gain(g: State, value: int, loose: int) -> int:
    """The worth of what a capture takes from the table, with its build and a sweep's points."""
    sweep = sweeps_table(g, value, loose) * POINT_WORTH * g.rules.sweep_points
    return worth(loose | g.builds[value]) + sweep


@inner
def capture_gain(g: State, card: int, value: int, loose: int) -> int:
    return worth(1 << card) + table_gain(g, value, loose)


@inner
def group_starts(cards: int, total: int) -> int:
    """The cards that are the highest of some of `cards` adding up to `total`."""
    starts, reach = 0, 1
    cards &= cards_up_to(total)
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        with_card = reach << table_value(card)
        starts |= has(with_card, total) << card
        reach |= with_card
    return starts


@inner
def quick_group(cards: int, total: int) -> int:
    """Cards adding up to `total`, which must be possible; point cards and low cards preferred."""
    group = 0
    while total:
        cards &= cards_up_to(total)
        card = lowest(cards & POINT_CARDS if cards & POINT_CARDS else cards)
        cards ^= 1 << card
        rest = total - table_value(card)
        taken = has(reachable_sums(cards), rest)
        group |= taken << card
        total -= taken * table_value(card)
    return group


@inner
def quick_groups(cards: int, value: int) -> int:
    """Disjoint groups of `value`, taken one by one until none is left. Good, not always best."""
    taken = cards & VALUE_CARDS[value] if value <= RANKS else 0
    cards &= below(4 * (value - 1))
    while cards & (cards - 1) and has(reachable_sums(cards), value):
        group = quick_group(cards, value)
        taken |= group
        cards ^= group
    return taken


@inner
def quick_capture(g: State, value: int) -> int:
    """The loose cards of a good capture of `value`."""
    pool = capture_pool(g, value)
    return pool & -pool if takes_one_card(g, value) else quick_groups(pool, value)
