"""One agent's margin over another, on decks that it plays from every seat."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from math import isnan
from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from casino_env import Rules
from casino_env.agent import BatchAgent
from casino_env.envs.runner.batch import Batch

from .statistics.estimates import half_width

_CHUNK = 2048  # decks at a time

Watcher = Callable[[int], None]


class Margin(NamedTuple):
    """Points a deal, with half the width of its 95% interval over decks, or None for too few."""

    mean: float
    half_width: float | None
    decks: int

    def __str__(self) -> str:
        interval = "" if self.half_width is None else f" ± {self.half_width:.2f}"
        return f"{self.mean:+.2f}{interval}"

    def to_dict(self) -> dict[str, float | None]:
        return {"decks": self.decks, "margin": self.mean, "half_width": self.half_width}

    def lower_bound(self, tries: int) -> float:
        """The interval's lower end, widened by Bonferroni's rule for the best of several tries."""
        if self.half_width is None:
            return -np.inf
        widening = stdtrit(self.decks - 1, 1 - 0.025 / tries) / stdtrit(self.decks - 1, 0.975)
        return self.mean - self.half_width * float(widening)


def paired_margins(
    agent: BatchAgent,
    opponent: BatchAgent,
    rules: Rules,
    decks: int,
    seed: int,
    watch: Watcher | None = None,
) -> np.ndarray:
    """Play `agent` as each side in turn, with `opponent` as the others: its mean on each deck.

    `watch` is told about once a second how many decks are done.
    """
    margins, first, size = np.zeros(decks), 0, 1 if watch else _CHUNK
    while first < decks:
        count, started = min(size, decks - first), perf_counter()
        for side in range(rules.sides):
            lineup = [int(seat % rules.sides != side) for seat in range(rules.players)]
            with _fresh(agent) as ours, _fresh(opponent) as theirs:
                batch = Batch(rules, count, agents=[ours, theirs], lineup=lineup)
                batch.reset((seed << 64) + first)
            margins[first : first + count] += batch.collect()[0][:, side] / rules.sides
        first += count
        if watch:
            watch(first)
            size = min(2 * size, _CHUNK) if perf_counter() - started < 0.5 else size
    return margins


def _fresh(agent: BatchAgent) -> AbstractContextManager[BatchAgent]:
    """With no memory. Only a copy is ours to close."""
    fresh = agent.fresh()
    return nullcontext(agent) if fresh is agent else closing(fresh)


def margin_against(
    agent: BatchAgent,
    opponent: BatchAgent,
    rules: Rules,
    decks: int,
    seed: int,
    watch: Watcher | None = None,
) -> Margin:
    margins = paired_margins(agent, opponent, rules, decks, seed, watch)
    half = half_width(decks, float(margins.var(ddof=1)), level=not margins.any())
    return Margin(float(margins.mean()), None if isnan(half) else half, decks)
