"""Who plays whom, on which decks and from which seats. Nothing here depends on the workers."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from casino_env import Rules
from casino_env.specs import EXEC, parse_spec

from ..text.spec import TEXT, TIME_LIMIT, Settings
from .entrants import BATCHED, INSTANT, USER, Entrant
from .match import Seating, by_seat, seatings
from .statistics.sequential import SequentialSettings

_FEWEST_CHUNKS = 16
_PYTHON_DECKS = 32  # fewer do not repay the start of a quick bot's processes
_CHEAP_STARTS = 16  # but so many cost little, and share out a short tournament of a slow bot
_PROGRAM_DECKS = 100  # a program is started for each seating of a chunk, and may be slow to start

Pairing = tuple[int, int]  # the numbers of two teams
Team = tuple[int, ...]  # the numbers of two entrants, or of one that plays all seats of its side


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
    anchor: str | None = None  # the name of the team whose Elo is 0
    partners: tuple[Team, ...] = ()  # if none, each entrant is a team by itself

    @cached_property
    def seatings(self) -> list[Seating]:
        return seatings(self.rules, bool(self.partners))

    @cached_property
    def teams(self) -> tuple[Team, ...]:
        return self.partners or tuple((number,) for number in range(len(self.entrants)))

    @cached_property
    def team_names(self) -> list[str]:
        return [team_name(self.entrants[n].name for n in team) for team in self.teams]

    @property
    def decks(self) -> int:
        return self.games // len(self.seatings)

    @property
    def unit(self) -> str:
        return "matches" if self.matches else "deals"

    def names(self, pairing: int) -> tuple[str, str]:
        one, other = self.pairings[pairing]
        return self.team_names[one], self.team_names[other]

    def specs(self, team: int) -> list[str]:
        """Teams with the same ones are copies of each other."""
        return sorted(self.entrants[number].spec for number in self.teams[team])

    def members(self, pairing: int) -> list[int]:
        """The entrants of a pairing's first team, and then of its second."""
        return [number for team in self.pairings[pairing] for number in self.teams[team]]

    def seated(self, pairing: int, seating: int) -> list[int]:
        """The entrant in each seat. Each partner has every seat once, and follows both rivals."""
        sides = by_seat(self.seatings[seating], self.rules)
        teams = [self.teams[self.pairings[pairing][who]] for who in sides]
        return [team[(seat // 2 + seating // 2) % len(team)] for seat, team in enumerate(teams)]

    def agents(self, pairing: int) -> list[Entrant]:
        """Who may move in a pairing: for a mix, its members."""
        return [part for number in self.members(pairing) for part in self.entrants[number].parts]

    def players(self, pairings: Sequence[int]) -> list[int]:
        """The entrants who play in these pairings."""
        return sorted({number for pairing in pairings for number in self.members(pairing)})

    def has_text(self, pairing: int) -> bool:
        return any(agent.kind == TEXT for agent in self.agents(pairing))

    def only(self, pairings: Sequence[int]) -> "Plan":
        """These pairings and their entrants, both numbered anew."""
        new = {number: place for place, number in enumerate(self.players(pairings))}
        teams = sorted({team for pairing in pairings for team in self.pairings[pairing]})
        places = {team: place for place, team in enumerate(teams)}
        partners = [self.partners[team] for team in teams] if self.partners else []
        return replace(
            self,
            entrants=tuple(self.entrants[number] for number in new),
            pairings=tuple((places[a], places[b]) for a, b in (self.pairings[n] for n in pairings)),
            partners=tuple(tuple(new[number] for number in team) for team in partners),
        )

    def chunk_size(self, pairing: int) -> int:
        """Large enough to batch networks, small enough to share out and to replay after a kill.

        A user's bot starts afresh in each chunk, so its games depend on the size.
        """
        pair = self.agents(pairing)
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


def every_team(entrants: int) -> tuple[Team, ...]:
    """Each with itself and with every other. One more entrant's teams come after these."""
    return tuple((first, last) for last in range(entrants) for first in range(last + 1))


def team_name(names: Iterable[str]) -> str:
    return " + ".join(names)


def round_robin(teams: int, gauntlet: bool = False) -> tuple[Pairing, ...]:
    """Everyone against everyone; or in a gauntlet, the first against the others."""
    pairs = itertools.combinations(range(teams), 2)
    return tuple(pair for pair in pairs if pair[0] == 0 or not gauntlet)
