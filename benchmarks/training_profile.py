"""Where one thread's time goes in `quick`, and how near the update comes to the matrix rate.

It trains for a while first, since a trained network skips more inputs and more actions. The matrix
rate is torch's own, on large matrices of the type that the update uses.
"""

import argparse
import time
from collections import Counter
from itertools import pairwise
from unittest.mock import patch

import torch

from casino_agents.network import appraisers
from casino_agents.training.run.config import ready_configs
from casino_agents.training.run.learner import Learner
from casino_agents.training.run.overrides import load_config
from casino_agents.training.selfplay.games import SelfPlay
from casino_agents.training.selfplay.optimizer import Optimizer
from casino_agents.training.selfplay.tables import Table
from casino_env.core.encoding.afterstate_slices import BASIC_SIZE

PARTS = {
    "features": (appraisers, "afterstates_of"),
    "forward": (appraisers, "run_layers"),
    "step": (Table, "step"),
    "rollout": (SelfPlay, "rollout"),
    "optimizer": (Optimizer, "_follow"),
}
spent = Counter()


def timed(name, function):
    def call(*arguments, **options):
        started = time.perf_counter()
        result = function(*arguments, **options)
        spent[name] += time.perf_counter() - started
        spent["rows"] += len(result.decisions.actions) if name == "rollout" else 0
        return result

    return call


def matrix_rate(dtype: torch.dtype) -> float:
    square, times = torch.randn(1024, 1024).to(dtype), []
    for _ in range(10):
        started = time.perf_counter()
        square @ square
        times.append(time.perf_counter() - started)
    return 2 * 1024**3 / min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", default="8e5", help="of which the last half is timed")
    settings = [f"budget.decisions={parser.parse_args().decisions}", "threads=1", "device=cpu"]
    learner = Learner(load_config(ready_configs()["quick"], settings)[0])
    while learner.spent < 0.5:
        learner.learn()
    for name, (owner, attribute) in PARTS.items():
        patch.object(owner, attribute, timed(name, getattr(owner, attribute))).start()
    started = time.perf_counter()
    while learner.spent < 1:
        learner.learn()
    total = time.perf_counter() - started
    gradients = total - spent["rollout"] - spent["optimizer"]
    compiled = {name: spent[name] for name in ("features", "forward", "step")}
    shares = {f"rollout: {name}": seconds for name, seconds in compiled.items()} | {
        "rollout: sampling and storing": spent["rollout"] - sum(compiled.values()),
        "update: returns, losses and gradients": gradients,
        "update: optimizer": spent["optimizer"],
    }
    for name, seconds in shares.items():
        print(f"{seconds / total:4.0%}  {name}")
    first, *others = (a * b for a, b in pairwise([BASIC_SIZE, *learner.config.network.widths]))
    operations = spent["rows"] * (4 * first + 6 * sum(others))  # the inputs need no gradient
    dtype = learner.player().precision
    print(
        f"Gradients run at {operations / gradients / 1e9:.0f} GFLOP/s, and large matrices at "
        f"{matrix_rate(dtype) / 1e9:.0f}, in {dtype}."
    )


if __name__ == "__main__":
    main()
