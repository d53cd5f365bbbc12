"""A network's games in progress, which an algorithm takes its rollouts from."""

from collections.abc import Callable

from torch import nn

from casino_env.support.text import to_float

from ...network.appraisers import CompiledAppraiser
from ...network.pytorch.judging import appraiser_of
from ...network.pytorch.making import device_of, has_compiled_pass
from .compiled_rollout import collect_compiled
from .rollout import Exploration, Rollout
from .tables import Tables
from .team import ALONE, Team
from .torch_rollout import collect


def is_compiled(network: nn.Module) -> bool:
    return has_compiled_pass(network) and device_of(network).type == "cpu"


class SelfPlay:
    """What `run.self_play` gives: games under the config's rules, opponents and reward.

    The run saves and restores them.

    Attributes:
        network: It plays the learner's seats, with its weights as they are at each rollout.
    """

    def __init__(
        self,
        network: nn.Module,
        tables: Tables,
        steps: int,
        threads: int = 0,
        team: Team = ALONE,
        before_play: Callable[[nn.Module], None] = lambda network: None,
    ) -> None:
        self.network, self.tables, self._steps = network, tables, steps
        self._threads, self._team, self._before_play = threads, team, before_play

    def rollout(
        self,
        *,
        temperature: float = 1.0,
        epsilon: float = 0.0,
        least_chance: float = 0.0,
        critic: nn.Module | None = None,
    ) -> Rollout:
        """Go on with every game for its steps. One that ends starts again.

        For the default network on a CPU, without a critic, all of this is compiled.

        Args:
            temperature: At 1 actions are drawn from the policy, and at 0 the likeliest is taken.
            epsilon: The chance of a uniformly random action instead.
            least_chance: A compiled rollout lists only the actions that are this likely, and the
                one taken, which makes learning from it cheaper.
            critic: From `run.critic()`. Its values replace the network's.
        """
        chances = to_float(epsilon, "epsilon", 0, 1), to_float(least_chance, "least_chance", 0, 1)
        how = Exploration(to_float(temperature, "temperature", 0, 1000), *chances)
        network, threads = self.network.eval(), self._threads * self.tables.thread_safe
        self._before_play(network)
        with self._team.together():
            appraiser = appraiser_of(network) if is_compiled(network) and critic is None else None
            if isinstance(appraiser, CompiledAppraiser):
                return collect_compiled(appraiser, self.tables, self._steps, how, max(threads, 1))
            return collect(network, self.tables, self._steps, how, threads, critic)
