"""`casino_agents.load`."""

from casino_env import specs
from casino_env.agent import BatchAgent, ModelBot
from casino_env.rules import RulesLike


def load(
    spec: specs.AgentLike, rules: RulesLike | None = None, seed: int | None = None
) -> BatchAgent:
    """The agent that a spec names. Its `choose` takes a `Game` or a `View`, and returns a `Move`.

    A model, which may be your own object with `evaluate(views)`, also has `evaluate`,
    `move_probabilities` and `move_values`.

    Args:
        spec: A name with any settings, such as `"mcts:simulations=200"`; a model file or a run
            folder; `"bot.py:Class"` or `"module:Class"`, which run that code; `"exec:COMMAND"`,
            which starts that program; or an object with `choose(view)`, `decide(views)` or
            `evaluate(views)`.
        rules: Every agent plays under any rules. Given these, a model warns at once if they are
            not its own.
        seed: Fixes what `choose` plays. It has no effect if `spec` is an object.

    Raises:
        CasinoError: The spec names nothing, has a bad setting, or its agent cannot be made.
    """
    agent = specs.load(spec, rules, seed)
    if isinstance(agent, ModelBot):
        from .players import UsersModelAgent

        agent = UsersModelAgent(agent)
        agent.reseed(seed)
    return agent
