"""The methods that the vector and the self-play environment share."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ...actions import actions_to_move, move_to_actions
from ...core.encoding.afterstate_slices import AFTERSTATES_VERSION
from ...game import Game
from ...move import Move
from ...view import Int8s, Previews, Views, afterstates_of, histories_of, open_views_of, previews_of
from .batch import Batch


class BatchedEnv:
    _batch: Batch

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now: bool (N, 305)."""
        return self._batch.observe()[1].view(np.bool_)

    def previews(self) -> Previews:
        """What each legal action of each game would lead to."""
        self._batch.check_started()
        return previews_of(self._batch.games, self._batch.threads)

    def afterstates(self, version: int = AFTERSTATES_VERSION) -> Previews:
        """The position that each legal action of each game leaves, as `Views.afterstates`.

        Args:
            version: 1; 2, which looks further ahead; or 3, which also reads the other's moves.
        """
        self._batch.check_started()
        return afterstates_of(self._batch.games, self._batch.logs, self._batch.threads, version)

    def histories(self) -> Int8s:
        """Each game's moves in this deal, as `Views.histories`: int8 (N, 52, 32)."""
        self._batch.check_started()
        return histories_of(self._batch.games, self._batch.logs, self._batch.seats)

    def views(self) -> Views:
        """What the deciding seat of each game knows, as copies that later steps do not change.

        They stand at the same decision as the environment, also in the middle of a move. Where an
        episode is over, the view has no legal action.
        """
        batch = self._batch
        batch.check_started()
        return open_views_of(batch.rules, batch.games, batch.logs, batch.seats)

    def move_to_actions(self, move: Move | str, index: int = 0) -> list[int]:
        """The actions that play a move from here, one for each `step`.

        Args:
            move: A `Move`, or its text.
            index: Which game.

        Raises:
            IllegalMove: The move is illegal, or does not go on from the actions already taken.
            CasinoError: There is no such game, or its episode is over.
        """
        return move_to_actions(self._batch.deciding_game(index), move)

    def actions_to_move(self, actions: Iterable[int], index: int = 0) -> Move:
        """The move that some actions would play from here.

        Args:
            actions: Those that are left of the move, in order.
            index: Which game.

        Raises:
            IllegalMove: An action is illegal, or they do not end with the move.
            CasinoError: There is no such game, or its episode is over.
        """
        return actions_to_move(self._batch.deciding_game(index), actions)

    def game(self, index: int = 0) -> Game:
        """A copy of game `index` with every card in it: not for a policy's eyes."""
        return self._batch.game(index)

    def state(self) -> Int8s:
        """Observations followed by every hidden card, for a critic: not for a policy's eyes.

        Returns:
            int8, with a row for each game. `STATE_SLICES` names the columns.
        """
        return self._batch.full_states()
