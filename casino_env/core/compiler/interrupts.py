"""Lets Ctrl-C stop a compilation cleanly.

LLVM calls back into Python, where an exception is swallowed and leaves a kernel without its code.
So signals are held while Numba works, and handled between one function and the next.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

_held: list[Callable[[], Any]] = []


class _Hold:
    def __init__(self, handler: Callable[..., Any]) -> None:
        self._handler = handler

    def __call__(self, number: int, frame: Any) -> None:
        _held.append(partial(self._handler, number, frame))


@contextmanager
def signals_held() -> Iterator[None]:
    """Put off Python's signal handlers until the block ends, or calls `handle_signals`."""
    numbers = signal.valid_signals() if _in_main_thread() else ()
    handlers = {number: signal.getsignal(number) for number in numbers}
    replaced = {n: h for n, h in handlers.items() if callable(h) and not isinstance(h, _Hold)}
    try:
        for number, handler in replaced.items():
            signal.signal(number, _Hold(handler))
        yield
    finally:
        for number, handler in replaced.items():
            signal.signal(number, handler)
        handle_signals()


def handle_signals() -> None:
    while _held and _in_main_thread():
        _held.pop(0)()


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
