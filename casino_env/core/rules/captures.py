"""`quick_capture` for every value at once, sharing the work that depends on the table alone."""

from ..compiler.jit import inlined
from ..compiler.lanes import places_above, places_at
from .bits import (
    CARDS,
    MAX_VALUE,
    POINT_CARDS,
    below,
    count,
    has,
    highest,
    lowest,
    rank_cards,
    table_value,
)
from .groups import quick_groups, takes_one_card
from .layout import Array, Record, State, record

CAPTURES = record(
    ("size", "i8"),
    ("cards", "i8", (CARDS,)),  # those that can be added up, from the least preferred
    ("sums", "i8", (CARDS,)),  # what each can add up to with those before it
    ("groups", "i8", (MAX_VALUE + 1,)),  # by value: the cards taken in groups of several
    ("grouped", "i8"),  # the values that have such groups
)


@inlined
def list_table(g: State, c: Record) -> int:
    """Start a CAPTURES record. Returns the sums of the loose cards, as far as the rules add any."""
    left = g.table & g.rules.valued_cards if g.rules.sums else 0
    size, reach, grouped = 0, 1, 0
    while left:
        card = highest(left & ~POINT_CARDS if left & ~POINT_CARDS else left)
        left ^= 1 << card
        c.cards[size], c.sums[size] = card, reach << table_value(card)
        grouped |= (reach ^ 1) << table_value(card)
        reach |= reach << table_value(card)
        size += 1
    c.size, c.grouped = size, grouped & g.rules.sum_values
    return reach


@inlined
def find_groups(g: State, c: Record, values: int) -> None:
    """Fill in the groups of some values. Only a value's second group needs a search of its own."""
    values &= c.grouped
    while values:
        value = lowest(values)
        values &= values - 1
        rest, group, spare_sums, place = value, 0, 1, c.size
        while place:
            place -= 1
            card = c.cards[place]
            part = table_value(card) * (table_value(card) < value)
            taken = (c.sums[place] >> rest) & (part != 0)
            group |= taken << card
            rest -= part & -taken
            spare_sums |= spare_sums << (part & ~-taken)
        if has(spare_sums, value):
            spare = g.table & g.rules.valued_cards & below(4 * (value - 1)) & ~group
            group |= quick_groups(spare, value)
        c.groups[value] = group


@inlined
def found_capture(g: State, c: Record, value: int) -> int:
    """The same cards as `quick_capture(g, value)`, once the value's groups are found."""
    singles = g.table & rank_cards(value - 1)
    singles &= -singles | (takes_one_card(g, value) - 1)
    return singles | (c.groups[value] & -((c.grouped >> value) & 1))


@inlined
def rank_values(gains: Array, values: int, ranking: Array) -> None:
    """List `values` in `ranking`, from the greatest gain down, and the lower first in a tie."""
    left = values
    while left:
        value = lowest(left)
        left &= left - 1
        better = places_above(gains, gains[value]) | (places_at(gains, gains[value]) & below(value))
        ranking[count(better & values)] = value
