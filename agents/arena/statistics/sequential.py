"""Is A stronger than B? A test by betting, valid however often it is looked at.

A deck's score is A's share of its games, a draw counting half. To test "the mean score is at most
m", gamblers stake fixed shares of their wealth on each deck's score being above m. If the claim is
true their total wealth is a supermartingale, so by Ville's inequality it ever reaches 1/a with
probability at most a. Nothing is assumed but independent decks, and nothing is asymptotic.
"""

from dataclasses import dataclass

import numpy as np

from .estimates import Estimate, Floats

STRONGER, WEAKER, EQUAL, UNDECIDED = "stronger", "weaker", "equal", "undecided"

_STAKES = 0.9 * 0.5 ** np.arange(7)  # shares of wealth: each suits one size of difference


@dataclass(frozen=True)
class SequentialSettings:
    error_rate: float = 0.05
    elo: float = 20.0  # a difference under this counts as none


class SequentialTest:
    """Of equal bots, one is called stronger with probability at most `error_rate`.

    Bots that differ by `elo` or more are called equal with probability at most half of it.
    """

    def __init__(self, settings: SequentialSettings, seatings: int) -> None:
        self._scores = np.linspace(0, 1, 2 * seatings + 1)
        self._counts = np.zeros(len(self._scores))
        self._threshold = np.log(2 / settings.error_rate)
        self._edge = 1 / (1 + 10 ** (-settings.elo / 400))
        self.verdict = UNDECIDED

    def add(self, scores: Floats) -> None:
        steps = np.rint(scores * (len(self._scores) - 1)).astype(np.int64)
        self._counts += np.bincount(steps, minlength=len(self._scores))
        if self._above(0.5):
            self.verdict = STRONGER
        elif self._below(0.5):
            self.verdict = WEAKER
        elif self._below(self._edge) and self._above(1 - self._edge):
            self.verdict = EQUAL

    def score(self) -> Estimate:
        """The mean score, within the means that no gambler has refuted: valid after stopping."""
        if not self._counts.any():
            return Estimate()
        mean = float(self._counts @ self._scores / self._counts.sum())
        low, high = [0.0, mean], [mean, 1.0]
        for _ in range(30):
            middle = max(sum(low) / 2, 1e-12)
            low[not self._above(middle)] = middle
            middle = min(sum(high) / 2, 1 - 1e-12)
            high[self._below(middle)] = middle
        return Estimate(mean, min(low[0], mean), max(high[1], mean))

    def _above(self, mean: float) -> bool:
        return self._wins_bet(self._scores / mean)

    def _below(self, mean: float) -> bool:
        return self._wins_bet((1 - self._scores) / (1 - mean))

    def _wins_bet(self, payoffs: Floats) -> bool:
        wealth = np.log1p(np.outer(_STAKES, payoffs - 1)) @ self._counts
        return bool(np.logaddexp.reduce(wealth) - np.log(len(_STAKES)) >= self._threshold)
