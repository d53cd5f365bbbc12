"""Seats a program, from an `exec:` spec, in a tournament."""

import numpy as np

from casino_env import Views
from casino_env.core.rules.layout import MOVE
from casino_env.core.states import Records
from casino_env.programs.agent import ProgramAgent, ProgramFailure

from .hosted import Fault, Hosted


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
