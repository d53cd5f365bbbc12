"""Notices that nobody reads the output any more: a pipe or the terminal was closed."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any

SIGPIPE = 13  # which Windows has no name for


class _Stream:
    """Stands in for a stream. After a write has failed, the rest goes nowhere."""

    def __init__(self, stream: Any) -> None:
        self._stream, self.failed = stream, False

    def write(self, text: str) -> int:
        self._attempt("write", text)
        return len(text)

    def flush(self) -> None:
        self._attempt("flush")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _attempt(self, method: str, *arguments: str) -> None:
        try:
            if self._stream is not None:
                getattr(self._stream, method)(*arguments)
        except OSError:
            self.failed = True
            with suppress(OSError), open(os.devnull, "w") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())  # or it fails again at exit


@contextmanager
def watching_output() -> Iterator[Callable[[], bool]]:
    """Within this, printing never raises. It gives a function: whether printing has failed."""
    out: Any = _Stream(sys.stdout)
    err: Any = _Stream(sys.stderr)
    with redirect_stdout(out), redirect_stderr(err):
        yield lambda: out.failed or err.failed
        out.flush()
