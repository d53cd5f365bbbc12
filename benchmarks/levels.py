"""How often each level beats the one below, under `classic`. A draw counts half.

python benchmarks/levels.py
"""

import argparse
import tempfile

from casino_agents import evaluate

SEED = 2027  # the levels were tuned on other decks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--deals", type=int, default=2000, help="between players that do not search"
    )
    parser.add_argument("--hard-deals", type=int, default=300)
    options = parser.parse_args()
    print("| Level | Against | Deals | Won |\n|---|---|---|---|")
    for level, below in (("easy", "greedy"), ("medium", "easy"), ("hard", "medium")):
        deals = options.hard_deals if level == "hard" else options.deals
        with tempfile.TemporaryDirectory() as folder:
            results = evaluate([level, below], deals=deals, seed=SEED, out=folder, workers=1)
        won = "{value:.0%} ({low:.0%} to {high:.0%})".format(**results["pairings"][0]["score"])
        print(f"| `{level}` | `{below}` | {deals:,} | {won} |", flush=True)


if __name__ == "__main__":
    main()
