"""`Casino-v0` as a Stable-Baselines3 `VecEnv` that steps all its games in one call."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from ..errors import CasinoError
from ..support.importing import require
from ..support.text import advice, quoted
from .runner.resets import position_option
from .runner.seating import ChangingAgents
from .vector import CasinoVectorEnv

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv
else:
    VecEnv = require("stable_baselines3", "sb3").common.vec_env.VecEnv

__all__ = ["CasinoVecEnv"]

Indices = int | Iterable[int] | None
_METHODS_OF_ALL = ("action_masks", "state", "render")  # each returns one item a game
_METHODS_OF_ONE = ("game", "move_to_actions", "actions_to_move")  # each takes an `index`
FloatSpace = spaces.Box  # the name of their space in the pickles of some saved models


class CasinoVecEnv(ChangingAgents, VecEnv):
    """Plays the same games as a `DummyVecEnv` of `Casino-v0`.

    Args:
        num_envs: N, the number of games.
        **options: Those of `Casino-v0`, with `max_episode_steps` and `threads`.

    Raises:
        CasinoError: An option cannot be used.
    """

    def __init__(self, num_envs: int = 1, **options: Any) -> None:
        self._envs = envs = CasinoVectorEnv(
            num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options
        )
        self.rules, self._batch = envs.rules, envs._batch
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata["render_fps"] = envs.metadata["render_fps"]

    def reset(self) -> Any:
        """Start every episode, as `seed` and `set_options` said. Returns the observations."""
        positions = [position_option(options) for options in self._options]
        if None in positions and any(positions):
            raise CasinoError("Give a position for every game, or for none.")
        seeds = None if self._seeds[0] is None else self._seeds
        options = {"position": positions} if any(positions) else None
        observations, _ = self._envs.reset(seed=seeds, options=options)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        """Note the `actions`, integers (N,), for `step_wait`."""
        self._actions = actions

    def step_wait(
        self,
    ) -> tuple[Any, NDArray[np.float32], NDArray[np.bool_], list[dict[str, Any]]]:
        """Take the actions. A finished game starts again at once.

        Returns:
            Observations, (N, 433); rewards, float32 (N,); which episodes ended, bool (N,); and
                an `info` for each game, which is empty unless its episode ended.

        Raises:
            IllegalMove: With `strict`, an action is illegal. Nothing has changed.
            CasinoError: The actions have another shape, or `reset` is due: at first, and after
                an error or Ctrl-C has cut a step short.
        """
        observations, rewards, terminated, truncated, info = self._envs.step(self._actions)
        over = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row in np.flatnonzero(over):
            results = info["final_info"]
            infos[row] = {
                "terminal_observation": info["final_obs"][row],
                "TimeLimit.truncated": not terminated[row],
            }
            if "points" in results and results["_points"][row]:  # not cut by the step limit
                infos[row] |= {
                    "points": results["points"][row],
                    "outcome": results["outcome"][row],
                    "illegal_action": bool(results["illegal_action"][row]),
                }
        return observations, rewards.astype(np.float32), over, infos

    def close(self) -> None:
        """Close the agents that were given as specs."""
        self._envs.close()

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now: bool (N, 305)."""
        return self._envs.action_masks()

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        """A picture of each game; `None` for each unless `render_mode` is `"rgb_array"`."""
        return self._envs.render() if self.render_mode == "rgb_array" else [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        """The attribute `attr_name` of each game in `indices`; by default, of all."""
        values = self._envs.get_attr(attr_name)
        return [values[row] for row in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        """Change some games' opponent or partner, from their next episode on.

        Args:
            attr_name: `"opponent"` or `"partner"`.
            value: As that option takes it.
            indices: Which games; by default, all.

        Raises:
            CasinoError: It is another attribute, or the agent cannot be used. Nothing has changed.
        """
        self._batch.assign(attr_name, dict.fromkeys(self._get_indices(indices), value))

    def env_method(
        self, method_name: str, *method_args: Any, indices: Indices = None, **method_kwargs: Any
    ) -> list[Any]:
        """Call a method of `Casino-v0`, and return each game's result.

        Args:
            method_name: `action_masks`, `state`, `render`, `game`, `move_to_actions` or
                `actions_to_move`.
            *method_args: Passed on.
            indices: Which games; by default, all.
            **method_kwargs: Passed on.

        Raises:
            CasinoError: The method is none of those.
        """
        if method_name not in (names := _METHODS_OF_ALL + _METHODS_OF_ONE):
            raise CasinoError(f"Unknown method {quoted(method_name)}. {advice(method_name, names)}")
        method, rows = getattr(self._envs, method_name), self._get_indices(indices)
        if method_name in _METHODS_OF_ONE:
            return [method(*method_args, index=row, **method_kwargs) for row in rows]
        results = method(*method_args, **method_kwargs)
        return [None if results is None else results[row] for row in rows]

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        """False for each game in `indices`, whatever the `wrapper_class`."""
        return [False for _ in self._get_indices(indices)]
