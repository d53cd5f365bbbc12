"""What each training option is worth under `classic`, at an equal number of decisions.

It runs `casino train --seeds` for the plain config and for each option, and then `casino compare`.
Stopped, it goes on where it was when it is run again.
"""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path

from casino_agents.arena.reports.wording import margin
from casino_agents.comparison.wording import VERDICTS, probability
from casino_agents.storage.comparisons import JSON
from casino_agents.storage.files import claim_new_folder

SEED = 55
OPTIONS = {
    "critic": ["ppo.critic=all_hands"],
    "magnet": ["ppo.magnet=0.2"],
    "league": ["opponents.league=0.33", "snapshot_every={fifth}", "league.decks=10"],
}
EVERY_RUN = ["threads=1", "evaluation.baselines=[greedy]", "evaluation.final_decks=100"]


def casino(*arguments: object) -> None:
    words = list(map(str, arguments))
    print("$ casino", shlex.join(words), flush=True)
    if status := subprocess.run([Path(sys.executable).with_name("casino"), *words]).returncode:
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("options", nargs="*", metavar="OPTION", help=", ".join(OPTIONS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--decisions", type=float, default=1e6, help="for each run")
    parser.add_argument("--decks", type=int, default=2000, help="for each pair of players")
    parser.add_argument("--out", type=Path, default=Path("runs/ablations"), help="keeps the runs")
    args = parser.parse_args()
    if not set(args.options) <= OPTIONS.keys():
        parser.error(f"choose from {', '.join(OPTIONS)}")
    names, decisions = list(dict.fromkeys(args.options or OPTIONS)), int(args.decisions)
    out = args.out / f"{args.seeds}x{decisions}"
    for name in ("plain", *names):
        if (out / name).exists():
            casino("train", out / name, "--resume")
            continue
        own = [setting.format(fifth=decisions // 5) for setting in OPTIONS.get(name, [])]
        settings = [f"budget.decisions={decisions}", *EVERY_RUN, *own]
        casino("train", "quick", "--out", out / name, "--seeds", args.seeds, "--set", *settings)
    report = claim_new_folder(out / "comparison")
    games = ["--gauntlet", "--baseline", "greedy", "--deals", 2 * args.decks, "--seed", SEED]
    casino("compare", *(out / name for name in ("plain", *names)), *games, "--out", report)
    pairings = json.loads((report / JSON).read_text("utf-8"))["pairings"]
    print("\n| option | margin | P(improvement) | verdict |\n|---|---|---|---|")
    for name, found in zip(names, pairings, strict=True):
        row = name, margin(found["margin"]), probability(found), VERDICTS[found["verdict"]]
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
