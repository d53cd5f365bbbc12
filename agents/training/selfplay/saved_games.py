"""Games in progress as checkpoints store them: how each deal began, and what was played since.

They are restored by playing that again, so the format owes nothing to the layout of the engine's
state. Moves are stored whoever made them, so no opponent is asked twice.
"""

import numpy as np

from casino_env.core.compiler.jit import kernel, lean_kernel
from casino_env.core.rules import episodes as kernels
from casino_env.core.rules.bits import CARDS, MAX_VALUE
from casino_env.core.rules.dealing import start_deal
from casino_env.core.rules.episodes import DECIDING, OVER
from casino_env.core.rules.layout import (
    BUILD,
    CHOOSE_VERB,
    FIRST_OPENING,
    LOG_SIZE,
    MOVE,
    OPENINGS,
    Array,
)
from casino_env.envs.runner.batch import Batch

SavedGames = dict[str, np.ndarray]  # each has a row for every game

_DEAL = ("deck_key", "noise_key", "match", "deal", "dealer", "score")
_MOVE = ("card", "verb", "value", "raised", "cards")
_MAX_ACTIONS = 56  # of one move: the opening, the suit, `raise`, the table's cards and `done`
_NONE = -1


@kernel
def deal_again(games: Array) -> None:
    """Deal each of `games`, STATE (N,), the deck that its key, match and deal fix."""
    for i in range(len(games)):
        start_deal(games[i])


@lean_kernel
def note_actions(
    games: Array, actions: Array, ended: Array, moves: Array, counts: Array, noted: Array
) -> None:
    """Add each game's action to those `noted` of its move, which start again once it is played."""
    for i in range(len(games)):
        before, moves[i] = moves[i], games[i].deal * LOG_SIZE + games[i].moves
        counts[i] += actions[i] < FIRST_OPENING
        noted[i, counts[i]] = actions[i]
        if ended[i] or moves[i] != before:
            counts[i] = 0


class GameRecorder:
    """Saves and restores a batch. The engine logs whole moves; this notes the unfinished one."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._actions = np.full((batch.count, _MAX_ACTIONS), _NONE, np.int16)
        self._counts = np.zeros(batch.count, np.int64)  # of those that follow the opening
        self._moves = self._moves_played()

    def note(self, actions: np.ndarray, ended: np.ndarray) -> None:
        """Call after every step."""
        note_actions(self._batch.games, actions, ended, self._moves, self._counts, self._actions)

    def save(self) -> SavedGames:
        games, logs = self._batch.games, self._batch.logs
        played = np.arange(LOG_SIZE) < games["moves"][:, None]
        # The opening is read from the game, because a forced one never came here as an action.
        rank = games["move"]["card"].astype(np.int16) // 4
        opening = FIRST_OPENING + rank * OPENINGS + games["opening"]
        actions = self._actions.copy()
        actions[:, 0] = np.where(games["phase"] == CHOOSE_VERB, _NONE, opening)
        actions[np.arange(_MAX_ACTIONS) > self._counts[:, None]] = _NONE
        return {
            **{name: games[name].copy() for name in (*_DEAL, "moves")},
            **{f"move.{name}": logs[name] * played for name in _MOVE},
            "actions": actions,
            "rewards": self._batch.episodes["rewards"].copy(),  # not yet collected
            "checksum": self._checksum(),
        }

    def restore(self, saved: SavedGames) -> bool:
        """Returns whether every game came to the position that was saved."""
        batch = self._batch
        games, _, episodes = arrays = batch.games, batch.logs, batch.episodes
        if not self._is_sound(saved):
            return False
        for name in _DEAL:
            games[name] = saved[name]
        deal_again(games)

        lineup, episodes["lineup"] = episodes["lineup"].copy(), 0  # so that no move plays itself
        kernels.begin(*arrays, batch.all_rows, False)
        for number in range(saved["moves"].max()):
            rows = np.flatnonzero(saved["moves"] > number)
            moves = np.zeros(len(rows), MOVE)
            for name in _MOVE:
                moves[name] = saved[f"move.{name}"][rows, number]
            if kernels.take_moves(*arrays, rows, moves) < len(rows) or games["deal_over"].any():
                return False

        paid, episodes["lineup"] = episodes["paid"].copy(), lineup
        kernels.begin(*arrays, batch.all_rows, False)  # which stops at the learner's opening
        episodes["paid"], episodes["rewards"] = paid, saved["rewards"]
        episodes["points"] = games["score"]  # of a match's earlier deals
        for actions in saved["actions"].T.astype(np.int64, order="C"):
            episodes["status"] = np.where(actions == _NONE, OVER, DECIDING)
            if kernels.take_actions(*arrays, actions) or games["deal_over"].any():
                return False
        episodes["status"], episodes["tally"] = DECIDING, 0
        self._actions[:], self._moves = saved["actions"], self._moves_played()
        self._counts[:] = (self._actions[:, 1:] != _NONE).sum(1)
        return np.array_equal(self._checksum(), saved["checksum"])

    def _is_sound(self, saved: SavedGames) -> bool:
        """Compiled code trusts its indices, so they are checked first."""
        limits = {
            "dealer": self._batch.rules.players - 1,
            "moves": LOG_SIZE - 1,
            "move.card": CARDS - 1,
            "move.verb": BUILD,
            "move.value": MAX_VALUE,
            "move.raised": 1,
        }
        shapes = {key: array.shape for key, array in self.save().items()}
        return shapes == {key: array.shape for key, array in saved.items()} and all(
            ((saved[key] >= 0) & (saved[key] <= limit)).all() for key, limit in limits.items()
        )

    def _moves_played(self) -> np.ndarray:
        games = self._batch.games
        return games["deal"].astype(np.int64) * LOG_SIZE + games["moves"]

    def _checksum(self) -> np.ndarray:
        """Of each game's observation."""
        observations = self._batch.observe()[0]
        return np.einsum("gi,i", observations, np.arange(1, observations.shape[1] + 1) ** 2)
