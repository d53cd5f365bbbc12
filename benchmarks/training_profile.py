"""Where one thread's CPU time goes in `quick`, in microseconds a decision.

It trains for a while first, since a trained network skips more inputs and more actions.
"""

import argparse
import time
from collections import Counter
from unittest.mock import patch

from casino_agents.network.afterstate_layers import Layers
from casino_agents.network.pytorch import compiled
from casino_agents.training.run.config import ready_configs
from casino_agents.training.run.learner import Learner
from casino_agents.training.run.overrides import load_config
from casino_agents.training.selfplay.games import SelfPlay
from casino_agents.training.selfplay.optimizer import Optimizer
from casino_agents.training.selfplay.tables import Table

PARTS = {  # each is charged only what the others are not
    "rollout: features": (Table, "afterstates"),
    "rollout: forward pass": (Layers, "forward"),
    "rollout: step": (Table, "step"),
    "rollout: sampling and storing": (SelfPlay, "rollout"),
    "update: forward pass": (Layers, "trace"),
    "update: backward pass": (compiled, "backward"),
    "update: minibatches, and the loss in torch": (Optimizer, "fit"),
    "update: optimizer": (Optimizer, "_follow"),
    "returns, and the run's own work": (Learner, "learn"),
}
spent = Counter()


def timed(name, function):
    def call(*arguments, **options):
        started = time.thread_time() - spent.total()
        result = function(*arguments, **options)
        spent[name] += time.thread_time() - spent.total() - started
        return result

    return call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", default="1e6", help="of which the last half is timed")
    parser.add_argument("--algorithm", default="ppo")
    args = parser.parse_args()
    settings = [f"budget.decisions={args.decisions}", f"algorithm={args.algorithm}", "threads=1"]
    learner = Learner(load_config(ready_configs()["quick"], [*settings, "device=cpu"])[0])
    while learner.spent < 0.5:
        learner.learn()
    for name, (owner, attribute) in PARTS.items():
        patch.object(owner, attribute, timed(name, getattr(owner, attribute))).start()
    before = learner.progress.decisions
    while learner.spent < 1:
        learner.learn()
    millions = (learner.progress.decisions - before) / 1e6
    for name in PARTS:
        print(f"{spent[name] / millions:5.1f} {spent[name] / spent.total():4.0%}  {name}")
    print(f"{spent.total() / millions:5.1f} µs a decision")


if __name__ == "__main__":
    main()
