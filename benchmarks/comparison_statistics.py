"""How often the 95% intervals of `casino compare` hold the truth, by simulation.

A simulated margin is a seed's strength, plus what the deck gives to every seed alike, plus the luck
of that seed on that deck, rounded to half points as a paired deck's margin is. The truth is zero.
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from casino_agents.comparison.statistics import mean_margin, probability_of_improvement

SEED = 2027
SEEDS = (3, 5, 10)
DECKS = 200


class Noise(NamedTuple):
    """Standard deviations, in points a deal."""

    seed: float
    deck: float
    seed_on_deck: float


NOISES = {
    "seeds dominate": Noise(1.0, 1.0, 3.0),
    "seeds and decks alike": Noise(0.2, 2.0, 2.5),
    "decks alone, each seed's own luck": Noise(0.0, 0.0, 3.0),
    "decks alone, mostly shared luck": Noise(0.0, 3.0, 1.0),
}


def margin_coverage(seeds: int, noise: Noise, trials: int, rng: np.random.Generator) -> float:
    held = 0
    for _ in range(trials):
        margins = rng.normal(0, noise.seed, (seeds, 1)) + rng.normal(0, noise.deck, DECKS)
        margins += rng.normal(0, noise.seed_on_deck, (seeds, DECKS))
        estimate = mean_margin(np.round(2 * margins) / 2)
        held += estimate.low <= 0 <= estimate.high
    return held / trials


def probability_coverage(seeds: int, lead: float, trials: int, rng: np.random.Generator) -> float:
    """With one baseline, and one group ahead by `lead` standard deviations of a run's score."""
    truth, held = ndtr(lead / 2**0.5), 0
    for _ in range(trials):
        scores, others = rng.normal(size=(2, seeds, 1))
        estimate = probability_of_improvement(scores + lead, others)
        held += estimate.low <= truth <= estimate.high
    return held / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000)
    trials, rng = parser.parse_args().trials, np.random.default_rng(SEED)
    print(f"{trials:,} trials each".ljust(44) + "".join(f"{n:>4} seeds" for n in SEEDS))
    for name, noise in NOISES.items():
        shares = (margin_coverage(seeds, noise, trials, rng) for seeds in SEEDS)
        print(f"margin, {name}".ljust(44) + "".join(f"{share:10.1%}" for share in shares))
    for lead in (0, 1, 2):
        shares = (probability_coverage(seeds, lead, trials, rng) for seeds in SEEDS)
        label = f"probability of {ndtr(lead / 2**0.5):.0%}"
        print(label.ljust(44) + "".join(f"{share:10.1%}" for share in shares))


if __name__ == "__main__":
    main()
