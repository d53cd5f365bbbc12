"""The one way to play two agents against each other: the same decks, from every seat."""

import functools
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from math import isnan
from time import perf_counter
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from casino_env import Rules
from casino_env.agent import BatchAgent
from casino_env.core.rules.episodes import forfeit_rows
from casino_env.core.rules.layout import NOBODY
from casino_env.envs.runner.batch import Batch

from .statistics.estimates import Estimate, Floats, Moments, tally_margins
from .statistics.ratings import GROUPS, likeliest

# What a deck gives the first agent, as a mean over the seatings. Its margin is the mean points of
# its sides less the mean points of the other agent's.
WIN, DRAW, MARGIN = range(3)
SCORES = 3

_FIRST_SEED = 1 << 128  # far from the seeds that people give to environments and to training
_DECKS_AT_ONCE = 2048

Seating = tuple[int, ...]  # who plays each side: 0 for the first agent, or 1
Name = TypeVar("Name", bound=Hashable)


class Margin(NamedTuple):
    """Points a deal, with half the width of its 95% interval over decks, or None for too few."""

    mean: float
    half_width: float | None
    decks: int
    deals: int

    def __str__(self) -> str:
        interval = "" if self.half_width is None else f" ± {self.half_width:.2f}"
        return f"{self.mean:+.2f}{interval}"

    def to_dict(self) -> dict[str, float | None]:
        return {"decks": self.decks, "margin": self.mean, "half_width": self.half_width}

    def lower_bound(self, tries: int) -> float:
        """The interval's lower end, widened by Bonferroni's rule for the best of several tries."""
        if self.half_width is None:
            return -np.inf
        widening = stdtrit(self.decks - 1, 1 - 0.025 / tries) / stdtrit(self.decks - 1, 0.975)
        return self.mean - self.half_width * float(widening)


class Match:
    """What the first of two agents scored. Decks come in order, so even rounding is repeatable."""

    def __init__(
        self, rules: Rules, matches: bool = False, twins: bool = False, columns: int = SCORES
    ) -> None:
        """`matches` are whole matches in place of deals. `twins` are one agent and its copy."""
        self.rules, self.matches, self.twins = rules, matches, twins
        self.plays = len(seatings(rules))
        # A match to a target is played on while it is tied, so its only draws were cut off.
        self.cut_off = matches and rules.target > 0
        self.unfinished = 0
        self.moments = Moments(columns)
        self.wins = np.zeros((2, GROUPS))  # of each agent, as `ratings.rate` takes them
        self._margins = Counter[float]()

    @property
    def decks(self) -> int:
        return self.moments.decks

    @property
    def margin(self) -> Margin:
        mean, _, high = self.estimate_margin(self.moments.column(MARGIN))
        half = None if isnan(high) else high - mean
        return Margin(mean, half, self.decks, self.decks * self.plays)

    @property
    def share_won(self) -> float:
        """Of all its games. A draw counts half, and a match that was cut off nothing."""
        return float(self.wins[0].sum()) / (self.decks * self.plays)

    def add_decks(self, by_deck: Floats) -> Floats:
        """Returns the first agent's share of each deck whose games were all finished."""
        unfinished = by_deck[:, DRAW] * self.cut_off
        scores = by_deck[:, WIN] + (by_deck[:, DRAW] - unfinished) / 2
        groups = (self.decks + np.arange(len(scores))) % GROUPS
        for agent, share in enumerate((scores, 1 - unfinished - scores)):
            self.wins[agent] += np.bincount(groups, np.rint(2 * share * self.plays) / 2, GROUPS)
        self.unfinished += round(unfinished.sum() * self.plays)
        self.moments.add(by_deck)
        self._margins += tally_margins(by_deck[:, MARGIN])
        return scores[unfinished == 0]

    def estimate_margin(self, weights: Floats) -> Estimate:
        """`weights` pick the margin from the columns, with or without its luck."""
        level = self.twins and self._margins[0] == self.decks  # which symmetry makes certain
        most = 0 if level else forfeit_margin(self.rules, self.matches)
        return self.moments.margin(weights, self._margins, most)


def play_match(
    agent: BatchAgent,
    opponent: BatchAgent,
    rules: Rules,
    decks: int,
    seed: int,
    watch: Callable[[int], object] | None = None,
    matches: bool = False,
) -> Match:
    """Play the decks of a tournament with this seed. An agent's error is raised, not forfeited.

    `watch` is told about once a second how many decks are done. `matches` are whole ones.
    """
    by_deck, first, size = np.zeros((decks, SCORES)), 0, 1 if watch else _DECKS_AT_ONCE
    episode = "match" if matches else "deal"
    while first < decks:
        part, started = by_deck[first : first + size], perf_counter()
        for seating in seatings(rules):
            with ExitStack() as seats:
                seated = [(agent, opponent)[who] for who in by_seat(seating, rules)]
                players = [seats.enter_context(fresh(one)) for one in seated]
                lineup = [*map(players.index, players)]  # one agent's seats are asked together
                table = Batch(rules, len(part), agents=players, lineup=lineup, episode=episode)
                part += play_seating(table, seating, seed, first)
        first += len(part)
        if watch:
            watch(first)
            size = min(2 * size, _DECKS_AT_ONCE) if perf_counter() - started < 0.5 else size
    match = Match(rules, matches, twins=agent is opponent)
    match.add_decks(by_deck / match.plays)
    return match


def rate_matches(matches: Mapping[tuple[Name, Name], Match], anchor: Name) -> dict[Name, float]:
    """Each player's Elo above `anchor`, as a tournament of these matches would have it."""
    names = list(dict.fromkeys(name for pair in matches for name in pair))
    pairings = [(names.index(a), names.index(b)) for a, b in matches]
    elo = likeliest(pairings, np.array([match.wins for match in matches.values()]))
    return dict(zip(names, (elo - elo[names.index(anchor)]).tolist(), strict=True))


def seatings(rules: Rules, partners: bool = False) -> list[Seating]:
    """With three or four sides each agent sits alone, in every seat, against the other's copies.

    Teams of `partners` play each side twice, since they also change seats with each other.
    """
    alone = [tuple(int(side != seat) for side in range(rules.sides)) for seat in range(rules.sides)]
    mirrored = [tuple(1 - who for who in seating) for seating in alone]
    return alone * (1 + partners) if rules.sides == 2 else alone + mirrored


def by_seat(seating: Seating, rules: Rules) -> list[int]:
    return [seating[seat % rules.sides] for seat in range(rules.players)]


def fresh(agent: BatchAgent) -> AbstractContextManager[BatchAgent]:
    """For one seat: with no memory, so that it knows no other's cards. Only a copy is closed."""
    copy = agent.fresh()
    return nullcontext(agent) if copy is agent else closing(copy)


def play_seating(table: Batch, seating: Seating, seed: int, first: int) -> Floats:
    """Play a table's games on the decks from `first` on. Returns their scores, (games, SCORES)."""
    table.reset(_FIRST_SEED + (seed << 64) + first)
    points, ours = points_by_side(table, seating), np.equal(seating, 0)
    outcome = table.episodes["outcome"][:, : len(seating)]
    result = np.sign(outcome[:, ours].max(1) - outcome[:, ~ours].max(1))
    rows, losers = _forfeits(table, seating)
    result[rows] = 2 * losers - 1
    margin = points[:, ours].mean(1) - points[:, ~ours].mean(1)
    return np.column_stack([result > 0, result == 0, margin])


def points_by_side(table: Batch, seating: Seating) -> NDArray[np.int32]:
    """Of finished games, (games, sides). A forfeit must not pay through the agent's copies."""
    points = table.episodes["points"][:, : len(seating)].copy()
    rows, losers = _forfeits(table, seating)
    points[rows] -= table.games["points"][rows, : len(seating)] * np.equal(seating, losers[:, None])
    return points


@functools.cache
def forfeit_margin(rules: Rules, matches: bool = False) -> int:
    """What a forfeit at the first move costs, which no deal that is played out exceeds."""
    table = Batch(rules, 1, episode="match" if matches else "deal")
    table.reset(0)
    forfeit_rows(table.games, table.episodes, table.all_rows)
    return int(table.episodes["points"].max())


def _forfeits(table: Batch, seating: Seating) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The games that were forfeited, and by which agent."""
    rows = np.flatnonzero(table.episodes["forfeiter"] != NOBODY)
    return rows, np.take(seating, table.episodes["forfeiter"][rows] % len(seating))
