"""Samples the resident memory of a long run of `train.py` every second, and fails if it grows.

The run has a league, snapshots, evaluations and checkpoints, since any of them could leak.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from casino_agents.storage.models import read_model

ROOT = Path(__file__).resolve().parent.parent
SETTINGS = [
    *("opponents={self: 8, greedy: 1, league: 1}", "league={size: 3, decks: 20}"),
    *("snapshot_every=1.5e5", "budget.seconds=1e4", "evaluation.times=200"),
]
PARTS = 10
ALLOWED = 0.02  # growth from the second part, by when the league is full, to the last


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    args = parser.parse_args()
    samples = []
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, ROOT / "train.py", "quick", "--out", folder, "--set", *SETTINGS]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        try:
            for _ in range(round(60 * args.minutes)):
                time.sleep(1)
                if process.poll() is not None:
                    sys.exit("Training ended before the time was up.")
                samples.append(process.memory_info().rss / 1e6)
        finally:
            if process.poll() is None:
                process.terminate()
            process.wait()
        done = read_model(Path(folder) / "model.safetensors").training
    medians = [np.median(part) for part in np.array_split(samples, PARTS)]
    growth = medians[-1] / medians[1] - 1
    print(f"{done['decisions']:,} decisions in {done['updates']:,} updates, {len(samples)} samples")
    print("Median MB in each tenth of the run: " + " ".join(f"{mb:.1f}" for mb in medians))
    print(f"Peak {max(samples):.0f} MB; {growth:+.1%} from the second tenth to the last")
    if growth > ALLOWED:
        sys.exit("Memory grew.")


if __name__ == "__main__":
    main()
