"""The size and the value of each small game, and the exploitability of every built-in player."""

import argparse

from casino_agents import exploitability, solve
from casino_agents.exact.paths import Paths
from casino_agents.exact.tree import Tree, no_report
from casino_agents.support.cores import usable_cores
from casino_env import CasinoError, Rules

PLAYERS = (
    *("random", "greedy", "easy", "medium", "pretrained", "pretrained:temperature=1"),
    *("equilibrium:temperature=0", "mcts", "champion"),
)


def describe(rules: Rules) -> str:
    levels = Tree(Paths(rules, usable_cores()), no_report).levels
    hidden = [level for level in levels if level.ply.hidden and level.ply.hand == 0]
    # The tree merges the positions of a hand's last move, each of which is an information state.
    states = sum(len(level.samples) for level in hidden) + len(hidden[-1].children)
    steps = sum(len(level.children) for level in levels)
    return f"{states:,} information states in the first hand, {steps:,} steps in all"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", nargs="+", default=["mini8", "mini10", "mini12"])
    parser.add_argument("--players", nargs="+", default=PLAYERS)
    parser.add_argument("--players-only", action="store_true")
    args = parser.parse_args()
    for rules in map(Rules.load, args.rules):
        print(rules)
        if not args.players_only:
            print(f"  {describe(rules)}; value {solve(rules).value:+.3f}", flush=True)
        for spec in args.players:
            try:
                found = exploitability(spec, rules, progress=True)
                words = f"{found:.3f}" + ("" if found.exact else f", from {found.samples} samples")
            except CasinoError as error:
                words = str(error)
            print(f"  {spec:<26} {words}", flush=True)


if __name__ == "__main__":
    main()
