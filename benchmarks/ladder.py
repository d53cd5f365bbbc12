"""Makes the reference ladder that ships, and its table in docs/tournaments.md.

Run it whenever a built-in agent changes: a test fails until then. With --place it changes nothing,
and times `casino evaluate ladder --add AGENT`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from casino_agents.arena.api import evaluate
from casino_agents.arena.reports import wording
from casino_agents.arena.request import ladder_file

SCRIPT = Path(__file__).parent.parent / "evaluate.py"
AGENTS = ["greedy", "champion", "mcts", "pretrained", "random"]
DEALS = 160  # so that an agent's own pairings take under a minute on two cores
SEED = 20261227  # for reporting only: nothing was trained or tuned on it


def play(**settings: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as out:
        return evaluate(AGENTS, seed=SEED, anchor="greedy", out=out, **settings)


def signature() -> dict[str, float]:
    """Each agent's margin over a few deals. Corrected for luck, it moves with nearly any move."""
    pairings = play(deals=8, gauntlet=True, workers=1)["pairings"]
    return {pairing["opponent"]: pairing["margin"]["value"] for pairing in pairings}


def make(deals: int, workers: str | None) -> None:
    results = play(deals=deals, workers=workers) | {"signature": signature()}
    ladder_file().write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")
    print(f"{deals} deals a pairing\n\n| Agent | Elo | Interval |\n|---|---|---|")
    for bot in results["bots"]:
        elo, interval, *_ = wording.rating(results, bot).values()
        print(f"| `{bot['name']}` | {elo} | {interval} |")


def place(agent: str, workers: str | None) -> None:
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        flags = ["--add", agent, "--out", out, *(["--workers", workers] if workers else [])]
        subprocess.run([sys.executable, SCRIPT, "ladder", *flags], check=True)
        print(f"\nPlaced in {time.perf_counter() - started:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=DEALS)
    parser.add_argument("--place", metavar="AGENT")
    parser.add_argument("--workers")
    args = parser.parse_args()
    if args.place:
        place(args.place, args.workers)
    else:
        make(args.deals, args.workers)


if __name__ == "__main__":
    main()
