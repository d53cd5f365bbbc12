"""Records a deal that `greedy` plays, in the folder videos. Needs the `video` extra."""

import gymnasium

from casino_agents import load

env = gymnasium.make("casino_env:Casino-v0", opponent="random", render_mode="rgb_array")
env = gymnasium.wrappers.RecordVideo(env, "videos")
table, agent = env.unwrapped, load("greedy")

env.reset(seed=0)
over = False
while not over:
    for action in table.move_to_actions(agent.choose(table.view())):
        _, _, terminated, truncated, _ = env.step(action)
        over = terminated or truncated
env.close()
