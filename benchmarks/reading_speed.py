"""How fast `read_decisions` reads a tournament's records on one core, and in how much memory.

python benchmarks/reading_speed.py --deals 10000
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time

from casino_agents import read_decisions

CASES = {
    "observations": {},
    "one player's": {"player": "greedy"},
    "shuffled, with history and hidden hands": {
        "shuffle": True,
        "include": ["history", "hidden_hands"],
    },
    "with afterstates": {"include": "afterstates"},
}


def measure(folder: str) -> None:
    next(iter(read_decisions(folder, include=["history", "afterstates"])))  # loads the kernels
    for name, options in CASES.items():
        start = time.process_time()
        count = sum(len(batch["action"]) for batch in read_decisions(folder, **options))
        speed = count / (time.process_time() - start)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{name}: {count:,} decisions, {speed:,.0f} a CPU-second, peak {peak:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=10_000)
    parser.add_argument("--records", help="read these, and play no tournament")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not arguments.records:
            words = f"evaluate greedy pretrained --records --deals {arguments.deals} --out".split()
            command = [sys.executable, "-c", "from casino_agents.cli import main; main()", *words]
            subprocess.run([*command, f"{scratch}/games"], check=True, capture_output=True)
        measure(arguments.records or f"{scratch}/games")
