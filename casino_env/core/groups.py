"""Values and groups: what cards can add up to. Everything here is linear or quadratic in cards."""

from .bits import (
    ACES,
    ALL_VALUES,
    BIG_CASINO,
    LITTLE_CASINO,
    POINT_CARDS,
    RANKS,
    VALUE_CARDS,
    below,
    has,
    lowest,
    table_value,
    table_values,
)
from .jit import inner
from .layout import State


@inner
def holders(g: State, value: int) -> int:
    """The cards that have a capture value."""
    return VALUE_CARDS[value] & (g.rules.low_cards if value <= RANKS else g.rules.high_cards)


@inner
def holders_of_any(g: State, values: int) -> int:
    cards = 0
    while values:
        cards |= holders(g, lowest(values))
        values &= values - 1
    return cards


@inner
def capture_values(g: State, cards: int) -> int:
    values = table_values(cards & g.rules.low_cards)
    high = cards & g.rules.high_cards
    if high:
        values |= (high & ACES != 0) << 14
        values |= (high & LITTLE_CASINO != 0) << 15
        values |= (high & BIG_CASINO != 0) << 16
    return values


@inner
def reachable_sums(cards: int) -> int:
    """The set of values, 0 included, that some of the cards add up to."""
    reach = 1
    while cards:
        reach |= reach << table_value(lowest(cards))
        cards &= cards - 1
    return reach & (ALL_VALUES | 1)


@inner
def takes_one_card(g: State, value: int) -> bool:
    """Whether `value` stands for a face card without a value, which takes one card of its rank."""
    return VALUE_CARDS[value] & g.rules.valued_cards == 0


@inner
def capture_pool(g: State, value: int) -> int:
    """The loose cards that a capture of `value` may draw on."""
    if g.rules.sums and not takes_one_card(g, value):
        return g.table & g.rules.valued_cards
    return g.table & VALUE_CARDS[value]


@inner
def capturable_values(g: State) -> int:
    """The capture values that would take something."""
    values = g.standing | table_values(g.table)
    if g.rules.sums:
        values |= reachable_sums(g.table & g.rules.valued_cards) & g.rules.sum_values
    return values


@inner
def group_starts(cards: int, total: int) -> int:
    """The cards that are the highest of some of `cards` adding up to `total`."""
    starts, reach = 0, 1
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        value = table_value(card)
        if value > total:
            break
        if has(reach, total - value):
            starts |= 1 << card
        reach |= reach << value
    return starts


@inner
def quick_group(cards: int, total: int) -> int:
    """Cards adding up to `total`, which must be possible; point cards and low cards preferred."""
    group = 0
    while total:
        card = lowest(cards & POINT_CARDS if cards & POINT_CARDS else cards)
        cards ^= 1 << card
        value = table_value(card)
        if value <= total and has(reachable_sums(cards), total - value):
            group |= 1 << card
            total -= value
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
