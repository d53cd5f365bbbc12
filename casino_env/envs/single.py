"""`Casino-v0`: one seat against agents."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..actions import action_name, action_number, actions_to_move, move_to_actions
from ..core.encoding.afterstate_slices import AFTERSTATES_VERSION
from ..core.encoding.observations import FULL_STATE
from ..core.rules.layout import ACTIONS
from ..errors import CasinoError
from ..game import Game
from ..move import Move
from ..rules import RulesLike
from ..specs import AgentLike
from ..support.pickling import OwnsArrays
from ..view import Int8s, Previews, View, afterstates_of, histories_of, previews_of
from .runner.batch import int8_space
from .runner.one_seat import RENDER_MODES, Observer, check_render_mode, render
from .runner.resets import position_option
from .runner.seating import ChangingAgents, OneSeatBatch, Opponents


class CasinoEnv(ChangingAgents, OwnsArrays, gymnasium.Env[Any, int]):
    """`Casino-v0`. A step is one decision of the learner; the other seats move within it.

    Args:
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
        dtype: Of observations: `"float32"`, or `"int8"` for the same values in less memory.

    Raises:
        CasinoError: An option cannot be used.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 2}  # type: ignore[misc]

    def __init__(
        self,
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
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._observer = Observer(include, dtype)
        self._batch: OneSeatBatch = OneSeatBatch(
            1, rules, opponent, partner, seat, episode=episode, reward=reward, strict=strict
        )
        self.rules = self._batch.rules
        self.observation_space = self._observer.space
        self.state_space = int8_space(FULL_STATE.size)
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)  # type: ignore[assignment]
        self._over = False
        self._action, self._report = np.zeros(1, np.int64), self._batch.new_report()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode.

        Args:
            seed: Fixes the decks and the opponents' random choices, in later episodes too.
            options: `{"position": text}` to start from a position.

        Returns:
            The observation, `dtype` (433,), and `info` with `action_mask`, int8 (305,).

        Raises:
            CasinoError: The position cannot be used.
        """
        super().reset(seed=seed)
        if seed is None and not self._batch.started:
            seed = int(self.np_random.integers(2**63))
        self._batch.reset(seed, position_option(options))
        self._over = False
        observations, masks = self._batch.observe()
        observation = self._observer.join(observations[0], masks[0], self.histories)
        return observation, {"action_mask": masks[0]}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take an `action`, from 0 to 304, and let the other seats answer.

        Returns:
            The observation, reward, terminated, truncated, and `info` with `action_mask`. At the
                end `info` also has `points` and `outcome`, by side, and `illegal_action`.

        Raises:
            IllegalMove: With `strict`, the action is illegal. Nothing has changed.
            CasinoError: The action is not a whole number, or `reset` is due: at first, after an
                episode, and after an error or Ctrl-C has cut a step short.
        """
        if self._over:
            raise CasinoError("The episode is over. Call reset().")
        report, self._action[0] = self._report, action_number(action)
        self._over = self._batch.step_into(report, self._action) > 0
        mask, reward = report.masks[0].copy(), report.own_rewards.item()
        observation = self._observer.join(report.observations[0].copy(), mask, self.histories)
        info: dict[str, Any] = {"action_mask": mask}
        if not self._over:
            return observation, reward, False, False, info
        # `illegal_action` too is an array: TorchRL asks each value for its dtype, and Gymnasium
        # batches NumPy's own flag as an object.
        info |= {name: np.array(values[0]) for name, values in report.endings().items()}
        return observation, reward, report.terminated.item(), report.truncated.item(), info

    def render(self) -> Any:
        """The table as the learner sees it: text, uint8 (height, width, 3), or `None`."""
        return render(self._batch, 0, self.render_mode)

    def close(self) -> None:
        """Close the agents that were given as specs: programs end, and bots' `close()` runs."""
        self._batch.close()

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        return self._batch.seats.item()

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now: bool (305,)."""
        return self._batch.observe()[1][0].view(np.bool_)

    def action_name(self, action: int) -> str:
        """An `action` in words, such as `'pick 3D'`. One out of range raises `CasinoError`."""
        return action_name(action)

    def move_to_actions(self, move: Move | str) -> list[int]:
        """The actions that play a move from here, one for each `step`.

        Args:
            move: A `Move`, or its text.

        Raises:
            IllegalMove: The move is illegal, or does not go on from the actions already taken.
            CasinoError: The episode is over.
        """
        return move_to_actions(self._batch.deciding_game(0), move)

    def actions_to_move(self, actions: Iterable[int]) -> Move:
        """The move that some actions would play from here.

        Args:
            actions: Those that are left of the move, in order.

        Raises:
            IllegalMove: An action is illegal, or they do not end with the move.
            CasinoError: The episode is over.
        """
        return actions_to_move(self._batch.deciding_game(0), actions)

    def previews(self) -> Previews:
        """What each legal action would lead to. After the episode it raises `CasinoError`."""
        return previews_of(self._batch.deciding_game(0))

    def afterstates(self, version: int = AFTERSTATES_VERSION) -> Previews:
        """The position that each legal action leaves, as `Views.afterstates`.

        Args:
            version: 1; 2, which looks further ahead; or 3, which also reads the other's moves.
        """
        return afterstates_of(self._batch.deciding_game(0), self._batch.logs, version=version)

    def histories(self) -> Int8s:
        """This deal's moves so far, as `View.histories`: int8 (52, 32)."""
        self._batch.check_started()
        return histories_of(self._batch.games, self._batch.logs, self._batch.seats)[0]

    def view(self) -> View:
        """What the learner knows, in readable form, as at the start of its move."""
        return self.game().view(self.seat)

    def game(self) -> Game:
        """A copy of the game with every card in it: not for a policy's eyes."""
        return self._batch.game(0)

    def state(self) -> Int8s:
        """The observation followed by every hidden card, for a critic: not for a policy's eyes.

        Returns:
            A row of int8, whose parts `STATE_SLICES` names.
        """
        return self._batch.full_states()[0]
