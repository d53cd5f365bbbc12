"""Trains MaskablePPO for a moment, and seats the result as an opponent. Needs the `sb3` extra."""

import gymnasium
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecMonitor

from casino_env.envs.sb3 import CasinoVecEnv

envs = VecMonitor(CasinoVecEnv(64, rules="classic", opponent="greedy"))
model = MaskablePPO("MlpPolicy", envs, n_steps=32, batch_size=512, gamma=1.0, seed=0, verbose=1)
model.learn(4096)  # far too few steps to play well
model.save("casino_ppo")

env = gymnasium.make("casino_env:Casino-v0", opponent="sb3:casino_ppo.zip", render_mode="ansi")
env.reset(seed=0)
print(env.render())
