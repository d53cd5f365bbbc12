"""Trains MaskablePPO against `greedy`, and seats the result as an opponent. Needs the `sb3` extra.

It takes about a minute. For a stronger player, give more steps: `python sb3_training.py 2200000`.

The settings are the best of 16 trials of about a million steps; the best few were within the noise
of each other. The trials covered 256 to 1,024 games, 4 to 16 steps, minibatches of 256 to 2,048,
1 to 3 epochs, level and falling learning rates of 0.002 to 0.01, lambdas of 0 to 0.6, entropy
weights of 0.01 to 0.1, value weights of 0.5 and 1, one layer of 128 to 256 or two of 128, and
scaled or standardised observations.
"""

import sys

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

from casino_env.envs.sb3 import CasinoVecEnv

STEPS = 1_100_000


class Trunk(BaseFeaturesExtractor):
    """A layer that policy and value share, on the features that vary, standardised."""

    def __init__(self, space: gymnasium.Space, mean: np.ndarray, deviation: np.ndarray) -> None:
        super().__init__(space, 256)
        varying = np.flatnonzero(deviation)
        self.register_buffer("varying", torch.from_numpy(varying))
        self.register_buffer("mean", torch.from_numpy(mean[varying]))
        self.register_buffer("scale", torch.from_numpy(1 / (deviation[varying] + 0.1)))
        self.layer = torch.nn.Linear(len(varying), self.features_dim)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        features = observations.index_select(1, self.varying).sub_(self.mean) * self.scale
        return self.layer(features).relu()


def sample_observations() -> np.ndarray:
    envs, rng = CasinoVecEnv(512, opponent="greedy"), np.random.default_rng(0)
    envs.seed(0)
    seen = [envs.reset()]
    for _ in range(30):
        masks = envs.action_masks()
        seen.append(envs.step((rng.random(masks.shape, np.float32) * masks).argmax(1))[0])
    return np.concatenate(seen)


def tuned(envs: CasinoVecEnv | VecMonitor, seed: int, verbose: int = 0) -> MaskablePPO:
    """A model for 1,024 games, whose learning rate falls to a tenth as `learn` goes on."""
    torch.distributions.Distribution.set_default_validate_args(False)  # the checks are slow
    sample = sample_observations()
    return MaskablePPO(
        "MlpPolicy",
        VecNormalize(envs, norm_obs=False, gamma=1.0),  # rewards only: no file of statistics
        n_steps=8,
        batch_size=1024,
        n_epochs=1,
        learning_rate=lambda left: 6e-3 * max(left, 0.1),
        gamma=1.0,
        gae_lambda=0.2,
        ent_coef=0.09,
        policy_kwargs={
            "net_arch": [],
            "features_extractor_class": Trunk,
            "features_extractor_kwargs": {"mean": sample.mean(0), "deviation": sample.std(0)},
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        },
        seed=seed,
        verbose=verbose,
        device="cpu",
    )


if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else STEPS
    model = tuned(VecMonitor(CasinoVecEnv(1024, opponent="greedy")), seed=0, verbose=1)
    model.learn(steps, log_interval=10)
    model.save("casino_ppo")

    env = gymnasium.make("casino_env:Casino-v0", opponent="sb3:casino_ppo.zip", render_mode="ansi")
    env.reset(seed=0)
    print(env.render())
