"""OpenSpiel's own search as an agent: an outside check of `mcts`."""

import functools
from typing import Any

import numpy as np

from casino_env import Game, Move, Rules, View, Views
from casino_env.agent import BatchAgent
from casino_env.core.rules.layout import MOVE
from casino_env.core.states import Records
from casino_env.notation.legality import legal_record
from casino_env.support.importing import require
from casino_env.support.text import to_float, to_int

__all__ = ["OpenSpielISMCTS"]


class OpenSpielISMCTS(BatchAgent):
    """OpenSpiel's Python ISMCTS with its random rollouts, to check `mcts` against.

    Args:
        simulations: The budget for each decision that is not forced; at least 2.
        exploration: UCT's constant, in points. OpenSpiel's examples use 2 for returns of ±1, which
            would hardly explore here. The default is that of `mcts`, whose formula is the same.

    Raises:
        CasinoError: A setting is out of range.
        ImportError: The `openspiel` extra is not installed.
    """

    def __init__(self, simulations: int = 1000, exploration: float = 5.0) -> None:
        # OpenSpiel spends the first simulation on the root itself.
        self.simulations = to_int(simulations, "simulations", 2, 10**9)
        self.exploration = to_float(exploration, "exploration", 0, 1000)
        require("pyspiel", "openspiel")

    def act(self, views: Views) -> Records:
        moves = np.zeros(len(views), MOVE)
        for row, view in enumerate(views):
            moves[row : row + 1] = legal_record(view._games, self._search(view))
        return moves

    def _search(self, view: View) -> Move:
        from open_spiel.python.algorithms import ismcts, mcts

        from casino_env.envs.openspiel import CasinoState
        from casino_env.envs.openspiel.deal import Deal

        game, rng = _game(view.rules), np.random.RandomState(view.seed)
        actions: list[int] = []

        def sample_state(*_: object) -> CasinoState:
            world = Game.from_view(view, int(rng.randint(2**62, dtype=np.int64)))
            state = CasinoState(game, Deal.going_on_from(world))
            for action in actions:
                state.apply_action(action)
            return state

        evaluator = mcts.RandomRolloutEvaluator(random_state=rng)
        bot = ismcts.ISMCTSBot(
            game, evaluator, self.exploration, self.simulations, random_state=rng
        )
        # A view need not have a history to resample, and the bot's own sampler takes no seed.
        bot.set_resampler(sample_state)
        state = sample_state()
        while not actions or state._deal.spelled:
            actions.append(int(bot.step(state)))
            state.apply_action(actions[-1])
        return view.actions_to_move(actions)


@functools.lru_cache(maxsize=16)
def _game(rules: Rules) -> Any:
    from casino_env.envs.openspiel import CasinoGame

    return CasinoGame({"rules": rules})
