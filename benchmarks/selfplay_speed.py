"""Decisions a second of the self-play environment on one core, with observation and mask.

Random actions are recorded first and then replayed, so that only the environment is timed.
"""

import argparse
import statistics
import time

import numpy as np

from casino_env import SelfPlayEnv
from casino_env.rules import PRESETS


def record_actions(env: SelfPlayEnv, steps: int) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    _, info = env.reset(seed=0)
    actions = []
    for _ in range(steps):
        mask = info["action_mask"]
        actions.append((mask * (1 + rng.random(mask.shape, np.float32))).argmax(1))
        info = env.step(actions[-1])[-1]
    return actions


def rate(env: SelfPlayEnv, actions: list[np.ndarray], previews: bool) -> float:
    env.reset(seed=0)
    started = time.perf_counter()
    for step in actions:
        env.step(step)
        if previews:
            env.previews()
    return env.num_envs * len(actions) / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=4096)
    parser.add_argument("--steps", type=int, default=150)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    print(f"{'rules':<10}{'decisions/s':>14}{'with previews':>16}")
    for name in PRESETS:
        env = SelfPlayEnv(args.games, rules=name)
        actions = record_actions(env, args.steps)
        env.previews()
        plain = statistics.median(rate(env, actions, False) for _ in range(args.repeats))
        print(f"{name:<10}{plain:>14,.0f}{rate(env, actions, True):>16,.0f}", flush=True)


if __name__ == "__main__":
    main()
