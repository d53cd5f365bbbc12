"""Trains ready configs with `train.py`, and measures time, memory and the margin over `greedy`.

With no arguments it runs every case, which takes about ten minutes.
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from casino_agents import load
from casino_agents.arena.paired import margin_against
from casino_agents.network.players import ModelAgent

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
    parser.add_argument("--decks", type=int, default=5000)
    parser.add_argument("--out", type=Path, help="keeps the runs")
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"no case {', '.join(unknown)}; choose from {', '.join(CASES)}")
    for case in args.cases or CASES:
        config, *settings = CASES[case]
        with tempfile.TemporaryDirectory() as scratch:
            folder = (args.out or Path(scratch)) / case
            seconds, memory = train(config, settings + args.set, folder)
            model = ModelAgent(folder)
        margin = margin_against(model, load("greedy"), model.trained_on, args.decks, SEED)
        print(
            f"{case:<10} {seconds:4.0f} s  {memory:.2f} GB  {margin} against greedy "
            f"({args.decks:,} paired decks)",
            flush=True,
        )


if __name__ == "__main__":
    main()
