"""The agent that is uniform at each decision."""

import numpy as np

from casino_env.agent import CompiledAgent
from casino_env.core.compiler.jit import Policy
from casino_env.core.rules.layout import ACTIONS, STATE, State
from casino_env.core.rules.spelling import finish_randomly
from casino_env.view import Views


def move_randomly(g: State) -> None:
    """Set `g.move`, in a view with an open move, drawing on the view's own random stream."""
    finish_randomly(g)


class RandomAgent(CompiledAgent):
    """The spec `random`: picks uniformly among the legal actions at each decision of a move.

    That is not uniform over whole moves. It has no options.
    """

    policy = Policy(move_randomly, STATE)

    def action_chances(self, views: Views) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The view, the action and the chance, each (L,), of the L legal actions of `views`."""
        games, actions = np.divmod(np.flatnonzero(views.observe()[1].view(bool)), ACTIONS)
        return games, actions, 1 / np.bincount(games)[games]
