"""Four random players at a PettingZoo table. Needs the `pettingzoo` extra."""

from casino_env.envs.pettingzoo import CasinoAECEnv

env = CasinoAECEnv(rules="mzansi:players=4")
env.reset(seed=0)
margins = dict.fromkeys(env.agents, 0.0)
for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    margins[agent] += reward
    if terminated or truncated:
        env.step(None)
    else:
        env.step(env.action_space(agent).sample(observation["action_mask"]))
print(margins)
