"""Who plays whom, on which decks and from which seats. Nothing here depends on the workers."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from casino_env import Rules
from casino_env.specs import EXEC

from .entrants import INSTANT, NETWORKS, USER, Entrant
from .match import Seating, seatings

_FEWEST_CHUNKS = 16
_PYTHON_DECKS = 32  # fewer do not repay the start of a quick bot's processes
_CHEAP_STARTS = 16  # but so many cost little, and share out a short tournament of a slow bot
_PROGRAM_DECKS = 100  # a program is started for each seating of a chunk, and may be slow to start


class Chunk(NamedTuple):
    """Decks that one pairing plays together, from every seat: the unit of work and of saving."""

    pairing: int
    first: int
    decks: int


@dataclass(frozen=True)
class SequentialSettings:
    error_rate: float = 0.05
    elo: float = 20.0  # a difference under this counts as none


@dataclass(frozen=True)
class Plan:
    """A tournament with every default filled in. It alone fixes the results."""

    entrants: tuple[Entrant, ...]
    rules: Rules
    seed: int
    games: int  # of each pairing, over all seatings; at most this many if sequential
    matches: bool = False  # whether a game is a whole match, or one deal
    gauntlet: bool = False
    sequential: SequentialSettings | None = None
    time_limit: float = 10.0
    records: bool = False
    anchor: str | None = None  # the name of the entrant whose Elo is 0
    large_chunks: bool = False  # for Python bots; a plan that was stored without it had small ones

    @cached_property
    def pairings(self) -> list[tuple[int, int]]:
        pairs = itertools.combinations(range(len(self.entrants)), 2)
        return [pair for pair in pairs if pair[0] == 0 or not self.gauntlet]

    @cached_property
    def seatings(self) -> list[Seating]:
        return seatings(self.rules)

    @property
    def decks(self) -> int:
        return self.games // len(self.seatings)

    @property
    def unit(self) -> str:
        return "matches" if self.matches else "deals"

    def chunk_size(self, pairing: int) -> int:
        """Large enough to batch networks, small enough to share out and to replay after a kill."""
        pair = [self.entrants[number] for number in self.pairings[pairing]]
        has_program = any(entrant.kind == EXEC for entrant in pair)
        size = _PROGRAM_DECKS if has_program else min(map(_decks_at_once, pair))
        enlarged = self.large_chunks and size == _PYTHON_DECKS and not self.sequential
        size //= 4 if self.matches else 1
        size = min(size, 64) if self.sequential else size
        share = self.decks // _FEWEST_CHUNKS
        if enlarged:
            starts = len(self.seatings) * self.rules.players // 2  # of a bot, in each chunk
            parts = math.ceil(self.decks / max(min(4 * size, share), size))
            share = math.ceil(self.decks / max(parts, _CHEAP_STARTS // starts, 2))
            return max(share, size // 8)
        return size if has_program else max(min(size, share), size // 8, 1)

    def chunk(self, pairing: int, first: int) -> Chunk:
        return Chunk(pairing, first, min(self.chunk_size(pairing), self.decks - first))


def _decks_at_once(entrant: Entrant) -> int:
    if entrant.kind in INSTANT:
        return 1024
    return 256 if entrant.kind in NETWORKS else _PYTHON_DECKS if entrant.kind == USER else 8
