"""Means with 95% intervals over decks, from running sums: memory does not grow with the decks."""

from collections import Counter
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

Floats = NDArray[np.float64]

FOLDS = 16
FEWEST_DECKS = 4  # for an interval
_UNSEEN_DECKS = 4.0  # benchmarks/tournament_statistics.py shows the coverage that this gives
_ORDINARY_SHARE = 1 / 3  # of the decks: two ordinary bots are level on fewer
_NEARLY_ALL = 0.8
_SHRINKAGE = 16.0  # in decks' worth of evidence that a coefficient is zero


class Estimate(NamedTuple):
    """Its ends are NaN if too few decks were played, and its value too if no game counts."""

    value: float = nan
    low: float = nan
    high: float = nan


def tally_margins(margins: Floats) -> Counter[float]:
    """How many decks gave each margin."""
    return Counter(margins.round(6).tolist())


def unseen_variance(margins: Floats, most: float) -> float:
    """What the variance of the mean of `margins`, (decks,), lacks if most of them are alike."""
    return _unseen(tally_margins(margins), float(margins.var(ddof=1)), most)


def _unseen(margins: Counter[float], variance: float, most: float) -> float:
    """Where few decks differ from the rest, a sample that missed some understates the variance.

    So a few more are imagined, as in Agresti and Coull's interval for a rate. Their size is the
    mean square of those that were seen, and of one that differs by the `most` that it can. They
    count in full if all decks are alike, and not at all in an ordinary pairing. Decks are alike
    if they are level, or if nearly all give one margin, as against a bot that mostly forfeits.
    """
    decks, commonest = margins.total(), max(margins.values())
    alike = commonest if commonest > _NEARLY_ALL * decks else margins[0]
    weight = max((alike - 1) / (decks - 1) - _ORDINARY_SHARE, 0) / (1 - _ORDINARY_SHARE)
    square = (variance * (decks - 1) + most**2) / (decks - alike + 1)
    imagined = float(ndtri(0.975) / stdtrit(decks - 1, 0.975)) ** 2  # so not widened as Student's
    return _UNSEEN_DECKS * weight * square * imagined / decks**2


def mean_of_groups(sums: Floats, decks: int) -> Estimate:
    """The mean of some decks, from their `sums` in G groups, of which deck `d` is in `d % G`."""
    groups, mean = len(sums), float(sums.sum() / decks)
    if groups < FEWEST_DECKS:
        return Estimate(mean)
    errors = sums - mean * (decks // groups + (np.arange(groups) < decks % groups))
    variance = errors @ errors * groups / (groups - 1) / decks**2
    half = float(stdtrit(groups - 1, 0.975) * variance**0.5)
    return Estimate(mean, mean - half, mean + half)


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

    def column(self, number: int) -> Floats:
        """The weights that pick one column."""
        return np.eye(self._products.shape[1] - 1)[number]

    def margin(self, weights: Floats, margins: Counter[float], most: float) -> Estimate:
        """Student's interval for a weighted sum of columns; `weights` may have a row a fold.

        `margins` counts the decks that gave each margin, and none can exceed `most`.
        """
        mean, variance = self.mean_and_variance(weights)
        if self.decks < FEWEST_DECKS:
            return Estimate(mean)
        variance = variance / self.decks + _unseen(margins, variance, most)
        half = float(stdtrit(self.decks - 1, 0.975)) * variance**0.5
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
        variance = max(squares - total**2 / self.decks, 0) / max(self.decks - 1, 1)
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
