"""The margin of `mcts` over `greedy` on paired decks."""

import argparse

from casino_agents import load
from casino_agents.arena.match import play_match
from casino_env import Rules

SEED = 2026  # for reporting only: tune on others


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="classic")
    parser.add_argument("--simulations", type=int, default=1000)
    parser.add_argument("--decks", type=int, default=1000)
    args = parser.parse_args()
    rules = Rules.load(args.rules)
    agent = load(f"mcts:simulations={args.simulations}", seed=0)
    margin = play_match(agent, load("greedy"), rules, args.decks, SEED).margin
    print(f"{margin} points a deal against greedy, on {2 * args.decks:,} deals")


if __name__ == "__main__":
    main()
