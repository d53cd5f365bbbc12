"""Calls a user's function, plain or `async`, and waits for it no longer than a time limit."""

import asyncio
import functools
import inspect
import math
import os
import re
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future, wait
from typing import Any

from casino_env.support.text import printable

from .exchange import shortened

MAX_REPLY = 100_000  # characters; a longer one loses its middle
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH", re.IGNORECASE)
_SHORTEST_SECRET = 8
_TICK = 0.1
_starting = threading.Lock()


class CallFailed(Exception):
    """The function raised, or returned no text. The message holds no key."""


def call(function: Callable[[str], Any], prompt: str, limit: float, stop: threading.Event) -> str:
    """The function's reply.

    Raises:
        CallFailed: There is none.
        TimeoutError: It took too long. A coroutine is cancelled, and a thread left to itself.
        CancelledError: `stop` was set.
    """
    outcome: Future[Any] = Future()
    # A daemon, unlike a pool's thread, does not keep the program from ending.
    threading.Thread(target=_run, args=(function, prompt, limit, outcome), daemon=True).start()
    # Counting ticks, not reading a clock: a machine that was suspended forfeits nothing.
    for _ in range(ticks := math.ceil(limit / _TICK)):
        if wait([outcome], limit / ticks).done or stop.is_set():
            break
    if stop.is_set():
        raise CancelledError
    if not outcome.done():
        raise TimeoutError
    if error := outcome.exception():
        raise CallFailed(described(error))
    if not isinstance(reply := outcome.result(), str):
        raise CallFailed(f"The function returned a {printable(type(reply).__name__)}, not text.")
    return shortened(without_keys(reply), MAX_REPLY)


def described(error: BaseException) -> str:
    """An error from a user's code, in one safe line."""
    return printable(without_keys(f"{type(error).__name__}: {error}")[:500])


def without_keys(text: str) -> str:
    """With the name of each secret variable of the environment in place of its value."""
    secrets = {v.strip(): name for name, v in os.environ.items() if _SECRET_NAME.search(name)}
    for value in sorted(secrets, key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, f"${secrets[value]}")
    return text


def _run(function: Callable[[str], Any], prompt: str, limit: float, outcome: Future[Any]) -> None:
    try:
        if inspect.isawaitable(reply := function(prompt)):
            with _starting:
                loop = _loop(os.getpid())
            task = asyncio.run_coroutine_threadsafe(_awaited(reply), loop)
            if not wait([task], limit + 2 * _TICK).done:
                task.cancel()
                return
            reply = task.result()
        outcome.set_result(reply)
    except BaseException as error:  # sys.exit() too
        outcome.set_exception(error)


async def _awaited(reply: Awaitable[Any]) -> Any:
    try:
        return await reply
    except (SystemExit, KeyboardInterrupt) as error:  # which would stop the loop for every game
        raise RuntimeError(repr(error)) from None


@functools.cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One for all calls, since a client belongs to the loop that first used it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
