"""The list of recorded games: filtered, sorted, and a page at a time."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from statistics import fmean
from typing import Any, Literal, NamedTuple

from ..core.rules.layout import MAX_DEALS
from ..game import Game
from ..support.text import printable
from .lobby import Record

PAGE = 50
OTHER_PLAYS = 3  # of a deck, that a game links to directly
Result = Literal["won", "lost", "drawn", "unfinished", "forfeit"]
Order = Literal["game", "worst", "best"]


class Outcome(NamedTuple):
    """Who played a game and how it ended. Many games share one."""

    players: tuple[str, ...]  # by seat
    points: tuple[int, ...]  # by side
    forfeiter: int | None  # a seat
    unfinished: bool = False  # a match that was stopped at the limit of deals
    counted_out: int | None = None  # the side that won by `count_out`, where points do not tell


class Summary(NamedTuple):
    outcome: Outcome | None  # None if the record cannot be read
    deck: int | None = None
    cards: int = 0  # the hash of its first position

    @classmethod
    def of(cls, record: Record) -> "Summary":
        forfeiter = record.forfeit["seat"] if record.forfeit else None
        top, first = max(record.points), _counted_out(record)
        won = first is not None or (top >= record.rules.target and record.points.count(top) == 1)
        unfinished = len(record.deals) >= MAX_DEALS and not won and not record.forfeit
        outcome = Outcome(tuple(record.players), tuple(record.points), forfeiter, unfinished, first)
        return cls(outcome, record.deck, hash(record.deals[0].position))


def _counted_out(record: Record) -> int | None:
    """If several sides reached the target, only the last deal says which was counted out first."""
    rules, last = record.rules, record.deals[-1]
    reached = sum(points >= rules.target > 0 for points in record.points)
    if not (rules.count_out and record.in_match) or reached < 2 or record.forfeit:
        return None
    game = Game.from_text(last.position, rules, seed=0)
    for move in last.moves:
        game.play(move)
    return game.winner


class Standing(NamedTuple):
    """A game from one bot's side."""

    seat: int
    result: Result
    margin: float


def standing(outcome: Outcome, bot: str | None) -> Standing:
    """As a tournament counts it. Without a bot, for whoever has the first seat."""
    players, points, forfeiter, unfinished, counted_out = outcome
    bot = players[0] if bot is None else bot
    seat, sides = players.index(bot), range(len(points))
    own = {side for side in sides if bot in players[side :: len(points)]}
    if len(own) == len(points):  # it plays against itself
        own = {seat % len(points)}
    ours, theirs = ([points[s] for s in sides if (s in own) == mine] for mine in (True, False))
    lead = max(ours) - max(theirs)
    if counted_out is not None:
        lead = 1 if counted_out in own else -1
    if forfeiter is not None:
        lead = -1 if forfeiter % len(points) in own else 1
    result: Result = "won" if lead > 0 else "lost" if lead < 0 else "drawn"
    return Standing(seat, "unfinished" if unfinished else result, fmean(ours) - fmean(theirs))


def _with_decks_apart(summaries: Sequence[Summary]) -> list[Summary]:
    """Tournaments that were joined in one file each count from 0. Later decks get new numbers."""
    decks = dict.fromkeys((deck, cards) for _, deck, cards in summaries if deck is not None)
    first = dict(reversed(decks))  # by number, the cards that had it first
    clashes = (deck for deck in decks if first[deck[0]] != deck[1])
    new: dict[object, int] = dict(zip(clashes, count(max(first, default=0) + 1)))
    return [one._replace(deck=new[one[1:]]) if one[1:] in new else one for one in summaries]


class GameList:
    """Games are numbered from 1. A bot is named as it is shown, with odd characters spelled out."""

    def __init__(self, summaries: Sequence[Summary]) -> None:
        self._summaries = _with_decks_apart(summaries)
        self._outcomes = {summary.outcome for summary in summaries if summary.outcome}
        names = {name for outcome in self._outcomes for name in outcome.players}
        self.bots = {printable(name): name for name in sorted(names)}

    def page(self, number: int = 1, **filters: Any) -> dict[str, Any]:
        """One page of the games that `fitting` gives, or the last if there are fewer."""
        games = self.fitting(**filters)
        pages = max(-(-len(games) // PAGE), 1)
        number = min(number, pages)
        shown = games[(number - 1) * PAGE : number * PAGE]
        rows = [self._row(game) | (found._asdict() if found else {}) for game, found in shown]
        return {"games": rows, "count": len(games), "page": number, "pages": pages}

    def fitting(
        self,
        *,
        bot: str | None = None,
        opponent: str | None = None,
        result: Result | None = None,
        deck: int | None = None,
        order: Order = "game",
    ) -> list[tuple[int, Standing | None]]:
        bot, opponent = (name and self.bots.get(name, name) for name in (bot, opponent))
        wanted = Counter(name for name in (bot, opponent) if name)
        standings: dict[Outcome | None, Standing | None] = {}
        for outcome in self._outcomes:
            if wanted <= Counter(outcome.players):
                found = standing(outcome, bot)
                forfeit = result == "forfeit" and outcome.forfeiter is not None
                if forfeit or result in (None, found.result):
                    standings[outcome] = found
        if not wanted and not result and order == "game":
            standings[None] = None
        games = [
            (game, standings[summary.outcome])
            for game, summary in enumerate(self._summaries, 1)
            if summary.outcome in standings and deck in (None, summary.deck)
        ]
        if order != "game":
            games.sort(key=lambda game: game[1].margin if game[1] else 0, reverse=order == "best")
        return games

    def summary(self, game: int) -> Summary:
        return self._summaries[game - 1]

    def other_plays(self, game: int) -> dict[str, Any]:
        """The other games with this one's deck: their number, and a few, the same bots' first."""
        outcome, deck, _ = self.summary(game)
        if outcome is None or deck is None:
            return {"count": 0, "games": []}
        shared = {
            other: len({*outcome.players} & {*summary.outcome.players})
            for other, summary in enumerate(self._summaries, 1)
            if summary.deck == deck and other != game and summary.outcome
        }
        nearest = sorted(shared, key=lambda other: -shared[other])[:OTHER_PLAYS]
        return {"count": len(shared), "games": [self._row(other) for other in nearest]}

    def _row(self, game: int) -> dict[str, Any]:
        outcome, deck, _ = self.summary(game)
        if outcome is None:
            return {"game": game, "damaged": True}
        players = [printable(name) for name in outcome.players]
        return outcome._asdict() | {"game": game, "deck": deck, "players": players}
