"""How many times the deals pairing alone would need to match the luck-corrected interval."""

import argparse
import tempfile
from pathlib import Path

from casino_agents.arena.reports.wording import margin
from casino_agents.arena.request import Request
from casino_agents.arena.tournament import Tournament

SEED = 2026  # for reporting only: tune on others


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="runs/quick", help="a model trained on classic")
    parser.add_argument("--rows", type=int, nargs="+", help="only these rows, from 0")
    args = parser.parse_args()
    rows = [
        ("greedy", "random", "classic", 6000),
        (args.model, "random", "classic", 6000),
        (args.model, "greedy", "classic", 6000),
        ("mcts", "greedy", "classic", 2000),
        (args.model, "mcts", "classic", 2000),
        ("greedy", "random", "classic:players=3", 6000),
        ("mcts:simulations=100", "greedy", "danish", 2000),
        ("mcts:simulations=100", "greedy", "mzansi:players=4", 2000),
    ]
    for bot, opponent, rules, deals in (rows[i] for i in args.rows or range(len(rows))):
        request = Request.of([bot, opponent], rules=rules, deals=deals, seed=SEED)
        with tempfile.TemporaryDirectory() as out:
            pairing = Tournament(request, Path(out)).run()["pairings"][0]
        print(
            f"{bot} against {opponent}, {rules}, {deals:,} deals: paired "
            f"{margin(pairing['paired_margin'])}, corrected {margin(pairing['margin'])}, "
            f"factor {pairing['variance_reduction']:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
