"""Tells the user why the program pauses: a line for each kernel that is compiled.

On a terminal the line counts the kernel's functions as they are done.
"""

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_line: "_Line | None" = None  # Numba compiles one kernel at a time


def short_name(function: Any) -> str:
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


@functools.cache
def say_once(text: str) -> None:
    _write(f"casino-env: {text}\n")


@contextmanager
def compiling(function: Any) -> Iterator[None]:
    """Around the compilation of a kernel, and within that, of each function that it calls."""
    global _line
    if _line:
        yield
        _line.finish(function)
        return
    _line = line = _Line(function)
    try:
        line.open()
        yield
        line.finish(function)
    finally:
        _line = None
        line.close()


class _Line:
    def __init__(self, kernel: Any) -> None:
        self._text = f"casino-env: compiling {short_name(kernel)}"
        self._left = _uncompiled(kernel)
        self._total, self._live = len(self._left), _on_terminal()

    def open(self) -> None:
        say_once("compiling what this program needs. Later starts take it from the cache.")
        if self._live:
            self._draw()
        else:
            _write(f"{self._text} ({self._total} function{'s' * (self._total > 1)})\n")

    def finish(self, function: Any) -> None:
        self._left.discard(function)
        if self._live:
            self._draw()

    def close(self) -> None:
        if self._live:
            _write("\n")

    def _draw(self) -> None:
        _write(f"\r{self._text} {self._total - len(self._left)}/{self._total}")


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


def _on_terminal() -> bool:
    """False too while a progress bar stands in for standard error: it takes only whole lines."""
    with suppress(AttributeError, ValueError):
        return sys.stderr.isatty() and sys.stderr is sys.__stderr__
    return False


def _write(text: str) -> None:
    with suppress(AttributeError, OSError, ValueError):  # there may be no standard error
        sys.stderr.write(text)
        sys.stderr.flush()
