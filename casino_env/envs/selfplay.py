"""Many games in which the caller plays every seat."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from ..actions import action_array
from ..core.encoding.observations import OBSERVATION
from ..core.rules.layout import ACTIONS
from ..core.stepping import RESTART_AT_ONCE
from ..rules import Rules, RulesLike
from ..view import Int8s
from .runner.batch import Batch, int8_space
from .runner.batched import BatchedEnv
from .runner.resets import Seeds, position_option


class SelfPlayEnv(BatchedEnv):
    """Each step takes one decision in every game, for whichever seat is to move there.

    Observations are the mover's, and rewards are for every seat. A finished game starts again
    within the same step.

    Args:
        num_envs: N, the number of games.
        rules: A preset, `"preset:option=value,..."`, a rule file, a mapping or `Rules`.
        episode: `"deal"` or `"match"`.
        reward: `"margin"`, in points, or `"win"`: 1, 0 or -1 at the end.
        strict: Whether an illegal action raises `IllegalMove`, in place of forfeiting.
        threads: How many threads share the games. It changes no result.

    Raises:
        CasinoError: An option cannot be used.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        rules: RulesLike = "classic",
        episode: str = "deal",
        reward: str = "margin",
        strict: bool = False,
        threads: int = 1,
    ) -> None:
        self.rules = Rules.load(rules)
        self._batch = Batch(
            self.rules, num_envs, episode=episode, reward=reward, strict=strict, threads=threads
        )
        self.num_envs = self._batch.count
        self.single_observation_space = int8_space(OBSERVATION.size)
        self.single_action_space = spaces.Discrete(ACTIONS)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Int8s, dict[str, Any]]:
        """Start every episode.

        Args:
            seed: A number `s`, which gives game `i` the seed `s + i`; or a seed for each game.
                Without one, a game goes on with its stream of decks.
            options: `{"position": text}` to start from a position, or from a list of them.

        Returns:
            Observations, int8 (N, 433), and `info` with `action_mask`, int8 (N, 305), and the
                movers' `seat`, int64 (N,).

        Raises:
            CasinoError: A seed or a position cannot be used.
        """
        self._batch.reset(seed, position_option(options))
        observations, masks = self._batch.observe()
        seats = self._batch.games["turn"].astype(np.int64)
        return observations, {"action_mask": masks, "seat": seats}

    def step(
        self, actions: ArrayLike
    ) -> tuple[Int8s, NDArray[np.float32], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        """Take `actions`, integers (N,).

        Returns:
            Observations, int8 (N, 433); rewards, float32 (N, players); terminated and truncated,
                bool (N,); and `info` with `action_mask` and `seat`. Where an episode ended, its
                `points` and `outcome`, (N, sides), and `illegal_action`, (N,), say how.

        Raises:
            IllegalMove: With `strict`, an action is illegal. Nothing has changed.
            CasinoError: The actions have another shape, or `reset` is due: at first, and after
                an error or Ctrl-C has cut a step short.
        """
        actions, report = action_array(actions, self.num_envs), self._batch.new_report()
        self._batch.step_into(report, actions, RESTART_AT_ONCE)
        info = report.endings() | {"action_mask": report.masks, "seat": report.movers}
        return report.observations, report.rewards, report.terminated, report.truncated, info
