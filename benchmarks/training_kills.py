"""Kills `train.py` with SIGKILL at random moments, and resumes it each time.

After every kill the model and the checkpoint must load. At the end the weights and TensorBoard's
curves must be those of an unbroken run. A kill in a save shows by the partial file that it leaves.
"""

import argparse
import logging
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from casino_agents import load
from casino_agents.storage.models import read_model
from casino_agents.training.run import loop
from casino_agents.training.run.config import ready_configs
from casino_agents.training.run.overrides import load_config
from casino_env import Game

ROOT = Path(__file__).resolve().parent.parent
SETTINGS = [
    *("device=cpu", "threads=1", "ppo.games=128", "ppo.steps=8", "ppo.minibatch=512"),
    *("ppo.critic=all_hands", "ppo.magnet=0.1", "snapshot_every=8192", "checkpoint_seconds=0.1"),
    *("evaluation.baselines=greedy", "evaluation.decks=10", "evaluation.final_decks=10"),
]
LEAGUE = ["opponents=[self, greedy, league]", "league={size: 2, decks: 4}"]


def require(condition: object, failure: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {failure}")


def partial_files(folder: Path) -> set[Path]:
    return {*folder.glob(".*.partial"), *folder.glob("snapshots/.*.partial")}


def saved_at(folder: Path) -> int:
    model = folder / "model.safetensors"
    return model.stat().st_mtime_ns if model.exists() else 0


def saved_decisions(folder: Path) -> int:
    return read_model(folder / "checkpoint.safetensors").training["decisions"]


def kill(
    command: Sequence[str | Path], folder: Path, moment: str, after: float, rng: random.Random
) -> str:
    """Start a run, and kill it at such a moment `after` so many decisions. Says where it landed."""
    left_over, saved = partial_files(folder), saved_at(folder)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:

        def wait_for(condition: Callable[[], object]) -> None:
            while process.poll() is None and not condition():
                time.sleep(0.0002)

        if moment == "start-up":
            time.sleep(rng.uniform(0, 4))
        else:
            wait_for(lambda: saved_at(folder) != saved)
            while process.poll() is None and saved_decisions(folder) < after:
                time.sleep(0.1)
            time.sleep(rng.uniform(0, 0.2))
        if moment == "save":
            target = rng.choice([".checkpoint", ".model", ".0"])  # the last is a snapshot
            wait_for(lambda: any(p.name.startswith(target) for p in partial_files(folder)))
        process.kill()
        errors = process.communicate()[1].decode()
    require(process.returncode == -signal.SIGKILL, f"the run ended before its kill. {errors}")
    require("warning" not in errors, errors)
    for path in partial_files(folder) - left_over:
        name = path.name.split(".")[1]
        return f"writing {'a snapshot' if name.isdigit() else f'the {name}'}"
    return "starting" if saved_at(folder) == saved else "training"


def curves(folder: Path) -> dict[str, list[tuple[int, float]]]:
    events = EventAccumulator(str(folder / "logs"), {"scalars": 0}).Reload()
    return {
        tag: [(event.step, 0 if "speed" in tag else event.value) for event in events.Scalars(tag)]
        for tag in events.Tags()["scalars"]
    }


def survive(scratch: Path, moments: Sequence[str], settings: Sequence[str], seed: int) -> None:
    folder, unbroken, rng = scratch / "killed", scratch / "unbroken", random.Random(seed)
    settings, script = [*SETTINGS, *settings], [sys.executable, ROOT / "train.py"]
    with loop.new_run(*load_config(ready_configs()["quick"], settings), unbroken) as run:
        loop.train(run)

    start, resume = ["quick", "--out", folder, "--set", *settings], [folder, "--resume"]
    landed, reached = Counter[str](), 0
    for number, moment in enumerate(moments, 1):
        after = 0.7 * run.learner.progress.decisions * (number - rng.random()) / len(moments)
        where = kill(script + (resume if number > 1 else start), folder, moment, after, rng)
        landed[where] += 1
        load(folder).choose(Game(seed=0))
        before, reached = reached, saved_decisions(folder)
        require(reached >= before, "the checkpoint went back")
        require(len(partial_files(folder)) <= 1, "partial files pile up")
        print(f"kill {number:2}, {where}: the model loads; {reached:,} decisions saved", flush=True)
    last = subprocess.run(script + resume, capture_output=True, text=True)
    require(last.returncode == 0, last.stderr)

    ours, theirs = (load_file(path / "model.safetensors") for path in (folder, unbroken))
    require(all(torch.equal(ours[key], theirs[key]) for key in theirs), "the weights differ")
    require(curves(folder) == curves(unbroken) != {}, "the curves differ")
    require(not partial_files(folder), "a partial file is left")
    print("Killed while " + ", ".join(f"{where}: {n}" for where, n in landed.most_common()))
    print(f"{run.learner.progress.updates} updates: weights and curves equal the unbroken run's.")


def main() -> None:
    logging.getLogger("tensorboard").setLevel(logging.ERROR)  # it remarks on every resumption
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    kinds = ["save", "training", "save", "training", "start-up"]  # the first leaves a model
    moments = [kinds[number % len(kinds)] for number in range(args.kills)]
    with tempfile.TemporaryDirectory() as scratch:
        budget = f"budget.decisions={8000 * (args.kills + 5)}"
        survive(Path(scratch), moments, [*LEAGUE, budget], args.seed)


if __name__ == "__main__":
    main()
