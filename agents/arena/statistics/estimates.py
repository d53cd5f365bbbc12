"""Means with 95% intervals over decks, from running sums: memory does not grow with the decks."""

from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Floats = NDArray[np.float64]

FOLDS = 16
FEWEST_DECKS = 4  # for an interval
_FEWEST_ALIKE = 10  # for one of no width: fewer decks may all give the same by chance
_SHRINKAGE = 16.0  # in decks' worth of evidence that a coefficient is zero


class Estimate(NamedTuple):
    """Its ends are NaN if too few decks were played, and its value too if no game counts."""

    value: float = nan
    low: float = nan
    high: float = nan


def half_width(decks: int, variance: float, level: bool = False) -> float:
    """Of Student's interval for a mean over decks, or NaN if they are too few for one.

    Bots that are `level` on every deck need no more decks than others: a bot is so with its copy.
    """
    if decks < (FEWEST_DECKS if variance > 1e-9 or level else _FEWEST_ALIKE):
        return nan
    return float(stdtrit(decks - 1, 0.975)) * (variance / decks) ** 0.5


class Moments:
    """Sums of the columns of one row a deck, and of their products, kept apart for each fold."""

    def __init__(self, columns: int) -> None:
        self.decks = 0
        self._products = np.zeros((FOLDS, columns + 1, columns + 1))  # the last column is all ones

    def add(self, rows: Floats) -> None:
        rows = np.column_stack([rows, np.ones(len(rows))])
        for offset in range(min(FOLDS, len(rows))):
            fold = rows[offset::FOLDS]
            self._products[(self.decks + offset) % FOLDS] += np.einsum("di,dj->ij", fold, fold)
        self.decks += len(rows)

    def mean(self, weights: Floats) -> Estimate:
        """Student's interval for a weighted sum of columns; `weights` may have a row a fold."""
        mean, variance = self.mean_and_variance(weights)
        half = half_width(self.decks, variance, level=abs(mean) < 1e-9)
        return Estimate(mean, mean - half, mean + half)

    def rate(self, weights: Floats, offset: float = 0.0, unless: Floats | None = None) -> Estimate:
        """Wilson's interval, for as many independent games as would give the decks' variance.

        Where every deck gave the same, that is taken to be one game a deck. The games that
        `unless` picks are left out, and the variance is then that of a ratio.
        """
        unless = 0 * weights if unless is None else unless
        counted = 1 - self.mean_and_variance(unless)[0]
        if counted < 1e-12:
            return Estimate()
        rate = min(max((self.mean_and_variance(weights)[0] + offset) / counted, 0.0), 1.0)
        if self.decks < FEWEST_DECKS:
            return Estimate(rate)
        variance = self.mean_and_variance(weights + rate * unless)[1] / counted**2
        games = self.decks * (rate * (1 - rate) / variance if variance > 1e-12 else counted)
        spread = float(stdtrit(self.decks - 1, 0.975)) ** 2 / games
        middle = (rate + spread / 2) / (1 + spread)
        half = (spread * (rate * (1 - rate) + spread / 4)) ** 0.5 / (1 + spread)
        return Estimate(rate, min(max(middle - half, 0), rate), max(min(middle + half, 1), rate))

    def mean_and_variance(self, weights: Floats) -> tuple[float, float]:
        products = self._products
        weights = np.broadcast_to(weights, (FOLDS, products.shape[1] - 1))
        total = np.einsum("fi,fi", weights, products[:, :-1, -1])
        squares = np.einsum("fi,fij,fj", weights, products[:, :-1, :-1], weights)
        variance = max(squares - total**2 / self.decks, 0) / (self.decks - 1)
        return float(total / self.decks), float(variance)

    def controlled(self, target: int, controls: slice) -> Floats:
        """Weights for `target` less its regression on `controls`, whose expected values are zero.

        Each fold's coefficients are fitted on the other folds. They are then independent of what
        they multiply, so the mean stays unbiased for any number of decks.
        """
        weights = np.zeros((FOLDS, self._products.shape[1] - 1))
        weights[:, target] = 1
        for fold in range(min(FOLDS, self.decks)):
            others = np.delete(self._products, fold, axis=0).sum(0)
            decks = others[-1, -1]
            centred = (others - np.outer(others[-1], others[-1]) / decks)[:-1, :-1]
            ridge = np.diag(np.diag(others[:-1, :-1])[controls] * _SHRINKAGE / decks + 1e-9)
            covariance = centred[controls, controls] + ridge
            weights[fold, controls] = -np.linalg.solve(covariance, centred[controls, target])
        return weights
