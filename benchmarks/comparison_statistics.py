"""How often the 95% intervals of `casino compare` hold the truth, by simulation.

A simulated margin is a seed's strength, plus what the deck gives to every seed alike, plus the luck
of that seed on that deck, rounded to half points as a paired deck's margin is. The truth is zero.
Where two players differ on few decks, the margin is zero on the rest, and favours one on those.
"""

import argparse
import itertools
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from casino_agents.arena.match import forfeit_margin
from casino_agents.comparison.statistics import mean_margin, probability_of_improvement
from casino_env import Rules

SEED = 2027
SEEDS = (3, 5, 10)
DECKS = 200
MOST = forfeit_margin(Rules())
RARE_DECKS = (0.5, 3, 10, 30)  # on how many of the decks a pair of runs is expected to differ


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
        estimate = mean_margin(np.round(2 * margins) / 2, MOST)
        held += estimate.low <= 0 <= estimate.high
    return held / trials


def rare_coverage(
    seeds: int, expected: float, shared: bool, trials: int, rng: np.random.Generator
) -> float:
    """A deck that differs gives 0.5 to 10.5 points. If `shared`, it does so for all seeds alike."""
    truth, shape, held = 5.5 * expected / DECKS, (1 if shared else seeds, DECKS), 0
    for _ in range(trials):
        margins = (rng.random(shape) < expected / DECKS) * rng.integers(1, 22, shape) / 2
        estimate = mean_margin(np.broadcast_to(margins, (seeds, DECKS)), MOST)
        held += estimate.low <= truth <= estimate.high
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
    for shared, expected in itertools.product((True, False), RARE_DECKS):
        shares = (rare_coverage(seeds, expected, shared, trials, rng) for seeds in SEEDS)
        label = f"margin, {expected:g} decks differ, {'shared' if shared else 'by seed'}"
        print(label.ljust(44) + "".join(f"{share:10.1%}" for share in shares))
    for lead in (0, 1, 2):
        shares = (probability_coverage(seeds, lead, trials, rng) for seeds in SEEDS)
        label = f"probability of {ndtr(lead / 2**0.5):.0%}"
        print(label.ljust(44) + "".join(f"{share:10.1%}" for share in shares))


if __name__ == "__main__":
    main()
