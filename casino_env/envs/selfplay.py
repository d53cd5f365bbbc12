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

    Observations are the mover's, whose seat is `info["seat"]`. Rewards are for every seat, shape
    (num_envs, players). A finished game starts again within the same step.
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
        """Start every episode; with `options={"position": text or texts}`, from there."""
        self._batch.reset(seed, position_option(options))
        observations, masks = self._batch.observe()
        seats = self._batch.games["turn"].astype(np.int64)
        return observations, {"action_mask": masks, "seat": seats}

    def step(
        self, actions: ArrayLike
    ) -> tuple[Int8s, NDArray[np.float32], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        actions, report = action_array(actions, self.num_envs), self._batch.new_report()
        self._batch.step_into(report, actions, RESTART_AT_ONCE)
        info = report.endings() | {"action_mask": report.masks, "seat": report.movers}
        return report.observations, report.rewards, report.terminated, report.truncated, info
