"""`Casino-v0` through `gymnasium.make_vec`: many games in one call, with batched opponents."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ..core.layout import ACTIONS
from ..core.observing import OBSERVATION
from ..errors import CasinoError
from ..rules import RulesLike
from ..specs import AgentLike
from ..text import quoted
from ..view import Int8s
from .batch import Seeds, int8_space, position_option
from .batched import BatchedEnv
from .one_seat import RENDER_MODES, Opponents, check_render_mode, render, seat_against

_MODES = (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP)


class CasinoVectorEnv(BatchedEnv, VectorEnv):
    """Plays the same games as `num_envs` single environments with seeds `seed + i`."""

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "render_modes": RENDER_MODES,
        "render_fps": 2,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        *,
        rules: RulesLike = "classic",
        opponent: Opponents = "random",
        partner: AgentLike | None = None,
        seat: int | str = 0,
        episode: str = "deal",
        reward: str = "margin",
        strict: bool = False,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        mode = next((m for m in _MODES if autoreset_mode in (m, m.value)), None)
        if mode is None:
            raise CasinoError(
                f"autoreset_mode must be 'NextStep' or 'SameStep', not {quoted(autoreset_mode)}."
            )
        self.metadata = self.metadata | {"autoreset_mode": mode}  # type: ignore[misc]
        self.render_mode = check_render_mode(render_mode)
        self._batch = seat_against(
            num_envs, rules, opponent, partner, seat, episode=episode, reward=reward, strict=strict
        )
        self.rules, self.num_envs = self._batch.rules, self._batch.count
        self.single_observation_space = int8_space(OBSERVATION.size)
        self.single_action_space = spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._to_restart = np.empty(0, np.int64)

    @property
    def seats(self) -> NDArray[np.int64]:
        """The learner's seat in each game."""
        return self._batch.seats.copy()

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Int8s, dict[str, Any]]:
        """Start every episode; with `options={"position": text or texts}`, from there."""
        self._batch.reset(seed, position_option(options))
        super().reset(seed=seed if isinstance(seed, int) else None)
        self._to_restart = np.empty(0, np.int64)
        return self._observe({})

    def step(self, actions: Any) -> tuple[Int8s, Any, Any, Any, dict[str, Any]]:
        batch = self._batch
        batch.step(actions)
        all_rewards, terminated, truncated, _ = batch.collect()
        rewards = all_rewards[batch.all_rows, batch.seats].astype(np.float64)
        restart = self._to_restart
        terminated[restart] = truncated[restart] = False
        over = terminated | truncated
        ended, info = np.flatnonzero(over), {}
        if len(ended):
            for name, values in batch.results(ended).items():
                info[name], info[f"_{name}"] = values, over.copy()
        if self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP:
            self._to_restart = ended
        elif len(ended):
            info, restart = self._final_info(info, over), ended
        if len(restart):
            batch.begin(restart)
        observations, info = self._observe(info)
        return observations, rewards, terminated, truncated, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(render(self._batch, row, self.render_mode) for row in range(self.num_envs))

    def _observe(self, info: dict[str, Any]) -> tuple[Int8s, dict[str, Any]]:
        observations, masks = self._batch.observe()
        return observations, info | {
            "action_mask": masks,
            "_action_mask": np.ones(len(masks), bool),
        }

    def _final_info(self, results: dict[str, Any], over: NDArray[np.bool_]) -> dict[str, Any]:
        observations, masks = self._batch.observe()
        final = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(over):
            final[row] = observations[row].copy()
        return {
            "final_obs": final,
            "_final_obs": over.copy(),
            "final_info": results | {"action_mask": masks * over[:, None], "_action_mask": over},
            "_final_info": over.copy(),
        }
