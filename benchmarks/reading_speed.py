"""How fast `read_decisions` reads a tournament's records on one core, and in how much memory.

python benchmarks/reading_speed.py
"""

import argparse
import resource
import tempfile
import time

from casino_agents import evaluate, read_decisions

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=3000)
    parser.add_argument("--records", help="read these, and play no tournament")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as games:
        if not arguments.records:
            evaluate(["greedy", "pretrained"], deals=arguments.deals, records=True, out=games)
        measure(arguments.records or games)


if __name__ == "__main__":
    main()
