"""Our best response beside OpenSpiel's, on the same policy of the same small game.

OpenSpiel plays the game through our adapter, with its Python algorithm and with its C++ one. The
tests use `their_exploitability` and `their_value` to check our answers.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import pyspiel
from open_spiel.python.algorithms import exploitability as their_algorithm
from open_spiel.python.algorithms.gambit import export_gambit
from open_spiel.python.policy import Policy

from casino_agents import exploitability, load
from casino_env import Rules
from casino_env.envs.openspiel import CasinoGame


class AgentPolicy(Policy):
    """An agent that has `action_chances`, as OpenSpiel asks one."""

    def __init__(self, game: CasinoGame, agent: Any) -> None:
        super().__init__(game, [0, 1])
        self.agent = agent

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        _, actions, chances = self.agent.action_chances(state.views())
        return dict(zip(actions.tolist(), chances.tolist(), strict=True))


def their_exploitability(agent: Any, rules: Rules) -> float:
    game = CasinoGame({"rules": str(rules)})
    return their_algorithm.exploitability(game, AgentPolicy(game, agent))


def their_value(rules: Rules, iterations: int) -> float:
    """The first mover's margin after OpenSpiel's CFR+, on its own copy of the adapter's tree."""
    game = pyspiel.load_efg_game(export_gambit(CasinoGame({"rules": str(rules)})))
    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(iterations):
        solver.evaluate_and_update_policy()
    root = game.new_initial_state()
    seat_1_deals = root.child(root.legal_actions()[1])
    return pyspiel.expected_returns(seat_1_deals, solver.average_policy(), -1, True)[0]


def timed(work: Callable[[], float], repeats: int = 1) -> tuple[float, float]:
    """Its answer, and the median seconds."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - started)
    return answer, statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="mini8:deck=5,suits=1,hand_size=1,table_size=1")
    args = parser.parse_args()
    rules, agent = Rules.load(args.rules), load("random")
    game = CasinoGame({"rules": str(rules)})
    ours, seconds = timed(lambda: exploitability(agent, rules, threads=1), 9)
    print(f"The exploitability of random under {rules}, on one thread")
    print(f"{'ours':<18} {ours:.9f} {seconds:9.4f} s", flush=True)
    peers = {
        "OpenSpiel, Python": lambda: their_exploitability(agent, rules),
        "OpenSpiel, C++": lambda: pyspiel.exploitability(game, pyspiel.UniformRandomPolicy(game)),
    }
    for name, work in peers.items():
        theirs, their_seconds = timed(work)
        ratio = their_seconds / seconds
        print(
            f"{name:<18} {theirs:.9f} {their_seconds:9.4f} s, {ratio:,.0f} times ours", flush=True
        )


if __name__ == "__main__":
    main()
