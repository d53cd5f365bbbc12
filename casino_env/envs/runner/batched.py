"""The methods that the vector and the self-play environment share."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ...actions import actions_to_move, move_to_actions
from ...game import Game
from ...move import Move
from ...view import Int8s, Previews, previews_of
from .batch import Batch


class BatchedEnv:
    _batch: Batch

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now, shape (num_envs, actions)."""
        return self._batch.observe()[1].view(np.bool_)

    def previews(self) -> Previews:
        """What each legal action of each game would lead to."""
        self._batch.check_started()
        return previews_of(self._batch.games, self._batch.threads)

    def move_to_actions(self, move: Move | str, index: int = 0) -> list[int]:
        """The actions that play a move in one game from here, one for each `step`."""
        return move_to_actions(self._batch.deciding_game(index), move)

    def actions_to_move(self, actions: Iterable[int], index: int = 0) -> Move:
        """The move that these actions would play in one game from here."""
        return actions_to_move(self._batch.deciding_game(index), actions)

    def game(self, index: int = 0) -> Game:
        """A copy of one game with every card in it: not for a policy's eyes."""
        return self._batch.game(index)

    def state(self) -> Int8s:
        """Observations followed by every hidden card, for a critic: not for a policy's eyes."""
        return self._batch.full_states()
