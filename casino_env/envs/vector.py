"""`Casino-v0` through `gymnasium.make_vec`: many games in one call, with batched opponents."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import DTypeLike, NDArray

from ..actions import action_array
from ..core.rules.episodes import DECIDING, OVER
from ..core.rules.layout import ACTIONS
from ..core.stepping import RESTART_AT_ONCE, RESTART_NEXT, Report
from ..errors import CasinoError
from ..rules import RulesLike
from ..specs import AgentLike
from ..support.pickling import OwnsArrays
from ..support.text import quoted, to_int
from ..support.threads import check_threads
from ..view import Int8s
from .runner.batched import BatchedEnv
from .runner.one_seat import RENDER_MODES, Observer, check_render_mode, render, row_of
from .runner.resets import Seeds, masked_rows, position_option
from .runner.seating import ROLES, ChangingAgents, OneSeatBatch, Opponents

_RESTARTS = {
    AutoresetMode.NEXT_STEP: RESTART_NEXT,
    AutoresetMode.SAME_STEP: RESTART_AT_ONCE,
    AutoresetMode.DISABLED: 0,
}
Flags = NDArray[np.bool_]


class CasinoVectorEnv(ChangingAgents, BatchedEnv, OwnsArrays, VectorEnv):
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
        include: `"history"`, `"action_mask"`, or a list of both. An observation is then a dict of
            those and `"observation"`.
        dtype: Of observations: `"float32"`, or `"int8"` for the same values, sooner.
        autoreset_mode: `"NextStep"`, `"SameStep"` or `"Disabled"`: when a game starts again.
        max_episode_steps: Truncates an episode after so many steps, as `TimeLimit` does.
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
        include: str | Sequence[str] = (),
        dtype: DTypeLike = "float32",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        threads: int = 1,
    ) -> None:
        mode = next((m for m in _RESTARTS if autoreset_mode in (m, m.value)), None)
        if mode is None:
            raise CasinoError(
                "autoreset_mode must be 'NextStep', 'SameStep' or 'Disabled', "
                f"not {quoted(autoreset_mode)}."
            )
        self.autoreset_mode = mode
        self.metadata = self.metadata | {"autoreset_mode": mode}  # type: ignore[misc]
        self.render_mode = check_render_mode(render_mode)
        self._observer = Observer(include, dtype, check_threads(threads))
        self._batch: OneSeatBatch = OneSeatBatch(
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
        self.single_observation_space = self._observer.space
        self.single_action_space = spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._step_limit = 0
        if max_episode_steps not in (None, -1):  # `gymnasium.make` takes -1 for no limit
            self._step_limit = to_int(max_episode_steps, "max_episode_steps", 1, 2**62)
        self._steps = np.zeros(self.num_envs, np.int64)

    @property
    def seats(self) -> NDArray[np.int64]:
        """The learner's seat in each game: int64 (N,)."""
        return self._batch.seats.copy()

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start every episode.

        Args:
            seed: A number `s`, which gives game `i` the seed `s + i`; or a seed for each game.
                Without one, a game goes on with its stream of decks.
            options: `{"position": text}` to start from a position, or from a list of them.
                `{"reset_mask": mask}`, bool (N,), starts only the games that it marks.

        Returns:
            Observations, `dtype` (N, 433), and `info` with `action_mask`, int8 (N, 305).

        Raises:
            CasinoError: A seed or a position cannot be used.
        """
        position, rows = position_option(options, "reset_mask"), masked_rows(options, self.num_envs)
        self._batch.reset(seed, position, rows)
        self._steps[slice(None) if rows is None else rows] = 0
        super().reset(seed=seed if isinstance(seed, int) else None)
        observations, masks = self._batch.observe()
        return self._observer.join(observations, masks, self.histories), self._mask_info(masks)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Take `actions`, integers (N,), and let the other seats answer.

        Returns:
            Observations, `dtype` (N, 433); rewards, float64 (N,); terminated and truncated, bool
                (N,); and the single environment's `info`, batched as Gymnasium does it.

        Raises:
            IllegalMove: With `strict`, an action is illegal. Nothing has changed.
            CasinoError: The actions have another shape, or `reset` is due: at first, after an
                episode with autoreset disabled, and after an error or Ctrl-C has cut a step short.
        """
        batch, restart = self._batch, _RESTARTS[self.autoreset_mode]
        at_once = restart == RESTART_AT_ONCE
        actions, report = action_array(actions, self.num_envs), batch.new_report(at_once)
        if not restart and batch.started and len(finished := batch.finished()):
            raise CasinoError(
                f"The episode of game {finished[0]} is over, and autoreset is disabled. "
                'Call reset(options={"reset_mask": terminated | truncated}).'
            )
        cut, histories = None, None
        if self._step_limit or batch.swapping or self._observer.include:
            # These need the games as they stand between the last move and the next episode.
            playing = batch.episodes["status"] == DECIDING
            batch.step(actions)
            at_limit, cut = self._count_step(playing)
            if at_once and "history" in self._observer.include and len(batch.finished()):
                histories = self.histories()
            ended = batch.finish_step(report, restart)
            report.truncated[at_limit] = True
        else:
            ended = batch.step_into(report, actions, restart)
        info = self._endings(report, cut, histories) if ended else {}
        info |= self._mask_info(report.masks)
        observations = self._observer.join(report.observations, report.masks, self.histories)
        return observations, report.own_rewards, report.terminated, report.truncated, info

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """The attribute `name` of each game, as a `SyncVectorEnv` gives it."""
        if name in ROLES:
            return tuple(self._batch.given[name])
        if name == "seat":
            return tuple(self.seats.tolist())
        if name in ("observation_space", "action_space"):
            name = f"single_{name}"
        return (getattr(self, name),) * self.num_envs

    def set_attr(self, name: str, values: Any) -> None:
        """Change each game's opponent or partner, from its next episode on.

        Args:
            name: `"opponent"` or `"partner"`.
            values: An agent or its spec; or, as in Gymnasium, a list with a value for each game.

        Raises:
            CasinoError: It is another attribute, or an agent cannot be used. Nothing has changed.
        """
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise CasinoError(f"Give one value, or a list of {self.num_envs}: one for each game.")
        self._batch.assign(name, dict(enumerate(values)))

    def render(self) -> Any:
        """A text or a picture for each game, as the learner sees it; `None` without a mode."""
        if self.render_mode is None:
            return None
        return tuple(render(self._batch, row, self.render_mode) for row in range(self.num_envs))

    def close_extras(self, **options: Any) -> None:
        """For `close`: close the agents that were given as specs. It ignores `options`."""
        self._batch.close()

    def _count_step(self, playing: Flags) -> tuple[Flags, Flags]:
        """Returns which episodes reached the step limit, and which of those it had to end."""
        episodes = self._batch.episodes
        self._steps += playing
        at_limit = playing & (self._steps == self._step_limit)
        cut = at_limit & (episodes["status"] != OVER)
        episodes["status"][cut], episodes["truncated"][cut] = OVER, True
        self._steps[episodes["status"] == OVER] = 0
        return at_limit, cut

    def _mask_info(self, masks: Int8s) -> dict[str, Any]:
        return {"action_mask": masks, "_action_mask": np.ones(self.num_envs, bool)}

    def _endings(
        self, report: Report, cut: Flags | None, histories: Int8s | None
    ) -> dict[str, Any]:
        """The `info` of the episodes that ended. Those that the step limit `cut` have no result."""
        over = report.terminated | report.truncated
        scored = over if cut is None else over & ~cut
        results: dict[str, Any] = {}
        if scored.any():
            for name, values in report.endings().items():
                if cut is not None:
                    values[cut] = 0
                results[name], results[f"_{name}"] = values, scored.copy()
        if self.autoreset_mode != AutoresetMode.SAME_STEP:
            return results
        last = self._observer.join(
            report.final_observations[over],
            report.final_masks[over],
            lambda: None if histories is None else histories[over],
        )
        final = np.full(self.num_envs, None, object)
        for place, row in enumerate(np.flatnonzero(over).tolist()):
            final[row] = row_of(last, place)
        return {
            "final_obs": final,
            "_final_obs": over.copy(),
            "final_info": results | {"action_mask": report.final_masks, "_action_mask": over},
            "_final_info": over.copy(),
        }
