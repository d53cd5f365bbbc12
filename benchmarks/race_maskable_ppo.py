"""The other runner in race.py: MaskablePPO on `CasinoVecEnv`, against `greedy` itself.

It prints a line of JSON for each evaluation, during which its clock stands still.

The defaults are the best of 16 trials of 40 seconds, on other seeds and decks; the best few were
within the noise of each other. The trials covered 256 to 1,024 games, 4 to 16 steps, minibatches of
256 to 2,048, 1 to 3 epochs, level and falling learning rates of 0.002 to 0.01, lambdas of 0 to 0.6,
entropy weights of 0.01 to 0.1, value weights of 0.5 and 1, one layer of 128 to 256 or two of 128,
and scaled or standardised observations. In all of them there was no discount, rewards were
normalised, constant features dropped, the layers shared, and torch's argument checks off.
"""

import argparse
import json
import time
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, create_mlp
from stable_baselines3.common.vec_env import VecNormalize

from casino_agents import load
from casino_agents.arena.match import play_match
from casino_env import Rules, Views
from casino_env.agent import DecidingAgent
from casino_env.core.encoding.observations import OBSERVATION
from casino_env.envs.sb3 import CasinoVecEnv

SETTINGS = {
    "envs": 1024,
    "steps": 8,
    "minibatch": 1024,
    "epochs": 1,
    "learning_rate": 6e-3,
    "anneal_seconds": 40.0,  # over which the learning rate falls to a tenth; 0 keeps it level
    "gae_lambda": 0.2,
    "entropy": 0.09,
    "value_weight": 0.5,
    "width": 256,
    "depth": 1,
    "standardise": 1,  # 1 centres and scales features by a sample; 0 uses the layout's scales
    "threads": 2,
}


class Trunk(BaseFeaturesExtractor):
    """Layers that policy and value share, on the scaled features that vary under these rules."""

    def __init__(self, space: spaces.Box, width: int, depth: int, standardise: int) -> None:
        super().__init__(space, width)
        sample = sample_observations()
        self.varying = torch.from_numpy(np.flatnonzero(sample.std(0)))
        sample = sample[:, self.varying]
        self.mean = torch.from_numpy(sample.mean(0)) * standardise
        scale = 1 / (sample.std(0) + 0.1) if standardise else OBSERVATION.scales()[self.varying]
        self.scale = torch.from_numpy(scale)
        self.layers = torch.nn.Sequential(*create_mlp(len(self.varying), 0, [width] * depth))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.layers(observations.index_select(1, self.varying).sub_(self.mean) * self.scale)


def sample_observations() -> np.ndarray:
    envs, rng = CasinoVecEnv(512, opponent="greedy"), np.random.default_rng(0)
    envs.seed(0)
    seen = [envs.reset()]
    for _ in range(30):
        masks = envs.action_masks()
        seen.append(envs.step((rng.random(masks.shape, np.float32) * masks).argmax(1))[0])
    return np.concatenate(seen).astype(np.float32)


class Player(DecidingAgent):
    def __init__(self, model: MaskablePPO) -> None:
        self.model = model

    def decide(self, views: Views) -> np.ndarray:
        observations, masks = views.observe()
        return self.model.predict(observations, action_masks=masks, deterministic=True)[0]


class Timer(BaseCallback):
    """Evaluates between updates, and stops at the target or the cap."""

    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__()
        self.args, self.seconds, self.due, self.over = args, 0.0, args.every, False
        self.clock = time.process_time if args.cpu_time else time.perf_counter

    def _on_training_start(self) -> None:
        self.began, self.resumed = time.time(), self.clock()

    def _on_rollout_start(self) -> None:
        args = self.args
        self.seconds += self.clock() - self.resumed
        if self.seconds >= min(self.due, args.cap):
            self.due += args.every
            margin = play_match(
                Player(self.model), load("greedy"), Rules(), args.decks, args.deck_seed
            ).margin.mean
            point = {"seconds": self.seconds, "decisions": self.num_timesteps, "margin": margin}
            print(json.dumps(point | {"began": self.began}), flush=True)
            self.over = margin >= args.target or self.seconds >= args.cap
        self.resumed = self.clock()

    def _on_step(self) -> bool:
        return not self.over


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    run: dict[str, Any] = {"seed": 100, "target": 3.0, "cap": 120.0, "every": 3.0}
    for name, default in (SETTINGS | run | {"decks": 2000, "deck_seed": 100}).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)
    parser.add_argument("--cpu-time", action="store_true", help="for tuning on a busy machine")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.distributions.Distribution.set_default_validate_args(False)
    timer = Timer(args)

    def learning_rate(_: float) -> float:
        spent = timer.seconds / args.anneal_seconds if args.anneal_seconds else 0
        return args.learning_rate * max(1 - spent, 0.1)

    trunk = {"width": args.width, "depth": args.depth, "standardise": args.standardise}
    MaskablePPO(
        "MlpPolicy",
        VecNormalize(CasinoVecEnv(args.envs, opponent="greedy"), norm_obs=False, gamma=1.0),
        n_steps=args.steps,
        batch_size=args.minibatch,
        n_epochs=args.epochs,
        learning_rate=learning_rate,
        gamma=1.0,
        gae_lambda=args.gae_lambda,
        ent_coef=args.entropy,
        vf_coef=args.value_weight,
        policy_kwargs={
            "net_arch": [],
            "features_extractor_class": Trunk,
            "features_extractor_kwargs": trunk,
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        },
        seed=args.seed,
        device="cpu",
    ).learn(10**10, timer)


if __name__ == "__main__":
    main()
