"""Lets players and search ask any object with `evaluate`, as they ask a built-in network."""

import numpy as np

from casino_env import Rules
from casino_env.core.rules.layout import SEATS
from casino_env.core.states import Records
from casino_env.models import Model, ask
from casino_env.view import Previews, observations_of, open_views_of

from .policy import Appraisal, Appraiser


class UsersModel(Appraiser):
    """The model gets only the movers' views, though the states may be worlds with every card."""

    reads_history = True

    def __init__(self, model: Model, rules: Rules) -> None:
        self._model, self._rules = model, rules

    def appraise(self, states: Records, logs: Records | None = None) -> Appraisal:
        assert logs is not None
        movers, values = np.full(len(states), -1), np.zeros((len(states), SEATS), np.float32)
        views = open_views_of(self._rules, states, logs, movers)
        probabilities, values[:, : self._rules.players] = ask(self._model, views)
        games, actions = np.array(observations_of(states, movers)[1].nonzero(), order="C")
        rows = Previews(games, actions, np.empty((len(games), 0), np.int8))
        return Appraisal(rows, probabilities[games, actions].astype(np.float64), values)
