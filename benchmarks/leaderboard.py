"""Makes the tables of docs/champion.md with `casino evaluate`: about 100 minutes of one core.

Name rows, or patterns such as '*-mcts', to play only those. A row that is already in --out is read,
and one that was stopped goes on.
"""

import argparse
import json
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from casino_env.rules import PRESETS

SEED = 20261225  # for reporting only: nothing was trained or tuned on it
# By the names of their rows.
RULES = {
    **{name: name for name in PRESETS},
    "mzansi-pairs": "mzansi:players=4",
    "three": "classic:players=3",
    "pairs": "classic:players=4,partnerships=true",
}
DEALS_AGAINST_MCTS = {"royal": 3000, "mzansi-pairs": 4400, "three": 1200, "pairs": 1200}  # or 2,400


class Row(NamedTuple):
    player: str
    opponent: str
    rules: str
    games: int
    unit: str = "deals"


ROWS = {
    "champion-mcts": Row("champion", "mcts", "classic", 2400),
    "champion-mcts10k": Row("champion", "mcts:simulations=10000", "classic", 500),
    "champion-pretrained": Row("champion", "pretrained", "classic", 2400),
    "champion-matches": Row("champion", "champion:version=2", "classic", 2000, "matches"),
}
for name, rules in RULES.items():
    ROWS[f"{name}-greedy"] = Row("pretrained", "greedy", rules, 6000)
    ROWS[f"{name}-mcts"] = Row("pretrained", "mcts", rules, DEALS_AGAINST_MCTS.get(name, 2400))


def play(row: Row, folder: Path, workers: list[str]) -> dict:
    if not (folder / "results.json").exists():
        script = Path(__file__).resolve().parent.parent / "evaluate.py"
        command = [sys.executable, script, row.player, row.opponent, "--rules", row.rules]
        command += [f"--{row.unit}", row.games, "--seed", SEED, "--out", folder, "--resume"]
        subprocess.run([*map(str, command), *workers], check=True, stdout=subprocess.DEVNULL)
    return json.loads((folder / "results.json").read_text())


def table_row(row: Row, results: dict) -> str:
    pairing = results["pairings"][0]
    margin, win = pairing["margin"], pairing["win"]
    endgame = next(bot["endgame"] for bot in results["bots"] if bot["name"] == row.player)
    cells = (
        *(f"`{spec}`" for spec in (row.player, row.opponent, row.rules)),
        f"{pairing['games']:,} {row.unit}",
        f"{margin['value']:+.2f} ± {margin['high'] - margin['value']:.2f}",
        f"{win['value']:.1%} ({win['low']:.1%} to {win['high']:.1%})",
        f"{endgame['thrown_away_per_deal']:.2f}" if endgame else "",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=["*"], metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--out", type=Path, default=Path("results/leaderboard"))
    parser.add_argument("--workers")
    args = parser.parse_args()
    for pattern in args.rows:
        if not any(fnmatch(name, pattern) for name in ROWS):
            parser.error(f"no row is called {pattern!r}. The rows are {', '.join(ROWS)}.")
    workers = ["--workers", args.workers] if args.workers else []
    print("| player | against | rules | games | margin | won | endgame loss |")
    print("|---" * 7 + "|")
    for name, row in ROWS.items():
        if any(fnmatch(name, pattern) for pattern in args.rows):
            print(table_row(row, play(row, args.out / name, workers)), flush=True)


if __name__ == "__main__":
    main()
