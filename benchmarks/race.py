"""Times `quick` and a tuned MaskablePPO until each beats `greedy` by 3.0 a deal.

Both may use two cores, and are judged on the same decks. Evaluation is never timed. Each time is
given for training alone, and with the start-up of a new process whose kernels are cached.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from casino_agents import load
from casino_agents.arena.match import play_match
from casino_agents.storage.models import read_model
from casino_env import Rules

HERE = Path(__file__).resolve().parent
TARGET, DECKS, DECK_SEED = 3.0, 2000, 2027  # these decks, and seeds below 100, are not for tuning
UPDATES = 40  # that are kept of ours


class Finish(NamedTuple):
    seconds: float
    with_start_up: float
    decisions: int
    margin: float


def ours(seed: int) -> Finish:
    """Keeps a snapshot of each update, and evaluates them afterwards."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, HERE.parent / "train.py", "quick", "--out", scratch, "--set"]
        command += [f"seed={seed}", "device=cpu", "snapshot_every=1", "evaluation.times=0"]
        launched, snapshots = time.time(), []
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and len(snapshots) < UPDATES:
                time.sleep(0.1)
                snapshots = sorted(Path(scratch).glob("snapshots/[0-9]*"))
            process.terminate()
        for path in snapshots:
            model = read_model(path)
            margin = play_match(load(path), load("greedy"), Rules(), DECKS, DECK_SEED).margin.mean
            if margin >= TARGET:
                done, whole = model.training, path.stat().st_mtime - launched
                return Finish(done["seconds"], whole, done["decisions"], margin)
    sys.exit(f"train.py did not reach {TARGET} in {UPDATES} updates.")


def theirs(seed: int, cap: float) -> Finish:
    command = [sys.executable, str(HERE / "race_maskable_ppo.py"), f"--seed={seed}", f"--cap={cap}"]
    command += [f"--target={TARGET}", f"--decks={DECKS}", f"--deck-seed={DECK_SEED}"]
    launched = time.time()
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    last = json.loads(output.splitlines()[-1])
    whole = last["began"] - launched + last["seconds"]
    return Finish(last["seconds"], whole, last["decisions"], last["margin"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--cap", type=float, default=120, help="MaskablePPO's seconds of training")
    args = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    runners = {"train.py": ours, "MaskablePPO": lambda seed: theirs(seed, args.cap)}
    finishes: dict[str, list[Finish]] = {name: [] for name in runners}
    for seed in args.seeds:
        for name, runner in runners.items():
            finishes[name].append(finish := runner(seed))
            print(
                f"{name:<12} seed {seed}: {finish.margin:+.2f} after {finish.decisions:,} "
                f"decisions, {finish.seconds:.2f} s, {finish.with_start_up:.1f} s with start-up",
                flush=True,
            )
    bound = "at least " if any(f.margin < TARGET for f in finishes["MaskablePPO"]) else ""
    for field in ("seconds", "with_start_up"):
        a, b = (statistics.median(getattr(f, field) for f in runs) for runs in finishes.values())
        print(f"Median {field}: {a:.2f} against {b:.1f}, {bound}{b / a:.1f} times sooner")


if __name__ == "__main__":
    main()
