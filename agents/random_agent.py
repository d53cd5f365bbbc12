"""The agent that is uniform at each decision."""

from casino_env.agent import CompiledAgent
from casino_env.core.compiler.jit import Policy
from casino_env.core.rules.layout import STATE, State
from casino_env.core.rules.spelling import finish_randomly


def move_randomly(g: State) -> None:
    """Set `g.move`, in a view with an open move, drawing on the view's own random stream."""
    finish_randomly(g)


class RandomAgent(CompiledAgent):
    """The spec `random`: picks uniformly among the legal actions at each decision of a move.

    That is not uniform over whole moves. It has no options.
    """

    policy = Policy(move_randomly, STATE)
