"""Opponents for people. The weaker two are the shipped network, with a person's blind spots."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from casino_env import Rules, Views
from casino_env.agent import DecidingAgent
from casino_env.core.rules.hiding import decide_views
from casino_env.core.rules.layout import BUILD, CAPTURE, COMPLETE
from casino_env.core.states import Records, copy_rows

from .shipped import Champion, Pretrained

_WEIGHTS = 2  # the version that the blind spots are tuned for


class _Overlooking(DecidingAgent):
    """At each decision it takes the network's favourite among the actions that it notices.

    If it notices none, as when a long sum must be captured, it looks again and sees them all.
    """

    reads_history = False
    longest_sum: ClassVar[int]  # the most cards that it adds up in one move
    grabs = False  # whether it captures when it sees how, with no thought for what that leaves
    building = 1.0  # scales how much the network likes a build

    def __init__(self, rules: Rules | None = None) -> None:
        self._network = Pretrained(rules, temperature=1, version=_WEIGHTS)
        self.path = self._network.path

    def action_chances(self, views: Views) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The view, the action and the chance, each (L,), of the L legal actions of `views`."""
        states = copy_rows(views._states, slice(None))
        states["face_down"] |= np.bitwise_or.reduce(states["piles"], 1)  # it counts no cards gone
        games, actions, liked = self._network.action_chances(
            Views(views.rules, states, views._logs)
        )
        after = _after(states, games, actions)
        verbs = after["move"]["verb"]
        liked = np.where(verbs == BUILD, self.building * liked, liked)
        order = np.lexsort((liked, self.grabs & (verbs == CAPTURE), self._notices(after), games))
        chances = np.zeros(len(games))
        chances[order] = np.diff(games, append=len(views)) > 0  # the last in order, of each view
        return games, actions, chances

    def decide(self, views: Views) -> np.ndarray:
        """An action for each of N `views`, int64 (N,). A view with no legal action gets 0."""
        games, actions, chances = self.action_chances(views)
        return np.bincount(games, actions * chances, len(views)).astype(np.int64)

    def _notices(self, states: Records) -> NDArray[np.bool_]:
        """Whether each move that is being spelled can be finished within `longest_sum`."""
        noticed = _cards_added(states["move"]) <= self.longest_sum
        if len(rows := np.flatnonzero(noticed & (states["phase"] != COMPLETE))):
            games, actions = np.nonzero(_bits(states["legal"][rows]))
            further = self._notices(_after(states, rows[games], actions))
            noticed[rows] = np.bincount(games, further, len(rows)) > 0
        return noticed


class Easy(_Overlooking):
    """A beginner: it adds only two cards, grabs what it sees, seldom builds and counts no cards.

    Args:
        rules: As for `Pretrained`.
    """

    longest_sum, grabs, building = 2, True, 1e-9


class Medium(_Overlooking):
    """A casual player: it adds up four cards at most, and counts no cards.

    Args:
        rules: As for `Pretrained`.
    """

    longest_sum = 4


class Hard(Champion):
    """The champion, as the level above `medium`."""


def _after(states: Records, games: np.ndarray, actions: np.ndarray) -> Records:
    after = copy_rows(states, games)
    decide_views(after, np.ascontiguousarray(actions))
    return after


def _cards_added(moves: Records) -> np.ndarray:
    """The cards in each move's sums. One that has the move's value by itself takes no adding."""
    others = _bits(moves["cards"][:, None]) & (np.arange(64) // 4 + 1 != moves["value"][:, None])
    played = (moves["verb"] == BUILD) & (moves["card"] // 4 + 1 != moves["value"])
    return others.sum(1) + played + moves["raised"]


def _bits(sets: np.ndarray) -> np.ndarray:
    """int64 (N, W), as bool (N, 64 W)."""
    return np.unpackbits(np.ascontiguousarray(sets).view(np.uint8), 1, bitorder="little") > 0
