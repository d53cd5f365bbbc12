"""Keeps torch's threads from slowing or hanging a process that plays. It never imports torch.

A forked child has none of its parent's threads. GNU OpenMP, which runs torch's on Linux, does not
notice, and waits for them for ever.
"""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_SOFT = 1  # omp_pause_soft: settings, such as the number of threads, are kept


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Small networks gain little from threads, and crawl when those must share a core.

    A network's sums, and so now and then its moves, also depend on the number of threads. And one
    thread is safe in any forked child.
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


def _release_threads() -> None:
    """End torch's idle threads. Parent and child each start new ones when they need them."""
    if library := getattr(sys.modules.get("torch._C"), "__file__", None):
        with suppress(OSError, AttributeError):  # a torch without OpenMP 5
            ctypes.CDLL(library).omp_pause_resource_all(_SOFT)


if sys.platform == "linux":
    os.register_at_fork(before=_release_threads)
