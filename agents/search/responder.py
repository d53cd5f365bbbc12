"""Search against a known opponent: it plays out, and reads, their moves by their own network."""

import numpy as np

from casino_env import View
from casino_env.agent import BatchAgent, ModelBot
from casino_env.core.rules.layout import LOG_SIZE
from casino_env.core.states import Records, copy_rows
from casino_env.view import Previews

from ..network.evaluator import Answer, Evaluator
from ..network.players import NetworkAgent, UsersModelAgent
from .agent import SearchAgent

_LEAST_TEMPERATURE = 0.25  # stands for a player who always takes the likeliest action


class Responder(SearchAgent):
    """The champion's search, told whom it plays.

    A target that has no network, such as `mcts`, is modelled as `search` models anybody.
    """

    def __init__(self, target: BatchAgent, simulations: int = 800) -> None:
        super().__init__(simulations=simulations)
        self.target = UsersModelAgent(target) if isinstance(target, ModelBot) else target

    def _evaluator(self, view: View) -> Evaluator:
        if isinstance(self.target, NetworkAgent):
            temperature = max(self.target.temperature, _LEAST_TEMPERATURE)
            theirs = self.target.evaluator_for(view, temperature)
        elif isinstance(self.target, SearchAgent):
            theirs = self.target._evaluator(view)
        else:
            return super()._evaluator(view)
        return TwoSided(self.network.evaluator_for(view), theirs, view.seat, view.rules.sides)


class TwoSided(Evaluator):
    """Asks another evaluator how the other sides move. Values are always its own network's."""

    def __init__(self, ours: Evaluator, theirs: Evaluator, seat: int, sides: int) -> None:
        super().__init__(ours.appraiser)
        self._theirs, self._seat, self._sides = theirs, seat, sides
        self.log, self.sharpness = max(ours.log, theirs.log, key=len), theirs.sharpness

    def __call__(
        self,
        states: Records,
        merge: bool = True,
        horizon: int = LOG_SIZE,
        logs: Records | None = None,
    ) -> Answer:
        logs = self.new_logs(len(states)) if logs is None else logs
        theirs = ((states["turn"] - self._seat) % self._sides != 0) & (states["moves"] < horizon)
        if theirs.all() or not theirs.any():
            return (self._theirs if theirs[0] else super().__call__)(states, merge, logs=logs)
        first = super().__call__(copy_rows(states, ~theirs), merge, logs=copy_rows(logs, ~theirs))
        second = self._theirs(copy_rows(states, theirs), merge, logs=copy_rows(logs, theirs))
        positions, shift = np.empty(len(states), np.int64), len(first.values)
        positions[~theirs], positions[theirs] = first.positions, second.positions + shift
        games = np.concatenate([first.rows.games, second.rows.games + shift])
        actions = np.concatenate([first.rows.actions, second.rows.actions])
        return Answer(
            positions,
            Previews(games, actions, np.empty((len(games), 0), np.int8)),
            np.concatenate([first.tempered(), second.tempered()]),
            np.concatenate([first.values, second.values]),
            temperature=1.0,
        )
