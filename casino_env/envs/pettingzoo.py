"""Casino as a PettingZoo AEC environment."""

import difflib
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike, NDArray

from ..actions import action_number, actions_to_move, move_to_actions
from ..core.encoding.observations import FULL_STATE, OBSERVATION
from ..core.rules.layout import ACTIONS
from ..errors import CasinoError, CasinoWarning
from ..game import Game
from ..move import Move
from ..rules import Rules, RulesLike
from ..support.importing import require
from ..support.pickling import OwnsArrays
from ..support.text import advice, quoted, to_choice
from ..view import Int8s, observations_of
from .runner.batch import Batch, int8_space
from .runner.one_seat import RENDER_MODES, read_dtype, render

if TYPE_CHECKING:
    from pettingzoo import AECEnv
else:
    AECEnv = require("pettingzoo", "pettingzoo").AECEnv

__all__ = ["CasinoAECEnv"]


class CasinoAECEnv(OwnsArrays, AECEnv):
    """`player_0` and so on are the seats, and a step is one decision.

    Every move takes at least one step, even a forced one, so turns go round in order. A player
    stays selected until their move is complete.

    Args:
        rules: A preset, `"preset:option=value,..."`, a rule file, a mapping or `Rules`.
        episode: `"deal"` or `"match"`.
        reward: `"margin"`, in points, or `"win"`: 1, 0 or -1 at the end.
        strict: Whether an illegal action raises `IllegalMove`, in place of forfeiting.
        render_mode: `None`, `"human"`, `"ansi"` or `"rgb_array"`.
        dtype: Of `observation`: `"int8"`, as in PettingZoo's own card games, or `"float32"`.

    Raises:
        CasinoError: An option cannot be used.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "casino_v0",
        "render_modes": ["human", *RENDER_MODES],
        "render_fps": 2,
        "is_parallelizable": False,
    }
    terminations: dict[str, bool]
    truncations: dict[str, bool]
    _cumulative_rewards: dict[str, float]

    def __init__(
        self,
        *,
        rules: RulesLike = "classic",
        episode: str = "deal",
        reward: str = "margin",
        strict: bool = False,
        render_mode: str | None = None,
        dtype: DTypeLike = "int8",
    ) -> None:
        super().__init__()
        if render_mode is not None:
            render_mode = to_choice(render_mode, "render_mode", self.metadata["render_modes"])
        self.render_mode = render_mode
        self.rules, self._dtype = Rules.load(rules), read_dtype(dtype)
        self._batch = Batch(
            self.rules, 1, episode=episode, reward=reward, strict=strict, ask_forced=True
        )
        self._report = self._batch.new_report()
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.players)]
        self.observation_spaces = {agent: _space(self._dtype) for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(ACTIONS) for agent in self.possible_agents}
        self.state_space = int8_space(FULL_STATE.size)
        self._seat_players()

    def observation_space(self, agent: str) -> spaces.Dict:
        """The space of what `observe` returns for an `agent`."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        """An `agent`'s 305 actions."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start an episode.

        Args:
            seed: Fixes the decks, in later episodes too.
            options: `{"position": text}` to start from a position. Other keys are ignored.

        Raises:
            CasinoError: The seed or the position cannot be used.
        """
        options = options or {}
        # PettingZoo requires unknown options to be accepted, so only a likely slip is pointed out.
        for key in options:
            if key != "position" and difflib.get_close_matches(str(key), ["position"], cutoff=0.8):
                message = f"The reset option {quoted(key)} is ignored. Did you mean 'position'?"
                warnings.warn(message, CasinoWarning, stacklevel=2)
        self._batch.reset(seed, options.get("position"))
        self._seat_players()
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        """What an `agent` knows: `observation`, `dtype` (433,), and `action_mask`, int8 (305,).

        Raises:
            CasinoError: There is no such agent, or no game yet.
        """
        self._batch.check_started()
        if agent not in self.possible_agents:
            raise CasinoError(f"Unknown agent {quoted(agent)}. {advice('', self.possible_agents)}")
        seats = np.array([self.possible_agents.index(agent)], np.int64)
        observations, masks = observations_of(self._batch.games, seats)
        return {
            "observation": observations[0].astype(self._dtype, copy=False),
            "action_mask": masks[0],
        }

    def step(self, action: int | None) -> None:
        """Take the selected agent's `action`, from 0 to 304; `None` once the episode is over.

        Raises:
            IllegalMove: With `strict`, the action is illegal. Nothing has changed.
            CasinoError: The action is not a whole number, or `reset` is due.
        """
        if not self.agents:
            raise CasinoError("The episode is over. Call reset().")
        batch, agent = self._batch, self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        report = self._report
        over = batch.step_into(report, np.array([action_number(action)]))
        self.rewards = dict(zip(self.agents, report.rewards[0].tolist(), strict=True))
        self._cumulative_rewards[agent] = 0.0
        self._accumulate_rewards()
        self._select_mover()
        if over:
            self.terminations = dict.fromkeys(self.agents, report.terminated.item())
            self.truncations = dict.fromkeys(self.agents, report.truncated.item())
            results = report.endings()
            self.infos = {
                agent: {name: values[0].tolist() for name, values in results.items()}
                for agent in self.agents
            }
        if self.render_mode == "human" and (over or self.agent_selection != agent):
            self.render()

    def render(self) -> Any:
        """The table as the player to move sees it. The `human` mode prints it, after each move."""
        if self.render_mode == "human":
            print(render(self._batch, 0, "ansi"), end="\n\n")
            return None
        return render(self._batch, 0, self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""

    def state(self) -> Int8s:
        """The mover's observation followed by every hidden card: not for a policy's eyes."""
        return self._batch.full_states()[0]

    def game(self) -> Game:
        """A copy of the game with every card in it: not for a policy's eyes."""
        return self._batch.game(0)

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

    def _seat_players(self) -> None:
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        self._select_mover()

    def _select_mover(self) -> None:
        self.agent_selection = self.possible_agents[self._batch.games["turn"][0]]


def _space(dtype: np.dtype[Any]) -> spaces.Dict:
    observation = spaces.Box(0, 127, (OBSERVATION.size,), dtype.type)
    mask = spaces.Box(0, 1, (ACTIONS,), np.int8)
    return spaces.Dict({"observation": observation, "action_mask": mask})
