"""The agent of an `exec:` spec."""

import copy
import os
import shlex
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..agent import BatchAgent
from ..core.rules.layout import MOVE
from ..core.states import Records
from ..errors import CasinoError, IllegalMove, NotationError
from ..move import Move
from ..notation.legality import legal_record
from ..support.text import printable, quoted, quoted_path, to_path
from ..view import View, Views
from .process import Process
from .protocol import read_reply, write_request

STARTING_SECONDS = 10.0  # until it reads its input; that time is not its first move's
_COMPILING, _COMPILING_SECONDS = b"casino-env: compiling", 900.0  # in the log of `casino bot`
_AT_ONCE = 128


class Request(NamedTuple):
    view: View
    number: int
    line: bytes


class ProgramFailure(CasinoError):
    """A program gave no legal move. `kind` is "error", "illegal", "timeout" or "crash"."""

    kind: str


class ProgramAgent(BatchAgent):
    """Asks a program for each move. After a failure, the next move starts it again.

    Attributes:
        time_limit: Seconds for a move.
    """

    def __init__(self, command: str, time_limit: float = 30.0) -> None:
        self.time_limit = time_limit
        self._command, self._words, self._folder = command, split_command(command), Path.cwd()
        self._process: Process | None = None
        self._asked = 0
        self._deaf = False  # whether it has never been seen to read, and was waited for once

    def start(self) -> Process:
        """Start the program, unless it is running. One that cannot start raises `CasinoError`."""
        if self._process and self._process.owner == os.getpid():
            return self._process
        try:
            self._process = process = Process(self._words, self._folder)
        except OSError as error:
            raise CasinoError(
                f"Cannot start {quoted_path(self._words[0])}: {error.strerror}. {self._fix(error)}"
            ) from None
        self._finish = weakref.finalize(self, process.close)
        ready = not self._deaf and process.wait_until_ready(STARTING_SECONDS)
        if not ready and _COMPILING in process.log:
            ready = process.wait_until_ready(_COMPILING_SECONDS)
        if not ready and not self._deaf and process.status is not None:
            raise self._failure(
                process,
                "crash",
                f"Cannot start {quoted_path(self._command)}: it ended with status "
                f"{process.status} before it read a request.",
            )
        self._deaf = not ready
        return process

    def act(self, views: Views) -> Records:
        """The program's move for each of N `views`, as MOVE records (N,).

        Raises:
            CasinoError: It failed to give one. The message ends with its log.
        """
        return np.array([self.ask(request) for request in self.requests(views)], MOVE)

    def requests(self, views: Views) -> Iterator[Request]:
        """Written many at a time, which is much quicker than between waits for the program."""
        for first in range(0, len(views), _AT_ONCE):
            some = [views[row] for row in range(first, min(first + _AT_ONCE, len(views)))]
            numbered = list(enumerate(some, self._asked + 1))
            self._asked += len(some)
            yield from [Request(view, n, write_request(view, n)) for n, view in numbered]

    def ask(self, request: Request) -> np.void:
        """One MOVE record, or a `ProgramFailure`."""
        process = self.start()
        try:
            line = process.ask(request.line, self.time_limit)
        except BaseException:  # after Ctrl-C, its reply would be taken for the next one's
            process.kill()
            self.close()
            raise
        if line is None:
            raise self._failure(process, "timeout", f"No answer within {self.time_limit:g} s.")
        if not line:
            process.close()
            raise self._failure(
                process, "crash", f"The bot's process ended with status {process.status}."
            )
        try:
            move = read_reply(line, request.number)
            self._deaf = False
            return legal_record(request.view._games, Move.from_text(move))[0]
        except CasinoError as error:
            kind = "illegal" if isinstance(error, IllegalMove | NotationError) else "error"
            raise self._failure(process, kind, str(error)) from None

    def fresh(self) -> "ProgramAgent":
        """The same program, in another process."""
        return copy.copy(self)

    def close(self) -> None:
        """End the program. A later move would start it again."""
        if self._process:
            self._process = None
            self._finish()

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts a process of its own."""
        return vars(self) | {"_process": None, "_finish": None, "_asked": 0}

    def _failure(self, process: Process, kind: str, cause: str) -> ProgramFailure:
        process.kill()
        self.close()
        log = " | ".join(filter(None, map(str.strip, process.last_words().splitlines())))
        failure = ProgramFailure(f"{cause} The bot's log ends: {printable(log)}" if log else cause)
        failure.kind = kind
        return failure

    def _fix(self, error: OSError) -> str:
        program = self._words[0]
        if not isinstance(error, FileNotFoundError):
            return "Make it executable, or name its interpreter, as in 'exec:node bot.js'."
        if program == Path(program).name and (self._folder / program).is_file():
            return f"For the file in this folder, write exec:./{printable(program)}"
        return "Check the path, or install it. There is no shell: put quotes around spaces."


def split_command(command: str) -> list[str]:
    """The words of a command, with quotes and `~` as a shell takes them, and nothing else."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":
        lexer.escape = ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise CasinoError(f"Cannot read the command {quoted(command)}: {error}.") from None
    if not words or not words[0] or "\0" in command:
        raise CasinoError("exec: needs a command, as in 'exec:node bot.js'.")
    return [str(to_path(word)) if word.startswith("~") else word for word in words]
