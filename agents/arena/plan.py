"""Who plays whom, on which decks and from which seats. Nothing here depends on the workers."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from casino_env import Rules
from casino_env.specs import EXEC, parse_spec

from ..text.spec import TEXT, TIME_LIMIT, Settings
from .entrants import BATCHED, INSTANT, USER, Entrant
from .match import Seating, seatings
from .statistics.sequential import SequentialSettings

_FEWEST_CHUNKS = 16
_PYTHON_DECKS = 32  # fewer do not repay the start of a quick bot's processes
_CHEAP_STARTS = 16  # but so many cost little, and share out a short tournament of a slow bot
_PROGRAM_DECKS = 100  # a program is started for each seating of a chunk, and may be slow to start

Pairing = tuple[int, int]  # the numbers of two entrants


class Chunk(NamedTuple):
    """Decks that one pairing plays together, from every seat: the unit of work and of saving."""

    pairing: int
    first: int
    decks: int


@dataclass(frozen=True)
class Plan:
    """The games of a tournament or a comparison, with every default filled in."""

    entrants: tuple[Entrant, ...]
    rules: Rules
    seed: int
    games: int  # of each pairing, over all seatings; at most this many if sequential
    pairings: tuple[Pairing, ...] = ((0, 1),)
    matches: bool = False  # whether a game is a whole match, or one deal
    sequential: SequentialSettings | None = None
    time_limit: float = 10.0
    reply_limit: float = TIME_LIMIT  # for a call of a text bot that has no limit of its own
    bot_decks: int | None = None  # the most in a Python bot's chunk; by default as `games` suits
    judged: bool = True  # whether luck is measured, and endgames are solved
    records: bool = False
    gauntlet: bool = False  # this and the anchor are only recorded
    anchor: str | None = None  # the name of the entrant whose Elo is 0

    @cached_property
    def seatings(self) -> list[Seating]:
        return seatings(self.rules)

    @property
    def decks(self) -> int:
        return self.games // len(self.seatings)

    @property
    def unit(self) -> str:
        return "matches" if self.matches else "deals"

    def names(self, pairing: int) -> tuple[str, str]:
        one, other = self.pairings[pairing]
        return self.entrants[one].name, self.entrants[other].name

    def players(self, pairings: Sequence[int]) -> list[int]:
        """The entrants who play in these pairings."""
        return sorted({number for pairing in pairings for number in self.pairings[pairing]})

    def has_text(self, pairing: int) -> bool:
        return any(self.entrants[number].kind == TEXT for number in self.pairings[pairing])

    def only(self, pairings: Sequence[int]) -> "Plan":
        """These pairings and their entrants, both numbered anew."""
        new = {number: place for place, number in enumerate(self.players(pairings))}
        pairs = tuple((new[a], new[b]) for a, b in (self.pairings[n] for n in pairings))
        return replace(self, entrants=tuple(self.entrants[n] for n in new), pairings=pairs)

    def chunk_size(self, pairing: int) -> int:
        """Large enough to batch networks, small enough to share out and to replay after a kill.

        A user's bot starts afresh in each chunk, so its games depend on the size.
        """
        pair = [self.entrants[number] for number in self.pairings[pairing]]
        if texts := [parse_spec(entrant.spec) for entrant in pair if entrant.kind == TEXT]:
            return max(Settings.of(spec).parallel for spec in texts)  # a lost call costs money
        has_program = any(entrant.kind == EXEC for entrant in pair)
        size = _PROGRAM_DECKS if has_program else min(map(self._decks_at_once, pair))
        enlarged = size == _PYTHON_DECKS and not (self.bot_decks or self.sequential)
        size //= 4 if self.matches else 1
        size = min(size, 64) if self.sequential else size
        share = self.decks // _FEWEST_CHUNKS
        if enlarged:
            starts = len(self.seatings) * self.rules.players // 2  # of a bot, in each chunk
            parts = math.ceil(self.decks / max(min(4 * size, share), size))
            share = math.ceil(self.decks / max(parts, _CHEAP_STARTS // starts, 2))
            return max(share, size // 8)
        if not (self.judged or any(entrant.hosted for entrant in pair)):
            size, share = 4 * size, self.decks * len(self.pairings) // _FEWEST_CHUNKS
        return size if has_program else max(min(size, share), size // 8, 1)

    def _decks_at_once(self, entrant: Entrant) -> int:
        if entrant.kind == USER:
            return self.bot_decks or _PYTHON_DECKS
        return 1024 if entrant.kind in INSTANT else 256 if entrant.kind in BATCHED else 8


def round_robin(entrants: int, gauntlet: bool = False) -> tuple[Pairing, ...]:
    """Everyone against everyone; or in a gauntlet, the first against the others."""
    pairs = itertools.combinations(range(entrants), 2)
    return tuple(pair for pair in pairs if pair[0] == 0 or not gauntlet)
