"""Plays one seating of some decks, with a clock on every bot and forfeits for faults."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from casino_env import Rules
from casino_env.agent import BatchAgent
from casino_env.core.rules.episodes import forfeit_rows, take_moves
from casino_env.core.rules.limits import Fault as MoveFault
from casino_env.core.rules.one_game import check
from casino_env.core.states import Records, as_bytes, copy_rows
from casino_env.envs.runner.batch import Batch, Rows
from casino_env.notation.position import write_position

from ..text.exchange import COUNTS, Conversation, Exchange
from ..workers.hosting.hosted import Fault, Hosted

Player = BatchAgent | Hosted


class Deals(NamedTuple):
    """Deals that have ended, by their last move or by a forfeit."""

    rows: Rows  # (D,), the game that each belongs to
    starts: Records  # STATE (D,)
    logs: Records  # MOVE (D, 52)
    lengths: NDArray[np.int64]  # (D,), how many moves were played


class Forfeit(NamedTuple):
    seat: int
    kind: str
    error: str
    position: str


class Referee(Batch):
    """Games with one player for each seat. `reset(seed)` plays them all to the end."""

    def __init__(self, rules: Rules, count: int, players: Sequence[Player], matches: bool) -> None:
        super().__init__(
            rules,
            count,
            agents=players,  # type: ignore[arg-type]  # `ask_agent` is all that uses them
            lineup=range(rules.players),
            episode="match" if matches else "deal",
        )
        self.players = players
        self.seconds, self.moves = np.zeros(rules.players), np.zeros(rules.players, np.int64)
        self.forfeits: dict[int, Forfeit] = {}
        self.deals: list[Deals] = []
        self.deal_length = rules.deck - rules.table_size
        self.calls = np.zeros((rules.players, len(COUNTS)))  # of text bots, by seat
        self.exchanges = defaultdict[tuple[int, int], list[Exchange]](list)  # by game and deal
        self._starts = np.zeros_like(self.games)

    def ask_agent(self, number: int, rows: Rows) -> None:
        seat, player, played = number, self.players[number], self.games["moves"][rows]
        if len(opening := rows[played == 0]):
            as_bytes(self._starts)[opening] = as_bytes(self.games)[opening]
        views = self.views(rows)
        if isinstance(player, Hosted):
            fault = player.take_seat(seat)
            started = time.perf_counter()
            if fault:
                moves, faults = self.logs[rows, 0], dict.fromkeys(range(len(rows)), fault)
            else:
                moves, faults = player.act(seat, views)
                if player.talks:
                    self._keep_talks(seat, rows, player.talks)
            if not faults:  # waiting for a hang and restarting are not thinking
                self._clock(seat, started, len(rows))
            self._play_or_forfeit(seat, rows, moves, faults)
        else:
            started = time.perf_counter()
            moves = player.act(views)
            self._clock(seat, started, len(rows))
            self.play_moves(rows, moves)
        ending = played == self.deal_length - 1
        if self.forfeits:
            ending &= ~np.isin(rows, list(self.forfeits))
        self._keep_deals(rows[ending], self.deal_length)

    def _clock(self, seat: int, started: float, moves: int) -> None:
        self.seconds[seat] += time.perf_counter() - started
        self.moves[seat] += moves

    def _keep_talks(self, seat: int, rows: Rows, talks: Sequence[Conversation]) -> None:
        for row, talk in zip(rows.tolist(), talks, strict=True):
            self.calls[seat] += [talk.counts[name] for name in COUNTS]
            self.exchanges[row, int(self.games["deal"][row])] += talk.exchanges

    def _play_or_forfeit(
        self, seat: int, rows: Rows, moves: Records, faults: dict[int, Fault]
    ) -> None:
        played = 0 if faults else take_moves(self.games, self.logs, self.episodes, rows, moves)
        for i, row in enumerate(rows[played:].tolist(), played):
            one, move, fault = rows[i : i + 1], moves[i : i + 1], faults.get(i)
            if not fault and not take_moves(self.games, self.logs, self.episodes, one, move):
                rule = MoveFault(check(self.games[row:], move)).name
                fault = Fault("illegal", f"The move is illegal ({rule}).")
            if fault:
                position = write_position(self.games[row], self.rules)
                self.forfeits[row] = Forfeit(seat, *fault, position)
                self._keep_deals(one, self.games["moves"][row])
                forfeit_rows(self.games, self.episodes, one)

    def _keep_deals(self, rows: Rows, length: int) -> None:
        # In a match the next deal is out by now, but no move of it has overwritten the log.
        if len(rows):
            starts, logs = copy_rows(self._starts, rows), copy_rows(self.logs, rows)
            lengths = np.full(len(rows), length, np.int64)
            self.deals.append(Deals(rows.copy(), starts, logs, lengths))
