"""Asks a user's bot for moves across a process boundary, and survives whatever it does."""

import math
import pickle
import queue
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from casino_env import CasinoError, Rules, Views
from casino_env.core.rules.layout import MOVE
from casino_env.core.states import Records
from casino_env.specs import parse_spec
from casino_env.support.process_groups import ProcessGroup
from casino_env.support.text import quoted

from ...text.exchange import Conversation
from ..identity import own_files
from . import host
from .fork_server import Fork, ForkServer
from .libraries import Libraries
from .processes import Child, Inbox

FAULT_KINDS = ("error", "illegal", "timeout", "crash")
LOADING_SECONDS = 120.0  # for importing and constructing a bot, unless its moves may take longer
_CLOSING_SECONDS = 10.0  # for its close(), likewise
_COMPILING_SECONDS = 900.0  # that the engine may take, on top of any limit
_TICK = 0.05


class Fault(NamedTuple):
    kind: str
    error: str


class Hosted:
    """An entrant with a process for each seat that it plays. None lasts beyond one play."""

    # If a language model plays: one for each view of the last act.
    talks: Sequence[Conversation] = ()

    def begin_play(self, seed: int) -> None:
        """Another seating of some decks begins. `seed` is for the bot's own randomness."""

    def take_seat(self, seat: int) -> Fault | None:
        """Start the seat's process, unless it is running."""
        raise NotImplementedError

    def act(self, seat: int, views: Views) -> tuple[Records, dict[int, Fault]]:
        """A move for each view, and the faults in place of those that the bot failed to give."""
        raise NotImplementedError

    def end_play(self) -> None:
        """End every seat's process."""
        raise NotImplementedError

    def close(self) -> None:
        self.end_play()


class HostedBot(Hosted):
    """A bot in Python."""

    def __init__(self, spec: str, rules: Rules, time_limit: float, libraries: Libraries) -> None:
        self._spec, self._rules, self._time_limit = spec, rules, time_limit
        self._libraries = libraries
        self._server = ForkServer(libraries) if sys.platform == "linux" else None
        self._seats: dict[int, _HostProcess] = {}
        self._seed, self._takes_batches, self._batches_too_slow = 0, False, False

    def begin_play(self, seed: int) -> None:
        self._seed, self._batches_too_slow = seed, False

    def take_seat(self, seat: int) -> Fault | None:
        if seat in self._seats:
            return None
        process = _HostProcess(self._server, self._time_limit)
        self._seed = (self._seed + 1) % 2**32
        reply = None if process.forked else process.load("preload", self._libraries)
        reply = reply or process.load("make", self._spec, self._rules, self._seed)
        if isinstance(reply, Fault):
            return reply
        self._seats[seat], self._takes_batches = process, reply
        return None

    def act(self, seat: int, views: Views) -> tuple[Records, dict[int, Fault]]:
        together = self._takes_batches and len(views) > 1 and not self._batches_too_slow
        if together and not self.take_seat(seat):
            self._ask(seat, views, [slice(None)])
            if not isinstance(reply := self._reply(seat), Fault):
                return np.frombuffer(bytearray(reply), MOVE), {}
            self._batches_too_slow = reply.kind == "timeout"
        return self._act_singly(seat, views)

    def end_play(self) -> None:
        while self._seats:
            self._seats.popitem()[1].close()

    def close(self) -> None:
        self.end_play()
        if self._server:
            self._server.close()

    def _act_singly(self, seat: int, views: Views) -> tuple[Records, dict[int, Fault]]:
        """One reply a view, so that each fault and each time limit belongs to one game."""
        moves, faults, asked = np.zeros(len(views), MOVE), dict[int, Fault](), None
        for row in range(len(views)):
            if fault := self.take_seat(seat):
                return moves, faults | dict.fromkeys(range(row, len(views)), fault)
            if asked is not self._seats[seat]:
                asked = self._seats[seat]
                self._ask(seat, views, [slice(i, i + 1) for i in range(row, len(views))])
            if isinstance(reply := self._reply(seat), Fault):
                faults[row] = reply
            else:
                moves[row] = np.frombuffer(reply, MOVE)[0]
        return moves, faults

    def _ask(self, seat: int, views: Views, parts: list[slice]) -> None:
        batches = [(views._states[part].tobytes(), views._logs[part].tobytes()) for part in parts]
        self._seats[seat].send("act", *batches)

    def _reply(self, seat: int) -> Any:
        reply = self._seats[seat].reply(self._time_limit)
        if self._seats[seat].ended:
            self.end_play()  # every seat takes a new seed then: stored results depend on it
        return reply


def survey(spec: str, rules: Rules, time_limit: float) -> Libraries:
    """Load a Python bot once, in a process of its own. Returns its libraries."""
    files, process = own_files(parse_spec(spec)), _HostProcess(None, time_limit)
    try:
        if isinstance(reply := process.load("survey", spec, rules, files), Fault):
            raise CasinoError(f"Cannot load {quoted(spec)}. {reply.error}")
        process.close()
    finally:
        process.kill()
    return reply


class _HostProcess:
    """A process that runs `host.serve`. All that it starts ends with it."""

    def __init__(self, server: ForkServer | None, time_limit: float) -> None:
        self._time_limit, self._compiling, self.ended = time_limit, 0, False
        self._inbox: Inbox = queue.SimpleQueue()
        self._group = ProcessGroup()
        group = self._group.number
        fork = server.fork(self._inbox, group) if server and group else None
        self.forked = fork is not None
        self._child: Fork | Child = fork or Child(
            host.__name__, self._inbox, relayed=True, process_group=group
        )

    def send(self, request: str, *calls: tuple[Any, ...]) -> None:
        self._child.send((request, *calls))

    def load(self, request: str, *arguments: Any) -> Any:
        """The reply to a request that loads something. A fault ends the process."""
        self.send(request, arguments)
        if isinstance(reply := self.reply(max(LOADING_SECONDS, self._time_limit)), Fault):
            self.kill()
        return reply

    def reply(self, limit: float) -> Any:
        """The next answer, or a `Fault`. A timeout ends the process."""
        # Counting ticks, not reading a clock: a machine that was suspended forfeits nothing.
        ticks = math.ceil(limit / _TICK)
        tick, ours = limit / ticks, _COMPILING_SECONDS
        while ticks and ours > 0:
            try:
                _, message = self._inbox.get(timeout=tick)
            except queue.Empty:
                ticks, ours = (ticks, ours - tick) if self._compiling else (ticks - 1, ours)
                continue
            if message is None:
                return Fault("crash", f"The bot's process ended with status {self.kill()}.")
            kind, answer = pickle.loads(message)
            if kind != host.COMPILING:
                return Fault(kind, answer) if kind else answer
            self._compiling += answer
        self.kill()
        return Fault("timeout", f"No answer within {limit:g} s.")

    def close(self) -> None:
        """Let the bot close, and end the process."""
        if not self.ended:
            self.send("close", ())
            self.reply(max(_CLOSING_SECONDS, self._time_limit))
            self.kill()

    def kill(self) -> int | None:
        """Returns the exit status."""
        if self.ended:
            return None
        self.ended = True
        self._group.kill(self._child.pid)
        return self._child.stop()
