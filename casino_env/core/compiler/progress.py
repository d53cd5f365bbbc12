"""Tells the user why the program pauses: by a bar on a terminal, and elsewhere by one line.

Kernels are compiled as they are first called, so the bar's total grows with each.
"""

import functools
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

NOTICE = "casino-env: compiling the engine. Later starts will not wait for this."

quiet = False  # set in a process for which another speaks
_counted, _left = 0, set[Any]()  # the functions of all kernels so far, and those still to do
_draw: Callable[[], None] | None = None  # while a kernel compiles; Numba does one at a time


@functools.cache
def say_once(line: str) -> None:
    with suppress(AttributeError, OSError, ValueError):  # there may be no standard error
        sys.stderr.write(f"{line}\n")
        sys.stderr.flush()


def announce() -> None:
    """Say that this process is compiling, or a worker of its own."""
    if _speaks():
        say_once(NOTICE)


@contextmanager
def compiling(function: Any) -> Iterator[None]:
    """Around the compilation of a kernel, and within that, of each function that it calls."""
    global _counted, _left, _draw
    if _draw:
        yield
        _left.discard(function)
        _draw()
        return
    _left = _uncompiled(function)
    _counted += len(_left)
    try:
        with _bar() if _speaks() and _on_terminal() else _line() as _draw:
            yield
    finally:
        _draw = None


@contextmanager
def _line() -> Iterator[Callable[[], None]]:
    announce()
    yield lambda: None


@contextmanager
def _bar() -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    bar = Progress(
        BarColumn(16),
        TaskProgressColumn(),
        "Compiling the engine, for this first run only",
        console=Console(file=sys.stderr),
        auto_refresh=False,  # by a thread, which a fork would lack
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("", total=_counted, completed=_counted - len(_left))
    with bar:
        yield lambda: bar.update(task, completed=_counted - len(_left), refresh=True)


def _uncompiled(kernel: Any) -> set[Any]:
    """A kernel and the inner functions that it names, directly or not, that are still to do."""
    found, left = {kernel}, [kernel]
    while left:
        caller = left.pop()
        for callee in map(caller.__globals__.get, caller.__code__.co_names):
            if getattr(callee, "is_pending", False) is True and callee.py_func not in found:
                found.add(callee.py_func)
                left.append(callee.py_func)
    return found


def _speaks() -> bool:
    """Of the workers that `multiprocessing` starts, the first speaks for all."""
    return not quiet and multiprocessing.current_process()._identity in ((), (1,))


def _on_terminal() -> bool:
    """False too while another bar stands in for standard error: it takes only whole lines."""
    with suppress(AttributeError, ValueError):
        ours = sys.stderr.isatty() and sys.stderr is sys.__stderr__
        return ours and os.environ.get("TERM") != "dumb"
    return False
