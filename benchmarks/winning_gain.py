"""What the champion gains in a match by playing to win it, over playing for each deal's margin.

Matches between the two would take days to tell. So both choose a move in positions from matches of
`pretrained`, and where they differ, a search of its own values the two moves. In the last hand that
is the solver. The gaps, added up over one side's moves in a match, are the gain.
"""

import argparse
from collections.abc import Sequence
from typing import Any

import numpy as np
from calibration import Sampled

from casino_agents import load
from casino_env import Rules, View


def gain(champions: Sequence[Any], view: View, seed: int) -> float:
    for champion in champions:
        champion.reseed(seed)
    wins, margin = (champion.choose(view) for champion in champions)
    if wins == margin:
        return 0.0
    chances = champions[0].move_chances(view, [wins, margin])
    return float(chances[wins] - chances[margin])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="classic")
    parser.add_argument("--matches", type=int, default=1000)
    parser.add_argument("--earlier", type=float, default=0.015, help="the share of moves to try")
    args = parser.parse_args()
    rules = Rules.load(args.rules)
    champions = [load(f"champion:objective={goal}") for goal in ("win", "margin")]
    for name, share in (("the last hand", 1.0), ("earlier hands", args.earlier)):
        table, gains = Sampled(rules, args.matches, "pretrained", share), np.zeros(args.matches)
        table.reset(10**9)
        tried = [
            (row, view)
            for row, view, _ in table.kept
            if (view.stock_size == 0) == (name == "the last hand")
        ]
        for number, (row, view) in enumerate(tried):
            gains[row] += 100 * gain(champions, view, number) / share / rules.sides
        half_width = 1.96 * gains.std() / args.matches**0.5
        print(f"{name}, {len(tried):,} moves: {gains.mean():+.2f} ± {half_width:.2f} wins in 100")


if __name__ == "__main__":
    main()
