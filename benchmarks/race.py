"""Times `quick` and MaskablePPO until each beats `greedy` by 3.0 a deal, and by 4.0.

Each trains on one thread, in a new process, and is timed in CPU seconds. All are judged on the same
decks, and evaluation is never timed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DECKS, DECK_SEED = 2000, 2027  # these decks, and seeds below 100, are not for tuning
TARGETS = 3.0, 4.0
UPDATES = 100  # that are kept of ours
RUNNERS = {
    "quick": None,
    "tuned": ["--target=3", "--cap=85"],
    "tuned-longer": ["--target=4", "--steps=2200000", "--cap=150", "--first=90", "--every=20"],
    "defaults": ["--defaults", "--cap=50", "--first=50"],
}


def ours(seed: int) -> None:
    """Keeps a snapshot of each update, evaluates them afterwards, and prints as the other does."""
    from casino_agents import load, train
    from casino_agents.arena.match import play_match
    from casino_agents.training.outcome import RunProgress
    from casino_env import Rules

    clocks: dict[int, float] = {}

    def note(progress: RunProgress) -> bool:
        clocks[progress.decisions] = time.process_time()
        return len(clocks) < UPDATES

    settings = {"seed": seed, "device": "cpu", "threads": 1, "budget": {"decisions": 5_000_000}}
    settings |= {"snapshot_every": 1, "evaluation.times": 0}
    with tempfile.TemporaryDirectory() as folder:
        train("quick", out=folder, overrides=settings, callback=note)
        # The first update loads kernels, which is start-up. It is charged what the second takes.
        first, second, *_ = clocks.values()
        start_up = first - (second - first)
        for decisions, clock in clocks.items():
            agent = load(Path(folder, "snapshots", f"{decisions:012}.safetensors"))
            margin = play_match(agent, load("greedy"), Rules(), DECKS, DECK_SEED).margin.mean
            point = {"seconds": clock - start_up, "start_up": start_up}
            print(json.dumps(point | {"decisions": decisions, "margin": margin}))
            if margin >= max(TARGETS):
                return


def race(name: str, seed: int) -> None:
    command = [__file__, f"--ours={seed}"]
    if flags := RUNNERS[name]:
        command = [str(Path(__file__).with_name("race_maskable_ppo.py")), *flags, f"--seed={seed}"]
        command += [f"--decks={DECKS}", f"--deck-seed={DECK_SEED}"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, *command], env=environment, text=True)
    points = list(map(json.loads, output.splitlines()))
    for target in TARGETS:
        at = next((point for point in points if point["margin"] >= target), points[-1])
        print(
            f"{name}, seed {seed}, {'reached' if at['margin'] >= target else 'short of'} {target}: "
            f"{at['margin']:+.2f} after {at['decisions']:,} decisions and {at['seconds']:.2f} s, "
            f"with {at['start_up']:.1f} s more to start",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--only", nargs="+", choices=RUNNERS, default=list(RUNNERS))
    parser.add_argument("--ours", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.ours is not None:
        return ours(args.ours)
    for name in args.only:
        for seed in args.seeds:
            race(name, seed)


if __name__ == "__main__":
    main()
