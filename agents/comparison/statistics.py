"""95% intervals that cover both the luck of the training seeds and the luck of the decks.

`benchmarks/comparison_statistics.py` measures how often they hold the truth.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri, stdtrit

from ..arena.statistics.estimates import FEWEST_DECKS, Estimate, Floats, unseen_variance

# How fast the critical value moves from the decks' to the seeds', as their share of the variance
# grows. With three seeds, 1 (Cochran's rule) covers over 97%, and Satterthwaite's rule under 93%.
_BLEND = 1.5


def mean_margin(margins: Floats, most: float) -> Estimate:
    """The mean of `margins`, (seeds, decks), for new seeds on new decks. None can exceed `most`.

    The spread of the seeds' means holds all the noise but that which a deck gives to every seed
    alike, and a two-way analysis of variance finds that. Seeds may agree by chance, so the interval
    is never narrower than that over the decks alone, which is all that one seed gets. With too few
    decks, its ends are NaN.
    """
    (seeds, decks), mean = margins.shape, float(margins.mean())
    if decks < FEWEST_DECKS:
        return Estimate(mean)
    by_seed, by_deck = margins.mean(1), margins.mean(0)
    deck_variance = by_deck.var(ddof=1) / decks + unseen_variance(by_deck, most)
    critical = stdtrit(decks - 1, 0.975)
    half = critical * deck_variance**0.5
    if seeds > 1 and (seed_variance := by_seed.var(ddof=1) / seeds):
        residuals = margins - by_seed[:, None] - by_deck + mean
        counted_twice = (residuals**2).sum() / ((seeds - 1) * (decks - 1) * seeds * decks)
        variance = seed_variance + max(deck_variance - counted_twice, 0.0)
        critical += (stdtrit(seeds - 1, 0.975) - critical) * (seed_variance / variance) ** _BLEND
        half = max(half, critical * variance**0.5)
    return Estimate(mean, mean - float(half), mean + float(half))


def mean_over_seeds(figures: Floats) -> Estimate:
    """Student's interval for a figure that is exact for each seed, and never below zero.

    Seeds that all give the same, as a lone one does, say nothing of the spread: the ends are NaN.
    """
    mean = float(figures.mean())
    if np.ptp(figures) < 1e-9:
        return Estimate(mean)
    half = float(stdtrit(len(figures) - 1, 0.975) * figures.std(ddof=1) / len(figures) ** 0.5)
    return Estimate(mean, max(mean - half, 0.0), mean + half)


def probability_of_improvement(scores: Floats, others: Floats) -> Estimate:
    """The chance that a run of one group outscores a run of another, a tie counting half.

    Both are (runs, tasks). As in rliable, it is the Mann-Whitney statistic averaged over the tasks.
    The interval is a score interval on Hanley and McNeil's variance, where rliable's is a
    bootstrap: that has no width whenever a few runs all fall on one side.
    """
    chance = float(np.sign(scores[:, None] - others).mean() + 1) / 2
    pairs, runs = len(scores) * len(others), (len(scores) + len(others)) / 2

    def excess(truth: float, seen: float) -> float:
        shared_runs = (runs - 1) * ((1 - truth) / (2 - truth) + truth / (1 + truth))
        variance = truth * (1 - truth) * (1 + shared_runs) / pairs
        return (seen - truth) ** 2 - ndtri(0.975) ** 2 * variance

    below, above = chance - 0.5 / pairs, chance + 0.5 / pairs  # it moves in steps of one pair
    low = brentq(excess, 0, below, (below,)) if below > 0 else 0.0
    high = brentq(excess, above, 1, (above,)) if above < 1 else 1.0
    return Estimate(chance, low, high)
