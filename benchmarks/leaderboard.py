"""Makes the tables of docs/champion.md with `casino evaluate`: about an hour of one core.

Rows that are already in --out are read, not played again.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

SEED = 20261225  # for reporting only: nothing was trained or tuned on it
# Other rules, by the names of their rows.
RULES = {
    **{name: name for name in ("common", "danish", "royal", "mzansi")},
    "mzansi-pairs": "mzansi:players=4",
    "three": "classic:players=3",
    "pairs": "classic:players=4,partnerships=true",
}
# name: bot, opponent, rules, unit, how many
ROWS = {
    "champion-mcts": ("champion", "mcts", "classic", "deals", 1200),
    "champion-mcts10k": ("champion", "mcts:simulations=10000", "classic", "deals", 500),
    "pretrained-greedy": ("pretrained", "greedy", "classic", "deals", 20000),
    "pretrained-mcts": ("pretrained", "mcts", "classic", "deals", 3000),
    **{f"{n}-greedy": ("pretrained", "greedy", rules, "deals", 6000) for n, rules in RULES.items()},
    **{f"{n}-mcts": ("pretrained", "mcts", rules, "deals", 240) for n, rules in RULES.items()},
}


def play(name: str, folder: Path, workers: list[str]) -> dict:
    bot, opponent, rules, unit, count = ROWS[name]
    if not (folder / "results.json").exists():
        script = Path(__file__).resolve().parent.parent / "evaluate.py"
        command = [sys.executable, script, bot, opponent, "--rules", rules, f"--{unit}", count]
        command += ["--seed", SEED, "--out", folder, "--resume", *workers]
        subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    return json.loads((folder / "results.json").read_text())


def table_row(name: str, results: dict) -> str:
    bot, opponent, rules, unit, _ = ROWS[name]
    pairing = results["pairings"][0]
    margin, win = pairing["margin"], pairing["win"]
    cells = (
        f"`{bot}`",
        f"`{opponent}`",
        f"`{rules}`",
        f"{pairing['games']:,} {unit}",
        f"{margin['value']:+.2f} ± {margin['high'] - margin['value']:.2f}",
        f"{win['value']:.0%} ({win['low']:.0%} to {win['high']:.0%})",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--out", type=Path, default=Path("results/leaderboard"))
    parser.add_argument("--workers")
    args = parser.parse_args()
    workers = ["--workers", args.workers] if args.workers else []
    print("| player | against | rules | games | margin | won |\n|---|---|---|---|---|---|")
    for name in args.rows or ROWS:
        print(table_row(name, play(name, args.out / name, workers)), flush=True)


if __name__ == "__main__":
    main()
