"""How many cores there are to use, and keeping a player's network on one of them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Small networks gain little from threads, and crawl when those must share a core.

    A network's sums, and so now and then its moves, also depend on the number of threads.
    """
    torch = sys.modules.get("torch")
    threads = torch.get_num_threads() if torch else 1
    if not torch or threads == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
