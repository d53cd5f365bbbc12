"""The agent that is uniform at each decision."""

from casino_env.agent import CompiledAgent
from casino_env.core.compiler.jit import Policy
from casino_env.core.rules.layout import STATE, State
from casino_env.core.rules.spelling import finish_randomly


def move_randomly(g: State) -> None:
    finish_randomly(g)


class RandomAgent(CompiledAgent):
    """Uniform at each decision."""

    policy = Policy(move_randomly, STATE)
