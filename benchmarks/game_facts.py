"""What strong play shows: the dealer's edge, and what building and stealing are worth.

These figures need many deals, so they are the shipped network's, without search. Habits could not
be valued otherwise: a search whose view bars a habit would bar the opponent's too.
"""

import argparse

import numpy as np

from casino_agents import load
from casino_agents.arena.match import play_match
from casino_env import Rules, Views
from casino_env.agent import BatchAgent
from casino_env.core.rules.layout import NOBODY
from casino_env.envs.runner.batch import Batch
from casino_env.rules import PRESETS, SMALL_PRESETS

SEED = 77
HABIT_DECKS = 1000


class Abstainer(BatchAgent):
    """Plays as an agent does when its view offers no builds, or no cards to steal."""

    def __init__(self, agent: BatchAgent, habit: str) -> None:
        self.agent, self.habit = agent, habit

    def act(self, views: Views) -> np.ndarray:
        states, rows = views._states, np.arange(len(views))
        if self.habit == "building":
            states["rules"]["build_values"] = 0
        else:
            states["pile_top"][rows, 1 - states["turn"]] = NOBODY
        return self.agent.act(Views.of(views.rules, states, views._logs, rows))


def swap_hands(games: np.ndarray, size: int) -> None:
    """Give each of two players every hand that the other would have had."""
    games["hands"][:, :2] = games["hands"][:, [1, 0]]
    stock = games["stock"][:, : games["stock_size"][0]]
    stock[:] = stock.reshape(len(games), -1, 2, size)[:, :, ::-1].reshape(stock.shape)


def dealers_edge(agent: BatchAgent, rules: Rules, decks: int) -> str:
    """Each deck is played twice, the second time with the hands swapped."""
    dealt, margins = Batch(rules, decks, ask_forced=True), np.zeros(decks)
    dealt.reset(SEED << 64)
    for _ in range(2):
        batch = Batch(rules, decks, agents=[agent], lineup=0)
        batch.games[:] = dealt.games
        batch.begin(batch.all_rows, shuffle=False)
        margins += batch.collect()[0][batch.all_rows, batch.games["dealer"]] / 2
        swap_hands(dealt.games, rules.hand_size)
    return f"{margins.mean():+.2f} ± {1.96 * margins.std(ddof=1) / decks**0.5:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default="pretrained", help="for the edge")
    parser.add_argument("--deals", type=int, default=10_000, help="for the edge")
    args = parser.parse_args()
    print("| rules | dealer's margin | building is worth | stealing is worth |\n|---|---|---|---|")
    for name in (name for name in PRESETS if name not in SMALL_PRESETS):
        rules = Rules.preset(name)
        agent, network = load(args.agent, rules), load("pretrained", rules)
        cells = [f"`{name}`", dealers_edge(agent, rules, args.deals // 2)]
        for habit in ("building", "stealing"):
            other, decks = Abstainer(network, habit), HABIT_DECKS
            allowed = getattr(rules, habit)
            margin = play_match(network, other, rules, decks, SEED).margin if allowed else ""
            cells.append(str(margin))
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
