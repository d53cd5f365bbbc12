"""Runs the parts of one job on several threads. Kernels are free of the GIL, so they overlap."""

import functools
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from .text import to_int

T = TypeVar("T")

MAX_THREADS = 256
MIN_GAMES = 48  # in a part of `share_out`: fewer are not worth handing over


def check_threads(threads: object) -> int:
    return to_int(threads, "threads", 1, MAX_THREADS)


def share_out(games: int, threads: int) -> list[int]:
    """Where each part of a batch starts, and where the last stops.

    The parts shrink, so that threads of unequal speed still finish together.
    """
    bounds = [0]
    while threads > 1 and (left := games - bounds[-1]) >= 2 * MIN_GAMES:
        bounds.append(bounds[-1] + max(3 * left // (4 * threads), MIN_GAMES))
    return [*bounds, games]


def run_together(
    work: Callable[[int], T], threads: int, on_error: Callable[[], None] = lambda: None
) -> list[T]:
    """`work(thread)` on each thread, the first being this one. Returns what those that ran gave.

    Any one call must be able to do the whole job: a thread that has not started by the time this
    one finishes is called off. After an error or Ctrl-C here, the others are still waited for, and
    `on_error` can tell them to stop.
    """
    others = [_worker(os.getpid(), thread).submit(work, thread) for thread in range(1, threads)]
    try:
        return [work(0), *(other.result() for other in others if not other.cancel())]
    except BaseException:
        on_error()
        wait([other for other in others if not other.cancel()])
        raise


def run_parts(
    work: Callable[[int], T], parts: int, threads: int, on_error: Callable[[], None] = lambda: None
) -> list[T]:
    """`work(part)` for each part. Each thread takes the next that is left."""
    if threads == 1 or parts <= 1:
        return [work(part) for part in range(parts)]
    left, results = deque(range(parts)), dict[int, T]()

    def take_parts(_: int) -> None:
        while True:
            try:
                part = left.popleft()
            except IndexError:
                return
            results[part] = work(part)

    def give_up() -> None:
        left.clear()
        on_error()

    run_together(take_parts, min(threads, parts), give_up)
    return [results[part] for part in range(parts)]


@functools.cache
def _worker(process: int, thread: int) -> ThreadPoolExecutor:
    """The same thread each time, so that it keeps its core. A fork has none of its parent's."""
    return ThreadPoolExecutor(1, f"casino-{thread}")
