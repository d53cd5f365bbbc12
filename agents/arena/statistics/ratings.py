"""Bradley-Terry ratings on the Elo scale, with intervals from a bootstrap over decks."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from .estimates import FEWEST_DECKS, Estimate, Floats

GROUPS = 512  # deck `d` belongs to group `d % GROUPS`, and the bootstrap reweights whole groups
REPLICATES = 2000
_FEW_DECKS = 50
_ELO = 400 / np.log(10)
_PRIOR = 0.5  # wins given to each bot of a pairing, so that one that never wins has a rating


class Ratings(NamedTuple):
    elo: list[Estimate]  # of no value for a bot that no finished game links to the others
    unseparated: list[tuple[int, int]]  # pairs whose difference has zero in its interval


def rate(
    pairings: Sequence[tuple[int, int]], wins: Floats, seed: int, anchor: int | None = None
) -> Ratings:
    """`wins`, (pairings, 2, GROUPS), holds each bot's wins by group of decks; a draw is half each.

    The bot `anchor` is rated zero, and the others' intervals are those of their lead over it.
    Without one, the mean rating is zero.
    """
    pairs, played = np.array(pairings), wins.any((1, 2))
    bots = pairs.max() + 1
    rated = _linked(pairs[played], bots, anchor)
    elo = [Estimate()] * bots
    if len(rated) < 2:
        return Ratings(elo, [])
    played &= np.isin(pairs[:, 0], rated)
    best, samples = _bootstrap(np.searchsorted(rated, pairs[played]).tolist(), wins[played], seed)
    if anchor is not None:
        zero = rated.index(anchor)
        best, samples = best - best[zero], samples - samples[:, [zero]]
    low, high = np.quantile(samples, [0.025, 0.975], axis=0)
    for bot, *row in zip(rated, best, low, high, strict=True):
        elo[bot] = Estimate(*map(float, row))
    unseparated = []
    for a, b in itertools.combinations(range(len(rated)), 2):
        below, above = np.quantile(samples[:, a] - samples[:, b], [0.025, 0.975])
        if not (below > 0 or above < 0):
            unseparated.append((rated[a], rated[b]))
    return Ratings(elo, unseparated)


def likeliest(pairings: Sequence[tuple[int, int]], wins: Floats) -> Floats:
    """The ratings alone, of bots that the pairings link. `wins` is as for `rate`."""
    return fit(pairings, wins.sum(2)[None] + _PRIOR)[0]


def _linked(pairs: NDArray[np.int64], bots: int, anchor: int | None) -> list[int]:
    """The bots that these pairings link to the anchor, or else the most that they link at all."""
    groups = np.arange(bots)
    for a, b in pairs:
        groups[groups == groups[b]] = groups[a]
    chosen = np.bincount(groups).argmax() if anchor is None else groups[anchor]
    return np.flatnonzero(groups == chosen).tolist()


def _bootstrap(
    pairings: Sequence[tuple[int, int]], wins: Floats, seed: int
) -> tuple[Floats, Floats]:
    """The likeliest ratings, and `REPLICATES` others, which are NaN if the decks are too few.

    The bootstrap is Bayesian: exponential weights in place of counts. A group has one weight in
    all pairings, since they share their decks. The prior's wins are reweighted too, or a bot that
    never won would have an interval of no width.
    """
    rng = np.random.default_rng(seed)
    used = wins[:, :, wins.any((0, 1))]
    weights = rng.exponential(size=(REPLICATES, used.shape[2]))
    replicates = np.einsum("rg,pbg->rpb", weights, used)
    replicates += rng.gamma(_PRIOR, size=replicates.shape).clip(1e-4)
    best = likeliest(pairings, wins)
    if (decks := used.shape[2]) < FEWEST_DECKS:
        return best, np.full((REPLICATES, len(best)), np.nan)
    samples = np.concatenate([fit(pairings, part) for part in np.array_split(replicates, 8)])
    if decks < _FEW_DECKS:  # a bootstrap is too sure of a small sample
        stretch = stdtrit(decks - 1, 0.975) / 1.96 * np.sqrt((decks + 1) / (decks - 1))
        samples = best + (samples - best) * stretch
    return best, samples


def fit(pairings: Sequence[tuple[int, int]], wins: Floats) -> Floats:
    """The likeliest ratings, (R, bots), for `wins`, (R, pairings, 2), by Newton's method."""
    first, second = np.array(pairings).T
    bots, games = max(first.max(), second.max()) + 1, wins.sum(2)
    signs = np.eye(bots)[first] - np.eye(bots)[second]
    ratings = np.zeros((len(wins), bots))
    for _ in range(200):
        chance = 1 / (1 + np.exp(ratings[:, second] - ratings[:, first]))
        gradient = (wins[:, :, 0] - games * chance) @ signs
        curvature = np.zeros((len(wins), bots, bots))
        curvature[:, first, second] = curvature[:, second, first] = -games * chance * (1 - chance)
        curvature[:, range(bots), range(bots)] = 1e-9 - curvature.sum(2)
        # Adding a constant to every entry keeps the mean rating at zero.
        step = np.linalg.solve(curvature + 1, gradient[:, :, None])[:, :, 0]
        size = np.ptp(step, axis=1, keepdims=True)
        ratings += step / np.maximum(size, 1)
        if size.max() < 1e-7:
            break
    return _ELO * (ratings - ratings.mean(1, keepdims=True))
