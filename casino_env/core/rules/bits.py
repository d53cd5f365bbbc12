"""Cards and sets of cards.

A card is `4 * rank + suit`, with ranks from 0 (ace) and suits in the order S, H, D, C, so ascending
numbers are ascending cards. A set of cards is an int64 with one bit a card. A set of values is an
integer with bit `v` for value `v`.
"""

from typing import Any

import numpy as np
from numba.core import types
from numba.extending import intrinsic

from ..compiler.jit import inner
from ..compiler.lanes import occupied_nibbles

CARDS = 52
RANKS = 13
HIGH_ACE, HIGH_LITTLE_CASINO, HIGH_BIG_CASINO = 14, 15, 16  # capture values
MAX_VALUE = HIGH_BIG_CASINO

ACES = 0xF
SPADES = 0x1111111111111
LITTLE_CASINO = 1 << 4
BIG_CASINO = 1 << 38
NUMBER_CARDS = (1 << 40) - 1
ALL_CARDS = (1 << CARDS) - 1
POINT_CARDS = ACES | LITTLE_CASINO | BIG_CASINO
ALL_VALUES = (1 << (MAX_VALUE + 1)) - 2

# The cards that may have each capture value, if the rules allow it.
VALUE_CARDS = np.array(
    [0, *(ACES << (4 * rank) for rank in range(RANKS)), ACES, LITTLE_CASINO, BIG_CASINO], np.int64
)

# A card's worth to a greedy player, in twenty-fifths of a point.
POINT_WORTH, CARD_WORTH, SPADE_WORTH = 25, 5, 3


@intrinsic
def count(context: Any, members: Any) -> Any:
    """The size of a set."""
    return types.int64(types.int64), lambda _, builder, sig, args: builder.ctpop(args[0])


@intrinsic
def lowest(context: Any, members: Any) -> Any:
    """The lowest member of a set that is not empty."""

    def generate(target: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.cttz(args[0], target.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@intrinsic
def highest(context: Any, members: Any) -> Any:
    """The highest member of a set that is not empty."""

    def generate(target: Any, builder: Any, sig: Any, args: Any) -> Any:
        zeros = builder.ctlz(args[0], target.get_constant(types.boolean, False))
        return builder.sub(zeros.type(63), zeros)

    return types.int64(types.int64), generate


@intrinsic
def mirrored(context: Any, members: Any) -> Any:
    """The set of 63 less each member."""
    return types.int64(types.int64), lambda _, builder, sig, args: builder.bitreverse(args[0])


@inner
def has(members: int, member: int) -> bool:
    return ((members >> member) & 1) != 0


@inner
def below(member: int) -> int:
    """The set of everything lower than a member."""
    return (1 << member) - 1


@inner
def table_value(card: int) -> int:
    return (card >> 2) + 1


@inner
def rank_cards(rank: int) -> int:
    return ACES << (4 * rank)


@inner
def table_values(cards: int) -> int:
    """The set of the cards' table values."""
    return occupied_nibbles(cards << 4)


@inner
def cards_of_values(values: int) -> int:
    """All cards with one of the table values: the reverse of `table_values`."""
    x = (values >> 1) & below(RANKS)
    x = (x | (x << 24)) & 0x000000FF000000FF
    x = (x | (x << 12)) & 0x000F000F000F000F
    x = (x | (x << 6)) & 0x0303030303030303
    return ((x | (x << 3)) & SPADES) * ACES


@inner
def cards_up_to(value: int) -> int:
    """All cards with at most this table value."""
    return below(4 * min(value, RANKS))


@inner
def total_value(cards: int) -> int:
    """The sum of the table values, by counting the cards that have each binary digit in theirs."""
    return (
        count(cards & 0xF0F0F0F0F0F0F)
        + 2 * count(cards & 0x00FF00FF00FF0)
        + 4 * count(cards & 0xFF0000FFFF000)
        + 8 * count(cards & 0xFFFFFF0000000)
    )


@inner
def card_points(cards: int) -> int:
    return count(cards & POINT_CARDS) + count(cards & BIG_CASINO)


@inner
def worth(cards: int) -> int:
    return (
        POINT_WORTH * card_points(cards)
        + CARD_WORTH * count(cards)
        + SPADE_WORTH * count(cards & SPADES)
    )


@inner
def best_card(cards: int) -> int:
    """The card of greatest worth; the lowest of several."""
    cards = (cards & BIG_CASINO) or (cards & POINT_CARDS) or cards
    return lowest((cards & SPADES) or cards)


@inner
def worst_card(cards: int) -> int:
    """The card of least worth; the lowest of several."""
    if cards & ~POINT_CARDS:
        cards &= ~POINT_CARDS
    elif cards & ~BIG_CASINO:
        cards &= ~BIG_CASINO
    return lowest(cards & ~SPADES if cards & ~SPADES else cards)
