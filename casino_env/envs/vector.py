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
    """Plays the same games as `num_envs` single environments with seeds `seed + i`.

    Args:
        num_envs: N, the number of games.
        rules: A preset, `"preset:option=value,..."`, a rule file, a mapping or `Rules`.
        opponent: An agent or its spec; or a list of them, clockwise from the learner's left.
        partner: The agent opposite, with partnerships. By default, the same as `opponent`.
        seat: The learner's seat, or `"random"` for a new one in each episode.
        episode: `"deal"` or `"match"`.
        reward: `"margin"`, in points, or `"win"`: 1, 0 or -1 at the end.
        strict: Whether an illegal action raises `IllegalMove`, in place of forfeiting.
        render_mode: `None`, `"ansi"` or `"rgb_array"`.
        autoreset_mode: `"NextStep"` or `"SameStep"`: when a finished game starts again.
        threads: How many threads share the games. It changes no result.

    Raises:
        CasinoError: An option cannot be used.
    """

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
        """The learner's seat in each game: int64 (N,)."""
        return self._batch.seats.copy()

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Int8s, dict[str, Any]]:
        """Start every episode.

        Args:
            seed: A number `s`, which gives game `i` the seed `s + i`; or a seed for each game.
                Without one, a game goes on with its stream of decks.
            options: `{"position": text}` to start from a position, or from a list of them.

        Returns:
            Observations, int8 (N, 433), and `info` with `action_mask`, int8 (N, 305).

        Raises:
            CasinoError: A seed or a position cannot be used.
        """
        self._batch.reset(seed, position_option(options))
        super().reset(seed=seed if isinstance(seed, int) else None)
        observations, masks = self._batch.observe()
        return observations, self._mask_info(masks)

    def step(self, actions: Any) -> tuple[Int8s, Any, Any, Any, dict[str, Any]]:
        """Take `actions`, integers (N,), and let the other seats answer.

        Returns:
            Observations, int8 (N, 433); rewards, float64 (N,); terminated and truncated, bool (N,);
                and the single environment's `info`, batched as Gymnasium does it.

        Raises:
            IllegalMove: With `strict`, an action is illegal. Nothing has changed.
            CasinoError: The actions have another shape, or `reset` is due: at first, and after
                an error or Ctrl-C has cut a step short.
        """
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
        """A text or a picture for each game, as the learner sees it; `None` without a mode."""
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
