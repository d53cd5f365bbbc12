"""Shows errors and warnings as one plain line each."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def plain_errors() -> Iterator[None]:
    """End on bad input with its message and status 2. A fault of ours keeps its traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a console that lacks a symbol must not crash
            stream.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            yield
        except (ValueError, OSError) as error:
            from casino_env.errors import CasinoError
            from casino_env.support.text import quoted_path

            if isinstance(error, OSError):
                where = f": {quoted_path(error.filename)}" if error.filename else ""
                _say("error", f"{error.strerror or error}{where}.")
            elif isinstance(error, CasinoError):
                _say("error", error)
            else:
                raise
            sys.exit(2)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _say("warning", message)


def _say(kind: str, message: object) -> None:
    from casino_env.support.text import printable

    print(f"{kind}: " + "\n".join(map(printable, str(message).split("\n"))), file=sys.stderr)
