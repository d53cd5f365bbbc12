"""One agent's margin over another, on decks that it plays from every seat."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from casino_env import Rules
from casino_env.agent import BatchAgent
from casino_env.envs.runner.batch import Batch

_CHUNK = 2048  # decks at a time


class Margin(NamedTuple):
    """Points a deal, with half the width of its 95% interval over decks."""

    mean: float
    half_width: float
    decks: int

    def __str__(self) -> str:
        return f"{self.mean:+.2f} ± {self.half_width:.2f}"


def paired_margins(
    agent: BatchAgent, opponent: BatchAgent, rules: Rules, decks: int, seed: int
) -> np.ndarray:
    """Play `agent` as each side in turn, with `opponent` as the others: its mean on each deck."""
    margins = np.zeros(decks)
    for first in range(0, decks, _CHUNK):
        count = min(_CHUNK, decks - first)
        for side in range(rules.sides):
            lineup = [int(seat % rules.sides != side) for seat in range(rules.players)]
            batch = Batch(rules, count, agents=[agent.fresh(), opponent.fresh()], lineup=lineup)
            batch.reset((seed << 64) + first)
            margins[first : first + count] += batch.collect()[0][:, side] / rules.sides
    return margins


def margin_against(
    agent: BatchAgent, opponent: BatchAgent, rules: Rules, decks: int, seed: int
) -> Margin:
    margins = paired_margins(agent, opponent, rules, decks, seed)
    half_width = stdtrit(decks - 1, 0.975) * margins.std(ddof=1) / decks**0.5
    return Margin(float(margins.mean()), float(half_width), decks)
