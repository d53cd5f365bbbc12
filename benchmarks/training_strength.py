"""Trains ready configs with `train.py`, and measures time, memory and the margin over an agent.

With no arguments it runs every case, which takes about ten minutes. To compare one core with two,
give both the same `--set budget.decisions=N`, and `--cores`.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from scipy.special import stdtrit

from casino_agents import load
from casino_agents.arena.match import play_match, seatings
from casino_agents.network.players import ModelAgent
from casino_agents.storage.models import read_model

ROOT = Path(__file__).resolve().parent.parent
SEED = 2026  # for reporting only: tune on others
CASES = {
    **{name: (name,) for name in ("quick", "classic", "common", "danish", "royal", "mzansi")},
    "mzansi-4": ("mzansi", "rules.players=4"),
    "classic-3": ("classic", "rules.players=3"),
}


def train(config: str, settings: list[str], out: Path) -> tuple[float, float]:
    """The whole command's seconds, and its peak memory in GB."""
    command = [sys.executable, ROOT / "train.py", ROOT / "configs" / f"{config}.yaml", "--out", out]
    command += [word for setting in settings for word in ("--set", setting)]
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.1)
        if process.returncode:
            output.seek(0)
            sys.exit(output.read())
    return time.perf_counter() - started, peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--set", action="append", default=[], help="passed on to train.py")
    parser.add_argument("--against", default="greedy")
    parser.add_argument("--deals", type=int, default=10_000, help="on paired decks")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--cores", type=int, help="to train on; Linux only")
    parser.add_argument("--out", type=Path, help="keeps the runs")
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"no case {', '.join(unknown)}; choose from {', '.join(CASES)}")
    if args.cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.cores])
    for case in args.cases or CASES:
        config, *settings = CASES[case]
        means = []
        for seed in args.seeds:
            with tempfile.TemporaryDirectory() as scratch:
                folder = (args.out or Path(scratch)) / f"{case}-{seed}"
                seconds, memory = train(config, [*settings, f"seed={seed}", *args.set], folder)
                model = ModelAgent(folder)
                done = read_model(model.path).training
            rules = model.trained_on
            decks = args.deals // len(seatings(rules))
            margin = play_match(model, load(args.against), rules, decks, SEED + seed).margin
            means.append(margin.mean)
            print(
                f"{case:<10} seed {seed}: {done['decisions'] / 1e6:.1f}M decisions in "
                f"{done['seconds']:.1f} s, {seconds:.0f} s in all, {memory:.2f} GB, {margin} "
                f"against {args.against} on {args.deals:,} deals",
                flush=True,
            )
        if len(means) > 1:
            half = stdtrit(len(means) - 1, 0.975) * statistics.stdev(means) / len(means) ** 0.5
            print(
                f"{case:<10} mean: {statistics.mean(means):+.2f} ± {half:.2f} over seeds and decks"
            )


if __name__ == "__main__":
    main()
