"""Asks a user's bot for moves across a process boundary, and survives whatever it does."""

import pickle
import queue
from typing import Any, NamedTuple

import numpy as np

from casino_env import Rules, Views
from casino_env.core.rules.layout import MOVE
from casino_env.core.states import Records

from .processes import Child, Inbox

FAULT_KINDS = ("error", "illegal", "timeout", "crash")
LOADING_SECONDS = 120.0  # for importing and constructing a bot, unless its moves may take longer
_STARTING_SECONDS = 900.0  # for our own start, which may compile the engine
_TICK = 0.05


class Fault(NamedTuple):
    kind: str
    error: str


class HostedBot:
    """One entrant's process, with an object of the bot for each seat that it plays."""

    def __init__(self, spec: str, rules: Rules, time_limit: float, *, leader: bool = False) -> None:
        self.spec, self.rules, self.time_limit, self._leader = spec, rules, time_limit, leader
        self.source: str | None = None  # the file that defines the bot
        self._child: Child | None = None
        self._inbox: Inbox = queue.SimpleQueue()
        self._seed, self._seated = 0, set[int]()
        self._takes_batches = self._batches_too_slow = False

    def new_play(self, seed: int) -> None:
        """Forget everything: each seat gets a new object, from newly imported code."""
        self._seed, self._seated, self._batches_too_slow = seed, set(), False

    def take_seat(self, seat: int) -> Fault | None:
        if seat in self._seated:
            return None
        if self._child is None:
            self._inbox = queue.SimpleQueue()
            self._child = Child(
                "casino_agents.arena.hosting.host", self._inbox, leader=self._leader
            )
            if isinstance(reply := self._reply(_STARTING_SECONDS), Fault):
                return reply
        self._seed = (self._seed + 1) % 2**32
        self._child.send(("make", seat, self.spec, self.rules, self._seed))
        if isinstance(reply := self._reply(max(LOADING_SECONDS, self.time_limit)), Fault):
            return reply
        self._takes_batches, self.source = reply
        self._seated.add(seat)
        return None

    def act(self, seat: int, views: Views) -> tuple[Records, dict[int, Fault]]:
        """A move for each view, and the faults in place of those that the bot failed to give."""
        together = self._takes_batches and len(views) > 1 and not self._batches_too_slow
        if together and not self.take_seat(seat):
            self._ask(seat, views, [slice(None)])
            reply = self._reply(self.time_limit)
            if not isinstance(reply, Fault):
                return np.frombuffer(bytearray(reply), MOVE), {}
            self._batches_too_slow = reply.kind == "timeout"
        return self._act_singly(seat, views)

    def close(self) -> int | None:
        child, self._child, self._seated = self._child, None, set()
        return child.stop() if child else None

    def _act_singly(self, seat: int, views: Views) -> tuple[Records, dict[int, Fault]]:
        """One reply a view, so that each fault and each time limit belongs to one game."""
        moves, faults, asked = np.zeros(len(views), MOVE), dict[int, Fault](), None
        for row in range(len(views)):
            if fault := self.take_seat(seat):
                return moves, faults | dict.fromkeys(range(row, len(views)), fault)
            if asked is not self._child:
                asked = self._child
                self._ask(seat, views, [slice(i, i + 1) for i in range(row, len(views))])
            if isinstance(reply := self._reply(self.time_limit), Fault):
                faults[row] = reply
            else:
                moves[row] = np.frombuffer(reply, MOVE)[0]
        return moves, faults

    def _ask(self, seat: int, views: Views, parts: list[slice]) -> None:
        assert self._child
        batches = [(views._states[part].tobytes(), views._logs[part].tobytes()) for part in parts]
        self._child.send(("act", seat, *batches))

    def _reply(self, limit: float) -> Any:
        # Counting ticks, not reading a clock: a machine that was suspended forfeits nothing.
        for tick in range(int(np.ceil(limit / _TICK))):
            try:
                _, message = self._inbox.get(timeout=max(min(_TICK, limit - tick * _TICK), 0))
            except queue.Empty:
                continue
            if message is None:
                return Fault("crash", f"The bot's process ended with status {self.close()}.")
            kind, answer = pickle.loads(message)
            return Fault(kind, answer) if kind else answer
        assert self._child
        self._child.kill()
        self.close()
        return Fault("timeout", f"No answer within {limit:g} s.")
