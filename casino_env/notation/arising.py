"""Whether play from the start of a deal could have led to a position.

Each test counts moves and cards, and every position of a real deal passes it. They are not a
search for the moves, so a position can pass them and still not arise.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.cards import NAMES, card_set
from ..core.rules.bits import RANKS
from ..core.rules.layout import NOBODY
from ..core.rules.packing import splits_into_groups
from ..core.states import new_games
from ..rules import Rules
from .legality import capture_values
from .typed import Typed

_FACES = {10: "jacks", 11: "queens", 12: "kings"}  # by rank, from 0


class Round(NamedTuple):
    """Where play stands in a hand."""

    turn: int
    dealer: int
    hand_sizes: list[int]


class Captures(NamedTuple):
    """What a deal's captures have left. The lists are by seat."""

    pile_sizes: list[int]
    last: int
    sweeps: list[int]


class Past:
    """The moves that were made before a position, as far as the counts of cards tell.

    They are numbered from 1. Unless `table_known`, an empty table need not be explained.
    """

    def __init__(
        self, typed: Typed, now: Round, stock_size: int, rules: Rules, table_known: bool = True
    ) -> None:
        self.typed, self.now, self.rules, self._table_known = typed, now, rules, table_known
        self.played = rules.deck - rules.table_size - stock_size - sum(now.hand_sizes)
        self.movers = [self._mover(self.played - i) for i in range(min(self.played, rules.players))]
        self._over = not any(now.hand_sizes)
        self._on_table = len(typed.table) + sum(len(cards) for _, _, cards in typed.builds)
        self._sweeps_until = self.played
        if not rules.last_hand_sweeps:
            before_last_hand = rules.deck - rules.table_size - rules.players * rules.hand_size
            self._sweeps_until = min(self.played, before_last_hand)
        cleared = not self._on_table and not self._over
        self._just_swept = cleared and table_known and 0 < self.played == self._sweeps_until

    def explain(self, pile_sizes: list[int]) -> tuple[Captures, str | None]:
        """The captures, with `last` and `sweeps` filled in; and why they cannot be, if so.

        By default the latest mover who can have did capture last, and only an empty table shows
        a sweep.
        """
        typed, seats = self.typed, range(self.rules.players)
        sweeps = typed.sweeps or [int(self._just_swept and s == self.movers[0]) for s in seats]
        lasts = [seat for seat in self.movers if pile_sizes[seat]] + [NOBODY, *self.movers]
        refused = []
        for last in lasts if typed.last is None else [typed.last]:
            captures = Captures(pile_sizes, last, sweeps)
            if (reason := next(self._reasons(captures), None)) is None:
                return captures, None
            refused.append((captures, reason))
        return refused[0]

    def smallest_pile(self, seat: int, captures: int) -> int:
        """A capture takes the played card and another. A steal needs a build to join."""
        rules = self.rules
        opponents = (other for other in range(rules.players) if (other - seat) % rules.sides)
        joins = sum(self._moves_of(other, self.played) for other in opponents) - 1
        return max(2 * captures - max(joins, 0) * (rules.stealing and rules.building), 0)

    def is_whole_pile(self, cards: Sequence[int]) -> bool:
        return _pile_reason(tuple(cards), self.rules) is None

    def _mover(self, number: int) -> int:
        return (self.now.dealer + number) % self.rules.players

    def _latest_move(self, seat: int, until: int) -> int:
        return until - (self._mover(until) - seat) % self.rules.players

    def _moves_of(self, seat: int, until: int) -> int:
        return max(-(-self._latest_move(seat, until) // self.rules.players), 0)

    def _reasons(self, captures: Captures) -> Iterator[str]:
        """Each test may take it that those before it have passed."""
        yield from self._about_score()
        yield from self._about_sweeps(captures.sweeps)
        yield from self._about_last(captures)
        for seat in range(self.rules.players):
            yield from self._about_seat(seat, captures)

    def _about_score(self) -> Iterator[str]:
        target, (*_, second, best) = self.rules.target, sorted(self.typed.score or (0, 0))
        if best and not target:
            yield "A match is one deal under these rules, so there is no score before it"
        if target and best >= target and best > second:
            yield f"A score of {best} has won the match, whose target is {target}"

    def _about_sweeps(self, sweeps: list[int]) -> Iterator[str]:
        if not any(sweeps):
            return
        shown, players = "/".join(map(str, sweeps)), self.rules.players
        by_place = tuple(sweeps[self._mover(1 + place)] for place in range(players))
        first = 1 if self.rules.table_size else 2
        earliest = _last_sweep(by_place, first) if sum(sweeps) <= self.played else self.played + 1
        if earliest > self._sweeps_until:
            counted = " before the last hand, which has none" * (self._sweeps_until < self.played)
            yield f"The {_moves(self._sweeps_until)} made{counted} cannot hold sweeps={shown}"
        put_down = len(self.typed.table) + len(self.typed.builds)  # stolen cards join builds
        if (put_down if self.rules.stealing else self._on_table) > self.played - earliest:
            yield f"After sweeps={shown}, too few moves are left to put down the table's cards"

    def _about_last(self, captures: Captures) -> Iterator[str]:
        sizes, last, sweeps = captures
        if last == NOBODY:
            if any(sizes) or any(sweeps):
                yield "Nobody has captured (last=-), yet some cards can only be in the piles"
            return
        if not self._moves_of(last, self.played):
            yield f"Seat {last} captured last (last={last}), but has not moved yet"
        if self._over or not self._table_known:  # the last to capture has taken what was left
            return
        if (since := self.played - self._latest_move(last, self.played)) > self._on_table:
            yield (
                f"Seat {last} captured last, so the {_moves(since)} after it put down more cards "
                "than the table has"
            )
        if self._just_swept and not sweeps[last]:
            yield f"The table is empty, so seat {last} has just made a sweep, which sweeps= lacks"

    def _about_seat(self, seat: int, captures: Captures) -> Iterator[str]:
        (sizes, last, sweeps), rules = captures, self.rules
        builds = sum(owner == seat for _, owner, _ in self.typed.builds)
        if builds > rules.hand_size - self.now.hand_sizes[seat]:
            yield f"Seat {seat} has not played a card of this hand for each build that it owns"
        if builds > self.now.hand_sizes[seat]:
            yield f"Seat {seat} does not hold a card to take each build that it owns"
        taken = max(sweeps[seat], seat == last or sizes[seat] > 0)
        if sizes[seat] < (least := self.smallest_pile(seat, taken)):
            shown = f"sweeps={'/'.join(map(str, sweeps))}" if sweeps[seat] else f"last={last}"
            why = shown if sweeps[seat] or seat == last else "A capture takes two cards, which"
            yield f"{why} puts at least {least} cards in seat {seat}'s pile, not {sizes[seat]}"
        idle = not rules.table_size and seat == self._mover(1)  # the first move can only trail
        if taken + builds > max(self._moves_of(seat, self.played) - idle, 0):
            yield f"Seat {seat} has made too few moves for its pile, sweeps and builds"
        if taken and taken > self._moves_of(seat, self._latest_move(last, self.played)) - idle:
            yield f"Seat {seat} captured after seat {last} can have, so last={last} is wrong"
        named = self.typed.piles[seat].named
        whole = len(named) == sizes[seat] and not (self._over and seat == last)
        if whole and (reason := _pile_reason(tuple(named), rules)):
            yield f"No captures make seat {seat}'s pile: {reason}"


def _moves(count: int) -> str:
    return f"{count} move{'s' * (count != 1)}"


@functools.lru_cache(maxsize=2**14)
def _last_sweep(sweeps: tuple[int, ...], first: int) -> int:
    """The earliest move that completes `sweeps`, by place in the round. A trail follows each."""
    numbers = []
    for place in (place for place, count in enumerate(sweeps) if count):
        earlier = (*sweeps[:place], sweeps[place] - 1, *sweeps[place + 1 :])
        number = _last_sweep(earlier, first) + 2 if any(earlier) else first
        numbers.append(number + (place + 1 - number) % len(sweeps))
    return min(numbers)


@functools.lru_cache(maxsize=256)
def _pile_reason(cards: tuple[int, ...], rules: Rules) -> str | None:
    """Why these cannot be all the cards that a seat has captured."""
    if rules.stealing and rules.building:
        return None
    faces = {} if rules.face_values else _FACES
    for rank, name in faces.items():
        count = sum(card // 4 == rank for card in cards)
        if count == 1 or (count % 2 and rules.face_capture != "all"):
            return f"{name} are taken only by {name}, and it has {count} of them"
    valued = [card for card in cards if card // 4 not in faces]
    if not valued or len(valued) > 3:  # more may be several captures
        return None
    g = new_games(rules, 1)[0][0]
    for card in valued:
        rest = [other for other in valued if other != card]
        for value in capture_values(g, card) if rest else ():
            alike = value <= RANKS and all(other // 4 + 1 == value for other in rest)
            if alike or (rules.sums and splits_into_groups(card_set(rest), value)):
                return None
    return f"none of {' '.join(NAMES[card] for card in valued)} takes the rest of those"
