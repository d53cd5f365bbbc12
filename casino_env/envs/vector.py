"""`Casino-v0` through `gymnasium.make_vec`: many games in one call, with batched opponents."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ..actions import action_array
from ..core.encoding.observations import OBSERVATION
from ..core.rules.layout import ACTIONS
from ..core.stepping import RESTART_AT_ONCE, RESTART_NEXT, Report
from ..errors import CasinoError
from ..rules import RulesLike
from ..specs import AgentLike
from ..support.text import quoted
from ..view import Int8s
from .runner.batch import int8_space
from .runner.batched import BatchedEnv
from .runner.one_seat import RENDER_MODES, Opponents, check_render_mode, render, seat_against
from .runner.resets import Seeds, position_option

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
        threads: int = 1,
    ) -> None:
        mode = next((m for m in _MODES if autoreset_mode in (m, m.value)), None)
        if mode is None:
            raise CasinoError(
                f"autoreset_mode must be 'NextStep' or 'SameStep', not {quoted(autoreset_mode)}."
            )
        self.metadata = self.metadata | {"autoreset_mode": mode}  # type: ignore[misc]
        self.render_mode = check_render_mode(render_mode)
        self._batch = seat_against(
            num_envs,
            rules,
            opponent,
            partner,
            seat,
            episode=episode,
            reward=reward,
            strict=strict,
            threads=threads,
        )
        self.rules, self.num_envs = self._batch.rules, self._batch.count
        self.single_observation_space = int8_space(OBSERVATION.size)
        self.single_action_space = spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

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
        observations, masks = self._batch.observe()
        return observations, self._mask_info(masks)

    def step(self, actions: Any) -> tuple[Int8s, Any, Any, Any, dict[str, Any]]:
        at_once = self.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP
        actions, report = action_array(actions, self.num_envs), self._batch.new_report(at_once)
        info: dict[str, Any] = {}
        if self._batch.step_into(report, actions, RESTART_AT_ONCE if at_once else RESTART_NEXT):
            over = report.terminated | report.truncated
            for name, values in report.endings().items():
                info[name], info[f"_{name}"] = values, over.copy()
            if at_once:
                info = self._final_info(report, info, over)
        info |= self._mask_info(report.masks)
        return report.observations, report.own_rewards, report.terminated, report.truncated, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(render(self._batch, row, self.render_mode) for row in range(self.num_envs))

    def _mask_info(self, masks: Int8s) -> dict[str, Any]:
        return {"action_mask": masks, "_action_mask": np.ones(self.num_envs, bool)}

    def _final_info(
        self, report: Report, results: dict[str, Any], over: NDArray[np.bool_]
    ) -> dict[str, Any]:
        final = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(over).tolist():
            final[row] = report.final_observations[row].copy()
        return {
            "final_obs": final,
            "_final_obs": over.copy(),
            "final_info": results | {"action_mask": report.final_masks, "_action_mask": over},
            "_final_info": over.copy(),
        }
