"""The other runner in race.py: MaskablePPO on `CasinoVecEnv`, against `greedy` itself.

It prints a line of JSON for each evaluation, during which its clock stands still.
"""

import argparse
import json
import runpy
import time
from pathlib import Path

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback

from casino_agents import load
from casino_agents.arena.match import play_match
from casino_env import Rules, Views
from casino_env.agent import DecidingAgent
from casino_env.envs.sb3 import CasinoVecEnv

RECIPE = runpy.run_path(str(Path(__file__).resolve().parents[1] / "examples" / "sb3_training.py"))


class Player(DecidingAgent):
    reads_history = False

    def __init__(self, model: MaskablePPO) -> None:
        self.model = model

    def decide(self, views: Views) -> np.ndarray:
        observations, masks = views.observe()
        return self.model.predict(observations, action_masks=masks, deterministic=True)[0]


class Timer(BaseCallback):
    """Evaluates between updates, and stops at the target or the cap."""

    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__()
        self.args, self.seconds, self.due, self.over = args, 0.0, args.first, False

    def _on_training_start(self) -> None:
        self.start_up = self.resumed = time.process_time()

    def _on_rollout_start(self) -> None:
        args = self.args
        self.seconds += time.process_time() - self.resumed
        if self.seconds >= min(self.due, args.cap):
            self.due += args.every
            margin = play_match(
                Player(self.model), load("greedy"), Rules(), args.decks, args.deck_seed
            ).margin
            point = {"seconds": self.seconds, "start_up": self.start_up}
            point |= {"decisions": self.num_timesteps, "margin": margin.mean}
            print(json.dumps(point), flush=True)
            self.over = margin.mean >= args.target or self.seconds >= args.cap
        self.resumed = time.process_time()

    def _on_step(self) -> bool:
        return not self.over


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--defaults", action="store_true", help="SB3's, in place of the recipe")
    parser.add_argument("--steps", type=int, default=RECIPE["STEPS"], help="of the falling rate")
    clock = {"cap": 120.0, "first": 0.0, "every": 3.0}
    for name, default in (
        clock | {"seed": 100, "target": 3.0, "decks": 2000, "deck_seed": 100}
    ).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)
    args = parser.parse_args()
    torch.set_num_threads(1)
    if args.defaults:
        envs = CasinoVecEnv(8, opponent="greedy")
        model = MaskablePPO("MlpPolicy", envs, seed=args.seed, device="cpu")
    else:
        model = RECIPE["tuned"](CasinoVecEnv(1024, opponent="greedy"), args.seed)
        falling = model.lr_schedule
        model.lr_schedule = lambda _: falling(1 - model.num_timesteps / args.steps)
    model.learn(10**10, Timer(args))


if __name__ == "__main__":
    main()
