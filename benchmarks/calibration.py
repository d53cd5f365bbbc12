"""Whether `move_chances` is calibrated: of the moves that it gives 70%, do 70% win their match?

A player plays whole matches against itself. Each advisor values a random few of the moves that were
played, and these are put into tenths by their chance.
"""

import argparse

import numpy as np

from casino_agents import load
from casino_env import Rules, View
from casino_env.envs.runner.batch import Batch, Rows
from casino_env.move import Move

ADVISORS = ("pretrained", "champion:simulations=16")
TENTHS = 10


class Sampled(Batch):
    """Matches that keep a share of their moves, each with its game and its view."""

    def __init__(self, rules: Rules, matches: int, player: str, share: float) -> None:
        super().__init__(rules, matches, agents=[load(player)], lineup=0, episode="match")
        self.share, self.rng = share, np.random.default_rng(0)
        self.kept: list[tuple[int, View, Move]] = []

    def ask_agent(self, number: int, rows: Rows) -> None:
        moves = self.agents[number].act(self.views(rows))
        chosen = np.flatnonzero(self.rng.random(len(rows)) < self.share)
        for i, view in zip(chosen, self.views(rows[chosen]), strict=True):
            self.kept.append((rows[i], view, self.agents[number]._as_move(moves[i], view)))
        self.play_moves(rows, moves)


def report(games: np.ndarray, said: np.ndarray, won: np.ndarray) -> None:
    print("| tenth | moves | said | won | off by |\n|---|---|---|---|---|")
    tenths = np.minimum((TENTHS * said).astype(int), TENTHS - 1)
    for tenth in np.unique(tenths):
        own = tenths == tenth
        off = won[own] - said[own]
        by_match = np.bincount(games[own], off - off.mean())  # a match's moves are not independent
        half_width = 1.96 * np.linalg.norm(by_match) / own.sum()
        print(
            f"| {10 * tenth}% to {10 * tenth + 10}% | {own.sum():,} | {said[own].mean():.1%} | "
            f"{won[own].mean():.1%} | {100 * off.mean():+.1f} ± {100 * half_width:.1f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("advisors", nargs="*", default=ADVISORS)
    parser.add_argument("--rules", default="classic")
    parser.add_argument("--player", default="pretrained")
    parser.add_argument("--matches", type=int, default=20_000)
    parser.add_argument("--share", type=float, default=0.01, help="of the moves, to be valued")
    parser.add_argument("--seed", type=int, default=10**9)
    args = parser.parse_args()
    table = Sampled(Rules.load(args.rules), args.matches, args.player, args.share)
    table.reset(args.seed)
    games = np.array([row for row, _, _ in table.kept])
    sides = [view.seat % table.rules.sides for _, view, _ in table.kept]
    won = (1 + table.episodes["outcome"][games, sides]) / 2
    for spec in args.advisors:
        advisor = load(spec, seed=0)
        said = [advisor.move_chances(view, [move])[move] for _, view, move in table.kept]  # type: ignore[attr-defined]
        print(f"\n{spec}, in {args.matches:,} matches of {args.player} under {args.rules}\n")
        report(games, np.array(said), won)


if __name__ == "__main__":
    main()
