"""What a view costs as each kind of array, as text, and as a move, over deals of `classic`.

It also runs under the Python of an earlier release, to compare.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from speed.timing import Trial, median_rates

from casino_agents import load
from casino_env import SelfPlayEnv, View, Views

GAMES, STEPS, REPEATS = 256, 64, 5
BATCHED = (Views.observe, Views.histories, Views.previews, Views.afterstates)


def sample_views() -> list[Views]:
    """The views at every step of random play."""
    env, rng, batches = SelfPlayEnv(GAMES), np.random.default_rng(0), []
    _, info = env.reset(seed=0)
    for _ in range(STEPS):
        batches.append(env.views())
        masks = info["action_mask"]
        *_, info = env.step(np.argmax(masks * (1 + rng.random(masks.shape)), axis=1))
    return batches


def trial(encode: Callable[[Any], object], inputs: list[Any], views_each: int) -> Trial:
    def run() -> int:
        for one in inputs:
            encode(one)
        return len(inputs) * views_each

    return Trial(run)


def main() -> None:
    batches = sample_views()
    trials = {encode.__name__: trial(encode, batches, GAMES) for encode in BATCHED}
    views = [view for batch in batches for view in batch[:4]]
    written = [(view.to_text(), view.rules, view.history) for view in views]
    openings = [View.from_text(*given) for given in written]  # each at the start of its move
    trials["to_text"] = trial(View.to_text, views, 1)
    trials["from_text, with history"] = trial(lambda given: View.from_text(*given), written, 1)
    trials["pretrained.choose"] = trial(load("pretrained").choose, openings, 1)
    for name, rate in median_rates(trials, REPEATS).items():
        print(f"{name:<24} {1e6 / rate:8.2f} µs a view")


if __name__ == "__main__":
    main()
