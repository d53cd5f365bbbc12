"""Seats a program, from an `exec:` spec, in a tournament."""

import os
import re
import sys
from pathlib import Path

import numpy as np

from casino_env import Views
from casino_env.core.rules.layout import MOVE
from casino_env.core.states import Records
from casino_env.programs.agent import ProgramAgent, ProgramFailure, split_command
from casino_env.support.text import exists

from .hosted import Fault, Hosted

_SCRIPT = re.compile(r"(?i)\.([cm]?js|dll|fsx|go|jar|java|jl|lua|php|pl|py|r|rb|sh|ts|wasm)$")


class HostedProgram(Hosted):
    def __init__(self, command: str, time_limit: float) -> None:
        self._newest = ProgramAgent(command, time_limit)
        self._seats: dict[int, ProgramAgent] = {}

    def take_seat(self, seat: int) -> Fault | None:
        if seat not in self._seats:
            self._seats[seat] = self._newest = self._newest.fresh()
        try:
            self._seats[seat].start()
        except ProgramFailure as failure:
            return Fault(failure.kind, str(failure))
        return None

    def act(self, seat: int, views: Views) -> tuple[Records, dict[int, Fault]]:
        moves, faults = np.zeros(len(views), MOVE), dict[int, Fault]()
        for row, request in enumerate(self._seats[seat].requests(views)):
            try:
                moves[row] = self._seats[seat].ask(request)
            except ProgramFailure as failure:
                faults[row] = Fault(failure.kind, str(failure))
        return moves, faults

    def end_play(self) -> None:
        while self._seats:
            self._seats.popitem()[1].close()


def own_file(command: str) -> Path | None:
    """The file that a command's bot is made from: its script, or else its executable.

    Other files that it names may be ones that it writes to.
    """
    program, *arguments = split_command(command)
    scripts = [word for word in arguments if _SCRIPT.search(word)]
    words = scripts if is_installed(program) else [program]
    return next((Path(word) for word in words if exists(Path(word))), None)


def is_installed(program: str) -> bool:
    """Whether a command's program is one of the machine's programs, and not the user's."""
    folder = Path(program).parent
    usual = (*map(Path, os.get_exec_path()), Path(sys.executable).parent)
    return program == Path(program).name or (folder.is_absolute() and folder in usual)
