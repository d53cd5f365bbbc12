"""Times trials in turn, so that a slow spell of the machine falls on all of them alike."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

Key = TypeVar("Key")


class Trial(NamedTuple):
    run: Callable[[], int]  # returns how much work it did
    prepare: Callable[[], object] = lambda: None  # before each run, and not timed
    size: int = 0  # of one observation, or other output, in bytes


def rate(trial: Trial) -> float:
    trial.prepare()
    started = time.perf_counter()
    work = trial.run()
    return work / (time.perf_counter() - started)


def median_rates(trials: Mapping[Key, Trial], repeats: int) -> dict[Key, float]:
    """Work a second, after one round of warm-up."""
    rounds = [{key: rate(trial) for key, trial in trials.items()} for _ in range(1 + repeats)]
    return {key: statistics.median(rates[key] for rates in rounds[1:]) for key in trials}
