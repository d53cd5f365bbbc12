"""One step on several threads.

Each thread has its own share of the games, which so stay in its cache, and then helps with the
others'. A step lasts under a millisecond, so the threads agree through atomic counters: by way of
Python and its locks, they would spend a good part of it waking each other.
"""

from typing import Any

import numpy as np
from numba.core import types
from numba.extending import intrinsic

from ...core.compiler.jit import lean_kernel
from ...core.rules.layout import Array
from ...core.stepping import Report, step
from ...support.threads import run_together

PART = 64  # games
_ROW = 16  # int64s from one counter to the next, so that none shares a cache line


@intrinsic
def add_atomically(context: Any, counter: Any, amount: Any) -> Any:
    """Add to the first item of an int64 array, and return what it was."""

    def generate(target: Any, builder: Any, sig: Any, args: Any) -> Any:
        data = target.make_array(counter)(target, builder, args[0]).data
        return builder.atomic_rmw("add", data, args[1], "seq_cst")

    return types.int64(counter, types.int64), generate


@lean_kernel
def take_parts(
    games: Array,
    logs: Array,
    episodes: Array,
    seats: Array,
    policies: Array,
    actions: Array,
    report: Report,
    stages: int,
    taken: Array,
    own: int,
    part: int,
) -> tuple[int, int]:
    """Run `step` on the parts that nobody has taken, starting with share `own`.

    `taken`, int64 zeros (threads, _ROW), counts the games that are taken of each share.
    """
    forfeits, ended, shares = 0, 0, len(taken)
    for turn in range(shares):
        share = (own + turn) % shares
        start, end = (len(games) * share) // shares, (len(games) * (share + 1)) // shares
        while True:
            first = start + add_atomically(taken[share], part)
            if first >= end:
                break
            stop = min(first + part, end)
            did = step(games, logs, episodes, seats, policies, actions, report, stages, first, stop)
            forfeits, ended = forfeits + did[0], ended + did[1]
    return forfeits, ended


def step_on_threads(arguments: Any, threads: int) -> tuple[int, int]:
    """`step(*arguments)` over all games."""
    shared: Any = (*arguments, np.zeros((threads, _ROW), np.int64))
    counts = run_together(lambda own: take_parts(*shared, own, PART), threads)  # type: ignore[call-arg]
    return sum(count[0] for count in counts), sum(count[1] for count in counts)
