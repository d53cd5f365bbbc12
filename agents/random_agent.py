"""The agent that is uniform at each decision."""

import numpy as np

from casino_env.agent import BatchAgent
from casino_env.core.decisions import finish_randomly
from casino_env.core.jit import kernel
from casino_env.core.layout import MOVE, Array
from casino_env.states import Records
from casino_env.view import Views


@kernel
def random_moves(views: Array, moves: Array) -> None:
    """Write a move for each of `views`, STATE (N,), to `moves`, MOVE (N,)."""
    for i in range(len(views)):
        finish_randomly(views[i])
        moves[i] = views[i].move


class RandomAgent(BatchAgent):
    """Uniform at each decision."""

    def act(self, views: Views) -> Records:
        moves = np.empty(len(views), MOVE)
        random_moves(views._states, moves)
        return moves
