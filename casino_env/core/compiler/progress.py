"""Tells the user why the program pauses."""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any


def short_name(function: Callable[..., Any]) -> str:
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


@functools.cache
def say_once(text: str) -> None:
    with contextlib.suppress(OSError, ValueError):
        print(f"casino-env: {text}", file=sys.stderr, flush=True)
