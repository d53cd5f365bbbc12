"""Seats a mix with users' bots in a tournament. Each is hosted as it would be alone."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from casino_env import Views
from casino_env.agent import BatchAgent
from casino_env.core.rules.layout import MOVE
from casino_env.core.states import Records
from casino_env.mixture import shared_out

from ...text.exchange import Conversation
from .hosted import Fault, Hosted


class HostedMix(Hosted):
    """It draws as a `Mixture` does. A member's fault forfeits only that member's games."""

    def __init__(
        self, members: Sequence[Hosted | BatchAgent], shares: Sequence[float], salt: int
    ) -> None:
        self._members, self._shares, self._salt = members, shares, salt
        self._hosted = [member for member in members if isinstance(member, Hosted)]
        self._seats: dict[int, list[Hosted | BatchAgent]] = {}
        self._copies = ExitStack()

    def begin_play(self, seed: int) -> None:
        for member in self._hosted:
            member.begin_play(seed)

    def take_seat(self, seat: int) -> Fault | None:
        if seat not in self._seats:
            self._seats[seat] = [self._seated(member, seat) for member in self._members]
        return None

    def act(self, seat: int, views: Views) -> tuple[Records, dict[int, Fault]]:
        moves, faults = np.zeros(len(views), MOVE), dict[int, Fault]()
        talks: dict[int, Conversation] = {}
        for number, rows, own in shared_out(views, self._shares, self._salt):
            member, games = self._seats[seat][number], rows.tolist()
            if not isinstance(member, Hosted):
                moves[rows] = member.act(own)
            elif fault := member.take_seat(seat):
                faults |= dict.fromkeys(games, fault)
            else:
                moves[rows], failed = member.act(seat, own)
                faults |= {games[row]: fault for row, fault in failed.items()}
                talks |= {games[row]: talk for row, talk in enumerate(member.talks)}
        self.talks = [talks.get(row, Conversation()) for row in range(len(views))] if talks else ()
        return moves, faults

    def end_play(self) -> None:
        self._seats.clear()
        self._copies.close()
        for member in self._hosted:
            member.end_play()

    def close(self) -> None:
        self.end_play()
        for member in self._members:
            member.close()

    def _seated(self, member: Hosted | BatchAgent, seat: int) -> Hosted | BatchAgent:
        if isinstance(member, Hosted):
            member.take_seat(seat)  # now, and not on the clock. If it fails, `act` says so
        elif (copy := member.fresh()) is not member:
            self._copies.callback(copy.close)
            return copy
        return member
