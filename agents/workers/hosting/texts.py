"""Seats a `text:` bot in a tournament. Its process keeps the time of each call."""

import math

import numpy as np

from casino_env import Rules, Views
from casino_env.core.rules.layout import MOVE
from casino_env.core.states import Records
from casino_env.specs import parse_spec

from ...text.exchange import Conversation
from ...text.spec import Settings
from .hosted import Fault, HostedBot
from .libraries import Libraries

_SPARE_SECONDS = 10.0  # for writing the prompts and reading the replies


class HostedText(HostedBot):
    def __init__(self, spec: str, rules: Rules, time_limit: float, libraries: Libraries) -> None:
        super().__init__(spec, rules, time_limit, libraries)
        self._settings = Settings.of(parse_spec(spec))

    def act(self, seat: int, views: Views) -> tuple[Records, dict[int, Fault]]:
        self.talks = self._converse(seat, views)
        moves = b"".join(talk.move or bytes(MOVE.itemsize) for talk in self.talks)
        faults = {row: Fault(*talk.fault) for row, talk in enumerate(self.talks) if talk.fault}
        return np.frombuffer(bytearray(moves), MOVE), faults

    def _converse(self, seat: int, views: Views) -> list[Conversation]:
        if fault := self.take_seat(seat):
            return [Conversation(fault=fault) for _ in views]
        process, rounds = self._seats[seat], math.ceil(len(views) / self._settings.parallel)
        process.send("converse", (views._states.tobytes(), views._logs.tobytes(), self._time_limit))
        reply = process.reply(
            rounds * self._settings.longest_wait(self._time_limit) + _SPARE_SECONDS
        )
        if isinstance(reply, Fault) or any(t.fault and t.fault[0] == "timeout" for t in reply):
            self._seats.pop(seat).kill()  # nothing else ends a call that hangs
        if not isinstance(reply, Fault):
            return list(reply)
        if len(views) == 1:
            return [Conversation(fault=reply)]
        # One call took the whole process down. Asked singly, only its game is lost.
        return [self._converse(seat, views[[row]])[0] for row in range(len(views))]
