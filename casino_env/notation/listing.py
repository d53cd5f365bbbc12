"""Lists legal moves lazily, each once. There can be billions, so nothing waits for the last.

The engine says which cards, verbs and values are legal. What remains is to choose table cards: how
many of each rank make whole groups, and then which suits.
"""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from ..core.cards import card_set, members
from ..core.rules.groups import may_take_faces
from ..core.rules.layout import BUILD, CAPTURE, MOVE, TRAIL
from ..core.rules.one_game import MAX_STARTS, list_starts
from ..core.rules.packing import splits_into_groups
from ..core.states import Records
from ..move import Move, from_record

Counts = tuple[int, ...]  # by rank
_NONE: Counts = (0,) * 13


def legal_moves(games: Records) -> Iterator[Move]:
    """The legal moves of `games[0]` as it stands now, whatever is played later."""
    starts = np.zeros(MAX_STARTS, MOVE)
    rules, found = games[0]["rules"], list_starts(games, starts)
    return _moves(starts[:found], int(rules["valued_cards"]), int(rules["face_capture"]))


def _moves(starts: Records, valued_cards: int, face_capture: int) -> Iterator[Move]:
    low_capture: dict[int, int] = {}  # the value as which a card has taken loose cards alone
    for start in starts:
        pool, card, verb, value, raised, joined = start.item()[:6]
        if verb == TRAIL:
            yield from_record(start)
        elif not (valued_cards >> card) & 1:
            yield from (from_record(start, cards=cards) for cards in _faces(pool, face_capture))
        else:
            first = value - card // 4 - 1 if verb == BUILD and not raised else 0
            loose_capture = verb == CAPTURE and not joined
            listed_as = low_capture.get(card) if loose_capture else None
            for cards in _unions(pool, value, first):
                # Eight tens are also five sixteens, and the same text is the same move.
                repeated = listed_as is not None and splits_into_groups(cards, listed_as)
                if (cards or raised or joined) and not repeated:
                    yield from_record(start, cards=cards)
            if loose_capture:
                low_capture[card] = value


def _faces(pool: int, face_capture: int) -> Iterator[int]:
    """Every set of the pool's cards that a face card without a value may take."""
    cards = members(pool)
    for size in range(1, len(cards) + 1):
        if may_take_faces(face_capture, size, len(cards)):
            yield from map(card_set, combinations(cards, size))


def _unions(pool: int, value: int, first: int) -> Iterator[int]:
    """Every set of the pool's cards that is a group of `first` and any groups of `value`."""
    by_rank = [members(pool & (0xF << (4 * rank))) for rank in range(13)]
    limits = tuple(map(len, by_rank))
    stack = list(_add_group(_NONE, limits, first, 12))
    seen = set(stack)
    while stack:
        counts = stack.pop()
        choices = (
            [card_set(cards) for cards in combinations(by_rank[rank], n)]
            for rank, n in enumerate(counts)
            if n
        )
        yield from map(sum, product(*choices))
        larger = [more for more in _add_group(counts, limits, value, 12) if more not in seen]
        seen.update(larger)
        stack += larger


def _add_group(counts: Counts, limits: Counts, total: int, top: int) -> Iterator[Counts]:
    """The counts after adding cards, of ranks up to `top`, whose values add up to `total`."""
    if total == 0:
        yield counts
    for rank in range(min(top + 1, total)):
        if counts[rank] < limits[rank]:
            more = (*counts[:rank], counts[rank] + 1, *counts[rank + 1 :])
            yield from _add_group(more, limits, total - rank - 1, rank)
