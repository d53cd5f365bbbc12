"""Plays a chunk of decks from every seat. The outcome depends on the plan and the chunk alone."""

import hashlib
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casino_env import CasinoWarning, Rules
from casino_env.core.rules.scoring import CATEGORIES
from casino_env.move import from_record
from casino_env.notation.position import write_position
from casino_env.support.torch_threads import one_torch_thread

from ..random_agent import RandomAgent
from ..search.endgame import Solver
from ..text.exchange import COUNTS
from ..workers.hosting.hosted import Hosted
from . import endgames
from .entrants import BATCHED, INSTANT
from .luck import add_luck
from .match import (
    SCORES,
    Seating,
    by_seat,
    forfeit_margin,
    fresh,
    play_seating,
    points_by_side,
    seatings,
)
from .plan import Chunk, Plan
from .playouts import CHANCE, GREEDY, SKILLED, TERMS
from .records import DealRecord, GameRecord
from .referee import Deals, Player, Referee

# The columns of `Outcome.by_deck` are a match's scores, and then luck, whose mean is zero.
LUCK = SCORES
COLUMNS = LUCK + TERMS
# The columns of `Outcome.by_bot`; from POINTS on those of CATEGORIES, and from CALLS on COUNTS.
SECONDS, MOVES, DEALS, THROWN_AWAY, JUDGED_MOVES, JUDGED_DEALS, POINTS = range(7)
CALLS = POINTS + len(CATEGORIES)
BOT_COLUMNS = CALLS + len(COUNTS)
_STYLES = {"random": CHANCE, "greedy": GREEDY}


@dataclass
class Outcome:
    chunk: Chunk
    by_deck: NDArray[np.float64]  # (decks, COLUMNS): the first bot's means over the seatings
    by_bot: NDArray[np.float64]  # (2, BOT_COLUMNS): sums over the sides that each played
    forfeits: list[dict[str, Any]] = field(default_factory=list)
    records: bytes = b""  # JSON Lines, compressed


class ChunkPlayer:
    """Holds the bots of the pairing that it last played. Use it in a `with` block."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._bots: dict[int, Player] = {}

    def __enter__(self) -> "ChunkPlayer":
        return self

    def __exit__(self, *_: object) -> None:
        self._keep_only(())

    def play(self, chunk: Chunk) -> Outcome:
        plan, members = self.plan, self.plan.members(chunk.pairing)
        self._keep_only(members)
        bots = [self._bot(number) for number in members]
        by_deck, by_bot = np.zeros((chunk.decks, COLUMNS)), np.zeros((2, BOT_COLUMNS))
        outcome, records = Outcome(chunk, by_deck, by_bot), []
        for number, seating in enumerate(plan.seatings):
            who, seated = by_seat(seating, plan.rules), plan.seated(chunk.pairing, number)
            names = tuple(plan.entrants[entrant].name for entrant in seated)
            with self._table(chunk, number, bots, seated) as referee:
                by_deck[:, :SCORES] += play_seating(referee, seating, plan.seed, chunk.first)
            if plan.judged:
                self._add_luck(referee, seating, outcome)
            self._add_totals(referee, who, names, outcome)
            if plan.judged and plan.rules.players == 2 and chunk.first < endgames.DECKS:
                self._add_endgames(referee, who, outcome)
            if plan.records:
                records.append(list(_records(referee, names, seating, chunk.first)))
        by_deck /= len(plan.seatings)
        lines = (record.to_line() for plays in zip(*records, strict=True) for record in plays)
        outcome.records = zlib.compress("".join(lines).encode(), 1)
        return outcome

    @contextmanager
    def _table(
        self, chunk: Chunk, seating: int, bots: list[Player], seated: list[int]
    ) -> Iterator[Referee]:
        with one_torch_thread(), ExitStack() as play:
            for number, bot in enumerate(bots):
                if isinstance(bot, Hosted):
                    bot.begin_play(self._bot_seed(chunk, seating, number))
                    play.callback(bot.end_play)
            players = [
                bot if isinstance(bot := self._bots[i], Hosted) else play.enter_context(fresh(bot))
                for i in seated
            ]
            yield Referee(self.plan.rules, chunk.decks, players, self.plan.matches)

    def _bot(self, number: int) -> Player:
        plan, entrant, is_new = self.plan, self.plan.entrants[number], number not in self._bots
        if is_new:
            salt = zlib.crc32(ascii(entrant.name).encode()) if plan.partners else 0
            with warnings.catch_warnings(action="ignore", category=CasinoWarning):  # said on entry
                player = entrant.player(plan.rules, plan.time_limit, plan.reply_limit, salt)
            self._bots[number] = player
        if is_new or entrant.hosted:  # whose file is read again for each play
            entrant.check_unchanged()
        return self._bots[number]

    def _keep_only(self, numbers: Iterable[int]) -> None:
        for number in self._bots.keys() - set(numbers):
            self._bots.pop(number).close()

    def _bot_seed(self, chunk: Chunk, seating: int, bot: int) -> int:
        key = f"bot {self.plan.seed} {chunk.first} {seating} {bot}".encode()
        return int.from_bytes(hashlib.blake2b(key, digest_size=4).digest())

    def _add_luck(self, referee: Referee, seating: Seating, outcome: Outcome) -> None:
        plan = self.plan
        teams = [plan.teams[team] for team in plan.pairings[outcome.chunk.pairing]]
        kinds = [{part.kind for n in team for part in plan.entrants[n].parts} for team in teams]
        for deals in referee.deals:
            terms = _luck(deals, seating, kinds, plan.games)
            outcome.by_deck[deals.rows, LUCK:] += terms

    def _add_endgames(self, referee: Referee, who: list[int], outcome: Outcome) -> None:
        solver = Solver(endgames.NODES)
        for deals in referee.deals:
            judged = deals.rows < endgames.DECKS - outcome.chunk.first
            for i in np.flatnonzero(judged & (deals.lengths == referee.deal_length)):
                log = deals.logs[i, : referee.deal_length]
                found = endgames.thrown_away(solver, deals.starts[i : i + 1], log)
                outcome.by_bot[who, THROWN_AWAY:JUDGED_DEALS] += found
                outcome.by_bot[who, JUDGED_DEALS] += 1

    def _add_totals(
        self, referee: Referee, who: list[int], players: tuple[str, ...], outcome: Outcome
    ) -> None:
        finished = sum(len(deals.rows) for deals in referee.deals) - len(referee.forfeits)
        for seat, bot in enumerate(who):
            totals = outcome.by_bot[bot]
            totals[SECONDS] += referee.seconds[seat]
            totals[MOVES] += referee.moves[seat]
            totals[CALLS:] += referee.calls[seat]
            if seat < self.plan.rules.sides:
                totals[DEALS] += finished
                totals[POINTS:CALLS] += referee.episodes["sheet"][:, seat].sum(0)
        names = self.plan.names(outcome.chunk.pairing)
        for row, forfeit in sorted(referee.forfeits.items()):
            bot = who[forfeit.seat]
            where = {"bot": names[bot], "opponent": names[1 - bot]}
            where |= {"player": players[forfeit.seat]} if self.plan.partners else {}
            outcome.forfeits.append(where | {"deck": outcome.chunk.first + row} | forfeit._asdict())


def compile_kernels(rules: Rules) -> None:
    """Play one deal, so that each worker finds the kernels cached and does not compile them too."""
    referee = Referee(rules, 1, [RandomAgent()] * rules.players, matches=False)
    referee.reset(0)
    _luck(referee.deals[0], seatings(rules)[0], [{"random"}, {"random"}], 1)
    forfeit_margin(rules)


def _luck(deals: Deals, seating: Seating, kinds: list[set[str]], games: int) -> NDArray[np.float64]:
    """The first team's luck in each of `deals`, shape (D, TERMS). `kinds` are each team's."""
    own = [_STYLES.get(min(team), SKILLED) if len(team) == 1 else SKILLED for team in kinds]
    styles, effort = np.take(own, seating).astype(np.int64), _effort(kinds[0] | kinds[1], games)
    shares = np.array([(1 - 2 * who) / seating.count(who) for who in seating])
    terms = np.zeros((len(deals.rows), TERMS))
    add_luck(deals.starts, deals.logs, deals.lengths, styles, shares, *effort, terms)
    return terms


def _effort(kinds: set[str], games: int) -> tuple[int, int]:
    """Other deals and play-outs for each V: the more a game costs, the more its luck is worth."""
    if all(kind in INSTANT for kind in kinds):
        # Between these a play-out's noise cancels from one move to the next, so one will do.
        return min(max(200_000 // games, 2), 32), 1
    return (32, 16) if all(kind in INSTANT + BATCHED for kind in kinds) else (96, 48)


def _records(
    referee: Referee, names: tuple[str, ...], seating: Seating, first: int
) -> Iterator[GameRecord]:
    games: list[list[DealRecord]] = [[] for _ in range(referee.count)]
    for deals in referee.deals:
        for row, start, log, length in zip(*deals, strict=True):
            moves = tuple(str(from_record(move)) for move in log[:length])
            exchanges = tuple(referee.exchanges.get((int(row), int(start["deal"])), ()))
            games[row].append(DealRecord(write_position(start, referee.rules), moves, exchanges))
    points = points_by_side(referee, seating)
    in_match = referee.rules.target > 0 and bool(referee.episodes["whole_match"][0])
    for row, played in enumerate(games):
        fault = referee.forfeits.get(row)
        forfeit = {"seat": fault.seat, "kind": fault.kind, "error": fault.error} if fault else None
        scored = tuple(points[row].tolist())
        yield GameRecord(
            referee.rules, names, tuple(played), scored, forfeit, first + row, in_match
        )
