"""A shaped reward: pay for cards and spades as they are taken, before their majorities score.

python examples/shaped_reward.py --decisions 1000000 --test-deals 4000
casino train quick --set reward=examples/shaped_reward.py:with_majorities
"""

import argparse

import numpy as np

from casino_agents import train
from casino_env import OBSERVATION_SLICES

CARD, SPADE = 0.15, 0.2  # in points


def potential(observations: np.ndarray, players: int) -> np.ndarray:
    """What each seat's pile promises, (N, players), with seats clockwise from the observer's."""
    cards = observations[:, OBSERVATION_SLICES["pile_cards"]]
    spades = observations[:, OBSERVATION_SLICES["pile_spades"]]
    return (CARD * cards + SPADE * spades)[:, :players]


def with_majorities(step) -> np.ndarray:
    """The advance is taken back at the end, so a deal's rewards still add up to its margin."""
    before, after = (potential(seen, step.rules.players) for seen in (step.before, step.after))
    return step.margins + np.where(step.ended[:, None], 0, after) - before


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=8000)
    parser.add_argument("--test-deals", type=int, default=40)
    settings = parser.parse_args()

    overrides = {
        "budget.decisions": settings.decisions,
        "evaluation": {"baselines": "greedy", "times": 0, "final_decks": settings.test_deals // 2},
    }
    for name, reward in {"shaped": f"{__file__}:with_majorities", "plain": "margin"}.items():
        margin = train("quick", overrides=overrides | {"reward": reward}).margins["greedy"]
        print(f"{name}: {margin.mean:+.2f} +/- {margin.half_width:.2f} a deal against greedy")
