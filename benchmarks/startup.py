"""How long users wait: for `--help`, for the first compilation, and for a first step after it."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FIRST_STEP = """
import gymnasium
env = gymnasium.make("casino_env:Casino-v0")
_, info = env.reset(seed=0)
env.step(info["action_mask"].argmax())
"""
FIXED_AGENTS = (
    FIRST_STEP
    + """
from casino_agents import load
env.unwrapped.previews()
game = env.unwrapped.game()
game.play(next(game.legal_moves()))
load("greedy").choose(game), load("mcts").choose(game)
"""
)


def seconds(command: list[str], cache: str) -> float:
    started = time.perf_counter()
    environment = os.environ | {"CASINO_CACHE_DIR": cache}
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    help_command = [str(Path(sys.executable).with_name("casino")), "--help"]
    first_step = [sys.executable, "-c", FIRST_STEP]
    with tempfile.TemporaryDirectory() as cache:
        compiling = seconds([sys.executable, "-c", FIXED_AGENTS], cache)
        print(f"compiling the environment, Game and the fixed agents: {compiling:.0f} s")
        for name, command in (("casino --help", help_command), ("a first step", first_step)):
            print(f"{name}: {statistics.median(seconds(command, cache) for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()
