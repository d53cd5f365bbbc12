"""The exact search for the best disjoint groups, which checks moves and finds greedy captures.

A table of 36 cards has billions of captures. Cards of one rank are always taken best first, so
there are only as many states as there are rank counts, and most of those are cut off by a bound.
"""

import numpy as np

from ..compiler.jit import kernel
from .bits import (
    RANKS,
    VALUE_CARDS,
    below,
    best_card,
    count,
    has,
    highest,
    rank_cards,
    total_value,
    worth,
)
from .groups import quick_groups, reachable_sums
from .rng import derive

_MAX_MEMO_BITS = 18
_STACK = 52 * RANKS  # one level a card, and one branch a rank
# A row of the stack: the cards left and taken, what the open group needs, and its last rank.
LEFT, TAKEN, NEED, LAST = range(4)
# A row of the memo: the cards left, and the most worth gained on getting there.
SEEN_LEFT, SEEN_GAIN = range(2)


@kernel
def best_groups(cards: int, value: int) -> int:
    """The cards of greatest worth that split into groups of `value`."""
    singles = cards & VALUE_CARDS[value] if value <= RANKS else 0
    cards &= below(4 * (value - 1))
    best = quick_groups(cards, value)
    if best == 0 or best == cards:
        return singles | best

    slots = 1 << min(count(cards), _MAX_MEMO_BITS)
    seen = np.zeros((slots, 2), np.int64)
    stack = np.empty((_STACK, 4), np.int64)
    stack[0, LEFT], stack[0, TAKEN], stack[0, NEED], stack[0, LAST] = cards, 0, 0, 0
    size = 1
    while size:
        size -= 1
        left, taken = stack[size, LEFT], stack[size, TAKEN]
        need, last = stack[size, NEED], stack[size, LAST]
        first = 0
        if need == 0:
            gained = worth(taken)
            if gained > worth(best):
                best = taken
            if gained + worth(left) <= worth(best) or not has(reachable_sums(left), value):
                continue
            slot = derive(left, 0) & (slots - 1)
            if seen[slot, SEEN_LEFT] == left and seen[slot, SEEN_GAIN] >= gained:
                continue
            seen[slot, SEEN_LEFT], seen[slot, SEEN_GAIN] = left, gained
            # The highest rank either stays on the table, or starts the next group.
            first = last = highest(left) >> 2
            stack[size, LEFT] = left & ~rank_cards(last)
            size += 1
            need = value
        for rank in range(first, min(last + 1, need)):
            if left & rank_cards(rank):
                card = 1 << best_card(left & rank_cards(rank))
                rest = need - rank - 1
                if has(reachable_sums((left ^ card) & below(4 * rank + 4)), rest):
                    stack[size, LEFT], stack[size, TAKEN] = left ^ card, taken | card
                    stack[size, NEED], stack[size, LAST] = rest, rank
                    size += 1
    return singles | best


@kernel
def splits_into_groups(cards: int, value: int) -> bool:
    """Whether every one of the cards can go into a group of `value`."""
    total = total_value(cards)
    return total % value == 0 and (total <= value or best_groups(cards, value) == cards)
