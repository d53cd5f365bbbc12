"""The agent that is uniform at each decision."""

from casino_env.agent import CompiledAgent
from casino_env.core.decisions import finish_randomly
from casino_env.core.jit import Policy
from casino_env.core.layout import STATE, State


def move_randomly(g: State) -> None:
    finish_randomly(g)


class RandomAgent(CompiledAgent):
    """Uniform at each decision."""

    policy = Policy(move_randomly, STATE)
