"""The process in which a user's Python bot plays one seat. It is sent views, and no hidden card.

Each request gets the reply `(None, answer)`, or `(kind of fault, error)`. In between,
`(COMPILING, 1)` and `(COMPILING, -1)` enclose time that is ours and not the bot's.
"""

import os
import sys
import sysconfig
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import event

from casino_env import CasinoError, CasinoWarning, IllegalMove, NotationError, Rules, Views
from casino_env.agent import PlainBot
from casino_env.core.rules.layout import LOG_SIZE, MOVE, STATE
from casino_env.specs import Spec, load, parse_spec, registered
from casino_env.support import folders
from casino_env.support.importing import summary
from casino_env.support.text import printable

from ...text.spec import is_text
from .libraries import Libraries, Survey, preload, seed_generators
from .processes import Link

COMPILING = "compiling"


class Host:
    """Its methods are the requests."""

    preload = staticmethod(preload)

    def survey(self, spec: str, rules: Rules, files: list[Path]) -> Libraries:
        """Make a bot, to learn its libraries. `files` are its own."""
        survey = Survey()
        self.make(spec, rules, 1)
        return survey.libraries(files)

    def make(self, spec: str, rules: Rules, seed: int) -> bool:
        """Returns whether the bot takes batches."""
        seed_generators(seed)
        self._rules, self._bot = rules, load(spec, rules, seed)
        seed_generators(seed)  # again, for a library that the bot has only now imported
        return not isinstance(self._bot, PlainBot)

    def act(self, states: bytes, logs: bytes) -> bytes:
        views = self._views(states, logs)
        moves = self._bot.act(views)
        if not isinstance(moves, np.ndarray) or (moves.dtype, moves.shape) != (MOVE, (len(views),)):
            raise IllegalMove("act() must return a MOVE array with one move for each view.")
        return moves.tobytes()

    def converse(self, states: bytes, logs: bytes, time_limit: float) -> Any:
        """Of a `text:` bot."""
        return self._bot.converse(self._views(states, logs), time_limit)  # type: ignore[attr-defined]

    def _views(self, states: bytes, logs: bytes) -> Views:
        return Views(
            self._rules,
            np.frombuffer(bytearray(states), STATE),
            np.frombuffer(bytearray(logs), MOVE).reshape(-1, LOG_SIZE),
        )

    def close(self) -> None:
        try:
            self._bot.close()
        except Exception as error:  # its games are over, so there is none to forfeit
            print(f"The bot's close() failed: {_describe(error)[1]}", file=sys.stderr)


def serve(link: Link) -> None:
    """A message is the name of a request, and the arguments for each time that it is made."""
    warnings.simplefilter("ignore", CasinoWarning)
    event.register("numba:compile", _CompileListener(link))
    host = Host()
    while True:
        request, *calls = link.receive()
        for arguments in calls:
            link.send(_answer(getattr(host, request), arguments))


def users_part(spec: str) -> Spec | None:
    """The part of a spec that names a user's Python code; None for an agent that is all ours."""
    parsed = parse_spec(spec)
    entry = registered().get(parsed.name) if parsed.source is None else None
    if entry is None or is_text(parsed) or not entry.module.startswith("casino_agents."):
        return parsed
    searches = parsed.name == "search" and "model" in parsed.options
    return users_part(parsed.options["model"]) if searches else None


def _answer(call: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[str | None, Any]:
    """A helper that the bot forked may come back here too. It ends as it would in a script."""
    host = os.getpid()
    try:
        answer = call(*arguments)
    except BaseException as error:  # sys.exit() too
        if os.getpid() == host:
            return _describe(error)
        if isinstance(error.__cause__, SystemExit):  # while the bot was being made
            raise error.__cause__ from None
        raise
    if os.getpid() != host:
        sys.exit()
    return None, answer


def _describe(error: BaseException) -> tuple[str, str]:
    """The kind of a fault, and the error with the line of the bot's code that it came from."""
    if isinstance(error, IllegalMove | NotationError):
        return "illegal", printable(error)
    if isinstance(error, CasinoError):
        return "error", printable(error)
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib")] + [folders.__file__]
    frames = traceback.extract_tb(error.__traceback__)
    frames_of_user = [f for f in frames if not f.filename.startswith((*libraries, "<"))]
    frame = (frames_of_user or frames)[-1]
    return "error", f"{summary(error)} ({printable(Path(frame.filename).name)}:{frame.lineno})"


class _CompileListener(event.Listener):
    """Stops the bot's clock while a kernel of ours compiles."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def on_start(self, compilation: event.Event) -> None:
        self._tell(compilation, 1)

    def on_end(self, compilation: event.Event) -> None:
        self._tell(compilation, -1)

    def _tell(self, compilation: event.Event, change: int) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith(("casino_env.", "casino_agents.")):
            self._link.send((COMPILING, change))
