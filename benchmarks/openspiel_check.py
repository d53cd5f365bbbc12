"""`mcts` beside OpenSpiel's Python ISMCTS at equal simulations: time a move, and strength.

OpenSpiel's bot is slow, so the default --decks makes a quick check: its intervals, of over a point,
are too wide to rank the two.
"""

import argparse
import time

from casino_agents import load
from casino_agents.arena.match import play_match
from casino_env import Game, Rules
from casino_env.agent import BatchAgent

SEED = 2026  # for reporting only: tune on others
PARTS = ("time", "greedy", "head-to-head")


def seconds_a_move(agent: BatchAgent, rules: Rules, deals: int) -> float:
    """The mean over every position of some deals that `greedy` plays."""
    greedy, positions = load("greedy"), []
    for seed in range(deals):
        game = Game(rules, seed=seed)
        while not game.deal_over:
            positions.append(game.copy())
            game.play(greedy.choose(game))
    agent.choose(positions[0])  # loads the kernels
    started = time.perf_counter()
    for position in positions:
        agent.choose(position)
    return (time.perf_counter() - started) / len(positions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="classic")
    parser.add_argument("--simulations", type=int, default=50)
    parser.add_argument("--decks", type=int, default=25, help="for each pairing")
    parser.add_argument("--timed-deals", type=int, default=2)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    if args.decks < 2 or args.timed_deals < 1:
        parser.error("give at least 2 decks and 1 timed deal")
    rules = Rules.load(args.rules)
    agents = {
        name: load(f"{name}:simulations={args.simulations}", seed=0)
        for name in ("mcts", "openspiel")
    }
    print(f"{rules}, {args.simulations:,} simulations", flush=True)

    def report(name: str, other: str, opponent: BatchAgent) -> None:
        margin = play_match(agents[name], opponent, rules, args.decks, SEED).margin
        deals = args.decks * rules.sides
        print(f"{name} against {other}: {margin} a deal, over {deals:,} deals", flush=True)

    for name in agents if "time" in args.parts else ():
        seconds = seconds_a_move(agents[name], rules, args.timed_deals)
        print(f"{name}: {1000 * seconds:,.2f} ms a move", flush=True)
    for name in agents if "greedy" in args.parts else ():
        report(name, "greedy", load("greedy"))
    if "head-to-head" in args.parts:
        report("mcts", "openspiel", agents["openspiel"])


if __name__ == "__main__":
    main()
