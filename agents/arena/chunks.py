"""Plays a chunk of decks from every seat. The outcome depends on the plan and the chunk alone."""

import hashlib
import warnings
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casino_env import CasinoWarning, Rules
from casino_env.core.rules.episodes import forfeit_rows
from casino_env.core.rules.scoring import CATEGORIES
from casino_env.move import from_record
from casino_env.notation.position import write_position
from casino_env.specs import load

from ..random_agent import RandomAgent
from ..search.endgame import Solver
from ..support.cores import one_torch_thread
from ..workers.hosting.hosted import Hosted
from . import endgames, luck
from .plan import Chunk, Plan, seatings
from .playouts import TERMS
from .records import DealRecord, GameRecord
from .referee import Player, Referee

# The columns of `Outcome.by_deck`; every column from LUCK on has an expected value of zero.
WIN, DRAW, MARGIN, LUCK = range(4)
COLUMNS = LUCK + TERMS
# The columns of `Outcome.by_bot`; from POINTS on, those of CATEGORIES.
SECONDS, MOVES, DEALS, THROWN_AWAY, JUDGED_MOVES, JUDGED_DEALS, POINTS = range(7)


@dataclass
class Outcome:
    chunk: Chunk
    by_deck: NDArray[np.float64]  # (decks, COLUMNS): the first bot's means over the seatings
    by_bot: NDArray[np.float64]  # (2, POINTS + categories): sums over the sides that each played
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
        plan, pair = self.plan, self.plan.pairings[chunk.pairing]
        self._keep_only(pair)
        bots = [self._bot(number) for number in pair]
        by_deck, by_bot = np.zeros((chunk.decks, COLUMNS)), np.zeros((2, POINTS + len(CATEGORIES)))
        outcome, records = Outcome(chunk, by_deck, by_bot), []
        for number, seating in enumerate(plan.seatings):
            who = [seating[seat % plan.rules.sides] for seat in range(plan.rules.players)]
            referee = self._play_seating(chunk, number, bots, who)
            points = self._score(referee, np.array(seating), outcome)
            self._add_luck(referee, seating, outcome)
            self._add_totals(referee, who, outcome)
            if plan.rules.players == 2 and chunk.first < endgames.DECKS:
                self._add_endgames(referee, who, outcome)
            if plan.records:
                names = tuple(plan.entrants[pair[i]].name for i in who)
                records.append(list(_records(referee, names, points, chunk.first)))
        by_deck /= len(plan.seatings)
        lines = (record.to_line() for plays in zip(*records, strict=True) for record in plays)
        outcome.records = zlib.compress("".join(lines).encode(), 1)
        return outcome

    def _play_seating(
        self, chunk: Chunk, seating: int, bots: list[Player], who: list[int]
    ) -> Referee:
        seated = [bots[i] for i in who]
        players = [bot if isinstance(bot, Hosted) else bot.fresh() for bot in seated]
        referee = Referee(self.plan.rules, chunk.decks, players, self.plan.matches)
        with one_torch_thread(), ExitStack() as play:
            for number, bot in enumerate(bots):
                if isinstance(bot, Hosted):
                    bot.begin_play(self._bot_seed(chunk, seating, number))
                    play.callback(bot.end_play)
            referee.reset(self.plan.game_seed(chunk.first))
        return referee

    def _bot(self, number: int) -> Player:
        entrant, rules = self.plan.entrants[number], self.plan.rules
        if entrant.hosted:
            entrant.check_unchanged()  # each time, because its file is read again for each play
            if number not in self._bots:
                self._bots[number] = entrant.host(rules, self.plan.time_limit)
        elif number not in self._bots:
            with warnings.catch_warnings(action="ignore", category=CasinoWarning):  # said on entry
                self._bots[number] = load(entrant.spec, rules)
            entrant.check_unchanged()
        return self._bots[number]

    def _keep_only(self, numbers: tuple[int, ...]) -> None:
        for number in self._bots.keys() - set(numbers):
            self._bots.pop(number).close()

    def _bot_seed(self, chunk: Chunk, seating: int, bot: int) -> int:
        key = f"bot {self.plan.seed} {chunk.first} {seating} {bot}".encode()
        return int.from_bytes(hashlib.blake2b(key, digest_size=4).digest())

    def _score(self, referee: Referee, seating: NDArray[np.int64], outcome: Outcome) -> Any:
        """Add wins, draws and margins, and return the points by side."""
        sides, first = len(seating), seating == 0
        points = referee.episodes["points"][:, :sides].copy()
        result = np.sign(points[:, first].max(1) - points[:, ~first].max(1))
        result[referee.episodes["truncated"] != 0] = 0
        for row, forfeit in referee.forfeits.items():
            loser = seating[forfeit.seat % sides]
            result[row] = 1 if loser else -1
            # A forfeit must not pay through the bot's copies either.
            points[row, seating == loser] -= referee.games["points"][row, :sides][seating == loser]
        outcome.by_deck[:, WIN] += result > 0
        outcome.by_deck[:, DRAW] += result == 0
        outcome.by_deck[:, MARGIN] += points[:, first].mean(1) - points[:, ~first].mean(1)
        return points

    def _add_luck(self, referee: Referee, seating: tuple[int, ...], outcome: Outcome) -> None:
        kinds = [self.plan.entrants[i].kind for i in self.plan.pairings[outcome.chunk.pairing]]
        for deals in referee.deals:
            terms = luck.measure(deals, seating, kinds, self.plan.games)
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

    def _add_totals(self, referee: Referee, who: list[int], outcome: Outcome) -> None:
        finished = sum(len(deals.rows) for deals in referee.deals) - len(referee.forfeits)
        for seat, bot in enumerate(who):
            totals = outcome.by_bot[bot]
            totals[SECONDS] += referee.seconds[seat]
            totals[MOVES] += referee.moves[seat]
            if seat < self.plan.rules.sides:
                totals[DEALS] += finished
                totals[POINTS:] += referee.episodes["sheet"][:, seat].sum(0)
        names = [self.plan.entrants[i].name for i in self.plan.pairings[outcome.chunk.pairing]]
        for row, forfeit in sorted(referee.forfeits.items()):
            bot = who[forfeit.seat]
            where = {"bot": names[bot], "opponent": names[1 - bot]}
            outcome.forfeits.append(where | {"deck": outcome.chunk.first + row} | forfeit._asdict())


def compile_kernels(rules: Rules) -> None:
    """Play one deal, so that each worker finds the kernels cached and does not compile them too."""
    referee = Referee(rules, 1, [RandomAgent()] * rules.players, matches=False)
    referee.reset(0)
    luck.measure(referee.deals[0], seatings(rules)[0], ["random", "random"], 1)
    forfeit_rows(referee.games, referee.episodes, referee.all_rows)


def _records(
    referee: Referee, names: tuple[str, ...], points: Any, first: int
) -> Iterator[GameRecord]:
    games: list[list[DealRecord]] = [[] for _ in range(referee.count)]
    for deals in referee.deals:
        for row, start, log, length in zip(*deals, strict=True):
            moves = tuple(str(from_record(move)) for move in log[:length])
            games[row].append(DealRecord(write_position(start, referee.rules), moves))
    for row, played in enumerate(games):
        fault = referee.forfeits.get(row)
        forfeit = {"seat": fault.seat, "kind": fault.kind, "error": fault.error} if fault else None
        scored = tuple(points[row].tolist())
        yield GameRecord(referee.rules, names, tuple(played), scored, forfeit, first + row)
