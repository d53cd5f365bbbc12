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
MIN_GAMES = 256  # in a part: fewer take less time than handing them over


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


def run_parts(
    work: Callable[[int], T], parts: int, threads: int, on_error: Callable[[], None] = lambda: None
) -> list[T]:
    """`work(part)` for each part. This thread and the others each take the next that is left.

    After an error or Ctrl-C here, no part is started. Those under way are waited for, and
    `on_error` can tell them to stop.
    """
    if threads == 1 or parts <= 1:
        return [work(part) for part in range(parts)]
    left, results = deque(range(parts)), dict[int, T]()

    def take_parts() -> None:
        while True:
            try:
                part = left.popleft()
            except IndexError:
                return
            results[part] = work(part)

    others = [_pool(os.getpid()).submit(take_parts) for _ in range(min(threads, parts) - 1)]
    try:
        take_parts()
        for other in others:
            other.result()
    except BaseException:
        left.clear()
        on_error()
        wait(others)
        raise
    return [results[part] for part in range(parts)]


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork has none of its parent's threads. It grows on demand."""
    return ThreadPoolExecutor(MAX_THREADS, "casino")
