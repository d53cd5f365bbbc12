"""How long users wait: for `--help`, for the first compilation, and for a first step after it."""

import argparse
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


def seconds(command: list[str], cache: str) -> tuple[float, float]:
    """By the clock, and of CPU time."""
    started, before = time.perf_counter(), os.times()
    environment = os.environ | {"CASINO_CACHE_DIR": cache}
    subprocess.run(command, env=environment, check=True, capture_output=True)
    after = os.times()
    used = after.children_user + after.children_system
    return time.perf_counter() - started, used - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="also time `casino compile`")
    casino = str(Path(sys.executable).with_name("casino"))
    first_step = [sys.executable, "-c", FIRST_STEP]
    cold = {
        "a first step": first_step,
        "the environment, Game and the fixed agents": [sys.executable, "-c", FIXED_AGENTS],
    }
    if parser.parse_args().all:
        cold["casino compile"] = [casino, "compile"]
    with tempfile.TemporaryDirectory() as folder:
        caches = [str(Path(folder, str(number))) for number in range(len(cold))]
        for (name, command), cache in zip(cold.items(), caches, strict=True):
            clock, cpu = seconds(command, cache)
            print(f"with an empty cache, {name}: {clock:.0f} s ({cpu:.0f} CPU s)", flush=True)
        for name, command in (("casino --help", [casino, "--help"]), ("a first step", first_step)):
            clock = statistics.median(seconds(command, caches[0])[0] for _ in range(5))
            print(f"{name}: {clock:.2f} s")


if __name__ == "__main__":
    main()
