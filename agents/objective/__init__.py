"""What a player wants. Search, the solver, models' advice and rewards all ask it here."""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from casino_env import Rules, View
from casino_env.core.states import Records, copy_rows, new_games
from casino_env.support.pickling import OwnsArrays

from . import judging
from .equity import fill_table
from .judging import CHANCE, MARGIN
from .layout import OBJECTIVE, SAMPLES
from .spread import play_samples

GOALS = ("auto", "win", "margin")
# In a race, a point of margin still counts as this share of the most that it could.
_LEAST_SLOPE = 0.005
_ESTIMATED_DIGITS = 3  # of a chance. Closer ones count as equal, and the margin decides


class Outlook(NamedTuple):
    """What the mover may expect after a move.

    Attributes:
        margin: At the end of the deal, in points.
        chance: Of winning the match, a draw counting half. None where only the margin is wanted.
    """

    margin: float
    chance: float | None


class Objective(OwnsArrays):
    """The margin of the deal; or with `wins`, the match, and between equal chances the margin."""

    def __init__(self, record: Records) -> None:
        self.record, self.wins = record, bool(record["wins"][0])

    def judge(self, states: Records, to_come: np.ndarray, seat: int) -> NDArray[np.float64]:
        """A seat's outlooks, (2, N), in `states`, which are used up.

        `to_come`, (N,), is the margin that it is expected still to gain where the deal goes on.
        """
        outlooks = np.zeros((2, len(states)))
        judging.judge(states, to_come, seat, self.record, outlooks)
        return outlooks

    def equities(self, games: Records, scores: np.ndarray) -> NDArray[np.float64]:
        """Each side's chance in `games`, if their matches went on from `scores`, (N, sides)."""
        states, chances = copy_rows(games, slice(None)), np.empty(scores.shape)
        states["score"][:, : scores.shape[1]], states["points"] = scores, 0
        judging.write_equities(states, self.record, chances)
        return chances

    def slopes(self, games: Records, scores: np.ndarray) -> NDArray[np.float64]:
        """What a point of margin adds to a side's chance from those `scores`, on average: (N,)."""
        gains = [
            (self.equities(games, scores - 1 + own) - self.equities(games, scores - own)) @ own
            for own in np.eye(scores.shape[1], dtype=int)
        ]
        return np.mean(gains, 0) / 2

    def in_points(self, outlooks: np.ndarray) -> np.ndarray:
        """One number for each of some rival `outlooks`, (2, ...), on the scale of their margins."""
        margins, chances = outlooks[MARGIN], outlooks[CHANCE]
        if not self.wins:
            return margins
        steepest = 1 / (4 * self.record["pace"][0] + 1)
        slope, least = (
            min(chances.std() / (margins.std() + 1e-9), steepest),
            _LEAST_SLOPE * steepest,
        )
        return (chances + least * margins) / (slope + least)

    def ranked(self, outlooks: np.ndarray, exact: bool) -> dict[int, Outlook]:
        """Some `outlooks`, (2, N), by their places, and best first."""
        margins, chances = outlooks[MARGIN], outlooks[CHANCE]
        chances = chances if exact else chances.round(_ESTIMATED_DIGITS)
        return {
            i: Outlook(float(margins[i]), float(chances[i]) if self.wins else None)
            for i in np.lexsort((-margins, -chances)).tolist()
        }


FOR_MARGIN = Objective(np.zeros(1, OBJECTIVE))


def objective_for(view: View, goal: str = "auto") -> Objective:
    """By one of `GOALS`. `auto` is to win wherever a match is being played."""
    wins = goal == "win" or (goal == "auto" and view.in_match)
    return for_winning(view.rules) if wins else FOR_MARGIN


@functools.lru_cache(maxsize=64)
def for_winning(rules: Rules) -> Objective:
    """It depends on the rules alone, and takes some milliseconds to work out."""
    record = np.zeros(1, OBJECTIVE)
    record["wins"], (deals, _) = True, new_games(replace(rules, target=10_000), SAMPLES)
    play_samples(deals, record)
    fill_table(deals, record)
    return Objective(record)
