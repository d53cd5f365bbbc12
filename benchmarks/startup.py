"""How long users wait: for `--help`, for the first compilation, and for a first step after it.

`--against` names the Python of another installation, to time the same there, in turn.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

FIRST_STEP = """
import gymnasium
env = gymnasium.make("casino_env:Casino-v0")
_, info = env.reset(seed=0)
env.step(info["action_mask"].argmax())
"""


def seconds(command: list[str], cache: str) -> float:
    started, environment = time.perf_counter(), os.environ | {"CASINO_CACHE_DIR": cache}
    subprocess.run(command, env=environment, cwd=cache, check=True, capture_output=True)
    return time.perf_counter() - started


def waits(python: str, everything: bool) -> dict[str, float]:
    casino, first_step = str(Path(python).with_name("casino")), [python, "-c", FIRST_STEP]
    commands = {
        "a first step, with an empty cache": first_step,
        "a first step, with kernels cached": first_step,
        "casino --help": [casino, "--help"],
    }
    if everything:
        commands["casino compile, after that"] = [casino, "compile"]
    with tempfile.TemporaryDirectory() as cache:
        return {name: seconds(command, cache) for name, command in commands.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="also time `casino compile`")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--against", metavar="PYTHON")
    args = parser.parse_args()
    pythons, times = {"here": sys.executable, "there": args.against}, defaultdict(list)
    for _ in range(args.repeats):
        for where in filter(pythons.get, pythons):
            for name, taken in waits(pythons[where], args.all).items():
                times[name, where].append(taken)
    for (name, where), taken in sorted(times.items()):
        print(f"{name}, {where}: {statistics.median(taken):.2f} s")


if __name__ == "__main__":
    main()
