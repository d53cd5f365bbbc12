"""Random numbers by SplitMix64. Keys and streams are int64, so that they mix with other fields."""

import numpy as np

from ..compiler.jit import inner
from .bits import count, lowest
from .layout import State

_STEP = np.uint64(0x9E3779B97F4A7C15)


@inner
def derive(key: int, index: int) -> int:
    """The `index`-th number of the stream that `key` names; itself fit to be a key."""
    x = np.uint64(key) + np.uint64(index + 1) * _STEP
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(x ^ (x >> np.uint64(31)))  # type: ignore[return-value]


@inner
def scale_down(number: int, limit: int) -> int:
    """A random number as a choice below `limit`. With 52 choices the bias is under 1e-13."""
    return ((number & ((1 << 52) - 1)) * limit) >> 52


@inner
def next_random(g: State) -> int:
    g.noise = np.int64(np.uint64(g.noise) + _STEP)
    return derive(g.noise, 0)


@inner
def random_below(g: State, limit: int) -> int:
    """A choice below `limit` (at most 2,047), from the state's own stream."""
    return scale_down(next_random(g), limit)


@inner
def random_fraction(g: State) -> float:
    return (next_random(g) & ((1 << 53) - 1)) / (1 << 53)


@inner
def random_member(g: State, members: int) -> int:
    """One of a set that is not empty. A set of one draws no number."""
    if members & (members - 1):
        for _ in range(random_below(g, count(members))):
            members &= members - 1
    return lowest(members)
