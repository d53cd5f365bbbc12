"""Rewards beyond the engine's: for winning matches, and a user's own. Each pays many games."""

import threading
from typing import NamedTuple

import numpy as np

from casino_env import CasinoError, Rules
from casino_env.core.states import Records, copy_rows
from casino_env.envs.runner.batch import Batch
from casino_env.support.importing import import_object, summary
from casino_env.support.text import quoted
from casino_env.view import Int8s, observations_of

from ...objective import for_winning

MAX_REWARD = 10_000
_MARGINS_SHARE = 0.5  # a point of margin is worth this share of what it does for an even match


def pays_each_deal(episode: str, reward: object, rules: Rules) -> bool:
    """Whether such a run's reward is `WinReward`."""
    return episode == "match" and reward == "win" and rules.target > 0


class WinReward:
    """Pays for what each deal does to the chance of winning the match, on the scale of its margin.

    The margin is paid move by move, as it is the better signal. The deal's last step pays the
    difference. So a return ends with its deal: the objective stands for all the later ones.
    """

    def pay(
        self,
        batch: Batch,
        before: Records,
        actions: np.ndarray,
        margins: np.ndarray,
        ended: np.ndarray,
    ) -> np.ndarray:
        """As for `CustomReward`, but `ended` is true wherever the step has finished a deal."""
        rows, sides = np.flatnonzero(ended), batch.rules.sides
        if not len(rows):
            return margins
        games, objective = copy_rows(batch.games, rows), for_winning(batch.rules)
        old, new = before["score"][rows, :sides], (games["score"] + games["points"])[:, :sides]
        final = (1 + batch.episodes["outcome"][rows, :sides]) / 2
        gain = np.where(games["deal_over"][:, None], final, objective.equities(games, new))
        gain -= objective.equities(games, old)
        margin = (sides * (new - old) - (new - old).sum(1, keepdims=True)) / (sides - 1)
        kept = _MARGINS_SHARE * objective.slopes(games[:1], np.zeros_like(old[:1]))
        worth = (gain + kept * margin) / (objective.slopes(games, old) + kept)[:, None]
        # Others may have played on into the next deal, which is no part of this return.
        extra = worth - worth.mean(1, keepdims=True) - margin - batch.episodes["paid"][rows, :sides]
        paid = margins.copy()
        paid[rows] += np.tile(extra, batch.rules.players // sides)
        return paid


class Transition(NamedTuple):
    """One decision in each of N games. Seats go clockwise from the one that made it."""

    rules: Rules
    before: Int8s  # (N, 433): that seat's observation
    actions: np.ndarray  # (N,)
    after: Int8s  # (N, 433): its observation at the learner's next decision, or at the end
    margins: np.ndarray  # (N, players): what `reward: margin` would pay
    ended: np.ndarray  # (N,)


class CustomReward:
    """Calls the function that `name` gives as `file.py:function`, on one thread at a time."""

    def __init__(self, name: str) -> None:
        source, _, self._name = name.rpartition(":")
        self._function, self._lock = import_object(source, self._name, "function"), threading.Lock()

    def pay(
        self,
        batch: Batch,
        before: Records,
        actions: np.ndarray,
        margins: np.ndarray,
        ended: np.ndarray,
    ) -> np.ndarray:
        """Rewards by seat, (n, players), for a step that has taken `batch` on from `before`.

        Like margins and the networks' values, they add up to zero, and partners share theirs.
        """
        rules, movers = batch.rules, before["turn"].astype(np.int64)
        places = np.arange(rules.players)
        seen, now = (observations_of(games, movers)[0] for games in (before, batch.games))
        from_mover = np.take_along_axis(margins, (movers[:, None] + places) % rules.players, 1)
        paid = self._call(Transition(rules, seen, actions.copy(), now, from_mover, ended.copy()))
        paid = np.take_along_axis(paid, (places - movers[:, None]) % rules.players, 1)
        paid = (paid + np.roll(paid, rules.sides, 1)) / 2
        return paid - paid.mean(1, keepdims=True)

    def _call(self, transition: Transition) -> np.ndarray:
        shape, it = transition.margins.shape, f"The reward {quoted(self._name)}"
        try:
            with self._lock:
                returned = self._function(transition)
        except (Exception, SystemExit) as error:
            raise CasinoError(f"{it} failed: {summary(error)}.") from error
        wanted = f"{it} must return numbers of shape {shape}, a row a game and a column a seat"
        try:
            paid = np.asarray(returned)
        except (TypeError, ValueError, RuntimeError):
            paid = np.asarray(None)
        if paid.dtype.kind not in "biuf":
            raise CasinoError(f"{wanted}, not {quoted(returned)}.")
        if paid.shape != shape:
            raise CasinoError(f"{wanted}, not of shape {paid.shape}.")
        if not (usable := np.abs(paid.astype(float)) <= MAX_REWARD).all():
            raise CasinoError(
                f"{it} must return numbers from -{MAX_REWARD:,} to {MAX_REWARD:,}, "
                f"not {paid[~usable][0]}."
            )
        return paid.astype(np.float32)
