"""Shares chunks out among a Ray cluster's CPUs, and plays again those of a worker that died."""

import itertools
import pickle
import re
import tempfile
import warnings
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from casino_env import CasinoError, CasinoWarning
from casino_env.support.text import quoted

from ...arena.chunks import Outcome
from ...arena.plan import Chunk, Plan
from .. import process_pool
from . import relay, worker
from .actor import installation
from .connection import QUEUEING_SECONDS, ClusterError, Connection, check_node
from .shipping import pack

MAX_WORKERS = 1024
_SOMETHING_MISSING = re.compile(
    "^(ModuleNotFoundError|ImportError|FileNotFoundError|There is no ).*"
    "|No such file|No module named|Cannot find module"  # in a program's log
)


def play_chunks(
    plan: Plan,
    chunks: Iterator[Chunk],
    workers: int | None,
    address: str,
    warn: Callable[[str], None] = partial(warnings.warn, category=CasinoWarning),  # noqa: B008
) -> Generator[Outcome, None, None]:
    """Outcomes as they come in, from at most `workers` of the cluster's CPUs."""
    if (first := next(chunks, None)) is None:
        return
    with tempfile.TemporaryDirectory(prefix="casino-ray-") as scratch:
        archive = Path(scratch) / "files.zip"
        try:
            shipment = pickle.dumps(pack(plan, archive))
        except CasinoError as error:
            raise ClusterError(str(error)) from None
        with closing(Connection(address, archive, worker.__name__)) as connection:
            pool = _Workers(plan, shipment, connection, itertools.chain([first], chunks), warn)
            yield from pool.play(workers or MAX_WORKERS)


class _Workers:
    """Workers in numbered slots. Each is checked, then loads the bots, and only then gets chunks.

    So no chunk waits for an actor that Ray has not placed. A slot has one question open at a time,
    and a chunk is in one place at a time, so none is reported twice.
    """

    def __init__(
        self,
        plan: Plan,
        shipment: bytes,
        connection: Connection,
        chunks: Iterator[Chunk],
        warn: Callable[[str], None],
    ) -> None:
        self._plan, self._shipment, self._connection = plan, shipment, connection
        self._chunks, self._say = chunks, warn
        self._ours = installation()
        self._slots = 0
        self._hosts: dict[int, str] = {}
        self._waiting: deque[Chunk] = deque()
        self._working: dict[int, Chunk] = {}
        self._deaths = Counter[Chunk | int]()  # by chunk, or by slot while it starts
        self._said: set[str] = set()
        self._bots_own_errors: set[tuple[str, str]] = set()

    def play(self, most: int) -> Iterator[Outcome]:
        queued = 0
        while True:
            slot, answer = self._connection.receive()
            if slot == relay.CPUS:
                self._hire(min(answer, most))
                queued = 0 if self._hosts else queued + 1
                if queued > QUEUEING_SECONDS:
                    self._warn(f"Waiting for a free CPU in {self._connection.name}.")
            elif answer is None:
                self._replace(slot)
            elif isinstance(answer := pickle.loads(answer), dict):
                check_node(answer, self._ours, self._warn)
                self._hosts[slot] = answer["host"]
                self._connection.send(slot, self._shipment)
            else:
                self._check_answer(answer, f"On the Ray node {quoted(self._hosts[slot])}")
                if self._working.pop(slot, None):
                    yield answer
                self._assign(slot)
            if not self._working and not self._waiting:
                if (chunk := self._next_chunk()) is None:
                    return
                self._waiting.append(chunk)

    def _next_chunk(self) -> Chunk | None:
        return self._waiting.popleft() if self._waiting else next(self._chunks, None)

    def _hire(self, count: int) -> None:
        """Fill up to `count` slots, if there are chunks for them: nodes may join at any time."""
        if count == 0:
            raise ClusterError(
                f"There are no CPUs in {self._connection.name}. Add a node with `ray start`."
            )
        for chunk in itertools.islice(self._chunks, max(count - self._slots, 0)):
            self._waiting.append(chunk)
            self._connection.send(self._slots, relay.HIRE)
            self._slots += 1

    def _replace(self, slot: int) -> None:
        chunk, host = self._working.pop(slot, None), self._hosts.pop(slot, None)
        self._deaths[chunk or slot] += 1
        if self._deaths[chunk or slot] == process_pool.ATTEMPTS:
            raise ClusterError(
                f"A Ray worker died {process_pool.ATTEMPTS} times "
                f"{'on the same decks' if chunk else 'while starting'}"
                f"{f', last on the node {quoted(host)}' if host else ''}. See Ray's logs; if "
                "memory ran out, use fewer --workers."
            )
        if chunk:
            self._waiting.appendleft(chunk)
        self._connection.send(slot, relay.DISMISS)
        self._connection.send(slot, relay.HIRE)

    def _assign(self, slot: int) -> None:
        """No worker is kept idle: it would hold a CPU, and could die unnoticed."""
        self._deaths.pop(slot, None)
        if chunk := self._next_chunk():
            self._working[slot] = chunk
        else:
            del self._hosts[slot]
        self._connection.send(slot, pickle.dumps(chunk) if chunk else relay.DISMISS)

    def _check_answer(self, answer: object, where: str) -> None:
        if isinstance(answer, CasinoError | OSError):
            raise ClusterError(f"{where}: {answer}")
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, Outcome):
            self._check_blame(answer, where)

    def _check_blame(self, outcome: Outcome, where: str) -> None:
        """A bot that misses a module or a file in mid-game forfeits only if it does so here too."""
        errors = _missing(outcome)
        if errors.keys() <= self._bots_own_errors:
            return
        (local,) = process_pool.play_chunks(self._plan, iter([outcome.chunk]), 1)
        self._bots_own_errors.update(_missing(local))
        if strange := errors.keys() - self._bots_own_errors:
            (bot, _), error = min(strange), errors[min(strange)]
            raise ClusterError(
                f"{where}, {quoted(bot)} fails as it does not here: {error}. Install what it needs "
                "on every node, and name any file that it reads in a setting."
            )

    def _warn(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._say(message)


def _missing(outcome: Outcome) -> dict[tuple[str, str], str]:
    """The errors that tell of something missing, by the bot and the words that say so."""
    found = ((_SOMETHING_MISSING.search(f["error"]), f) for f in outcome.forfeits)
    return {(f["bot"], words[0]): f["error"] for words, f in found if words}
