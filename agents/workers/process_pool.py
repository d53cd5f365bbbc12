"""Shares chunks out among worker processes, and plays again those of a worker that died."""

import itertools
import pickle
import queue
import traceback
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from typing import Any, TypeVar

from casino_env import CasinoError

from ..arena.chunks import ChunkPlayer, Outcome, compile_kernels
from ..arena.plan import Chunk, Plan
from .hosting.processes import Child, Inbox, Link

ATTEMPTS = 3

T = TypeVar("T")


def play_chunks(
    plan: Plan, chunks: Iterator[Chunk], workers: int
) -> Generator[Outcome, None, None]:
    """Outcomes as they come in. A chunk is drawn only when a worker is free for it."""
    if workers == 1 and not any(entrant.hosted for entrant in plan.entrants):
        with ChunkPlayer(plan) as player:
            yield from map(player.play, chunks)
        return
    inbox: Inbox = queue.SimpleQueue()
    working: dict[Child, Chunk] = {}
    started: list[Child] = []
    deaths = Counter[Chunk]()

    def hire() -> Child:
        started.append(worker := Child(__name__, inbox, leader=True))
        worker.send(plan)
        return worker

    def assign(chunk: Chunk, worker: Child) -> None:
        working[worker] = chunk
        worker.send(chunk)

    try:
        first = [(chunk, hire()) for chunk in itertools.islice(chunks, workers)]
        compile_kernels(plan.rules)
        for chunk, worker in first:
            assign(chunk, worker)
        while working:
            try:
                worker, message = inbox.get(timeout=0.5)  # or Windows would ignore Ctrl-C
            except queue.Empty:
                continue
            if worker not in working:
                continue
            chunk = working.pop(worker)
            if message is None:
                status = worker.stop()
                deaths[chunk] += 1
                if deaths[chunk] == ATTEMPTS:
                    raise CasinoError(
                        f"A worker died {ATTEMPTS} times on the same decks, last with status "
                        f"{status}. If memory ran out, resume with fewer --workers."
                    )
                assign(chunk, hire())
                continue
            if isinstance(outcome := pickle.loads(message), Exception):
                raise outcome
            if following := next(chunks, None):
                assign(following, worker)
            yield outcome
    finally:
        for worker in started:
            worker.dismiss()
        for worker in started:
            worker.stop()


def serve(link: Link) -> None:
    """A worker: takes the plan, and then answers each chunk with its outcome."""
    with ChunkPlayer(link.receive()) as player:
        while True:
            link.send(attempt(player.play, link.receive()))


def attempt(call: Callable[..., T], *arguments: Any) -> T | Exception:
    """What a call returns, or its error in a form that can be sent to another process."""
    try:
        return call(*arguments)
    except CasinoError as error:
        return CasinoError(str(error))
    except OSError as error:
        return error
    except Exception:
        return RuntimeError(f"A worker failed:\n{traceback.format_exc()}")
