"""Wall time and memory of `casino evaluate greedy random`, from start to exit. Unix only."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from casino_agents.arena.results import read_results

SCRIPT = Path(__file__).parent.parent / "evaluate.py"


def run(deals: int, workers: int) -> str:
    with tempfile.TemporaryDirectory() as out:
        flags = [f"--deals={deals}", "--seed=2026", f"--workers={workers}", f"--out={out}"]
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, SCRIPT, "greedy", "random", *flags], check=True, capture_output=True
        )
        seconds = time.perf_counter() - started
        pairing = read_results(out)["pairings"][0]
    largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    megabytes = largest / (1e6 if sys.platform == "darwin" else 1e3)
    return (
        f"{deals:>9,} deals: {seconds:5.1f} s; largest process so far {megabytes:.0f} MB, so "
        f"at most {megabytes * (workers + 1):.0f} MB in all; "
        f"variance reduction {pairing['variance_reduction']:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--workers", type=int, default=min(2, os.cpu_count() or 1))
    args = parser.parse_args()
    run(1000, args.workers)  # fills the kernel cache
    for deals in args.deals:
        print(run(deals, args.workers), flush=True)


if __name__ == "__main__":
    main()
