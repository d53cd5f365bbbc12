"""The one way in which players, search and rollouts ask a network. Nothing here needs torch."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from casino_env import CasinoError, Rules
from casino_env.core.encoding.afterstate_slices import AFTERSTATES, BASIC_SIZE, FIRST_WITH_HISTORY
from casino_env.core.rules.layout import SEATS
from casino_env.core.states import Records
from casino_env.models import Model, ask
from casino_env.view import Previews, afterstates_of, observations_of, open_views_of

from .afterstate_layers import HEADS, VALUE, Layers
from .heads import read_heads


class NotANumber(CasinoError):
    """A network's weights or outputs are NaN or infinite."""


_PARTS = ".weight", ".bias"
NO_ANSWER = (
    "The network's outputs are not numbers (NaN or infinity). Look for a division by zero in it, "
    "or train it at a lower rate."
)
NO_WEIGHTS = (
    "Some of the network's weights are not numbers. Use an earlier snapshot, or train it at a "
    "lower rate."
)


class Appraisal(NamedTuple):
    """A network's answer, for N decisions with L legal actions in all."""

    rows: Previews  # what the network read of each action
    chances: np.ndarray  # float64 (L,): the policy's probabilities
    values: np.ndarray  # (N, 4): each seat's margin still to come, counted from the mover
    action_values: np.ndarray | None = None  # (L,): the mover's, after each action


class Appraiser:
    """A network of any kind, or a user's object with `evaluate`."""

    compiled = False  # if so, any number of threads may ask it at once
    reads_afterstates = reads_history = False
    afterstates_version = 1

    def appraise(self, states: Records, logs: Records | None = None) -> Appraisal:
        """`states` each have a decision open, and are judged from the movers' views alone.

        Their `logs`, MOVE (N, 52), are needed only if it `reads_history`.
        """
        raise NotImplementedError


class CompiledAppraiser(Appraiser):
    """The afterstate network, from a copy of its `state_dict` as float32 arrays."""

    compiled = reads_afterstates = True

    def __init__(self, widths: Sequence[int], weights: Mapping[str, np.ndarray]) -> None:
        shapes = {name: array.shape for name, array in weights.items()}
        fitting = [n for n, layout in AFTERSTATES.items() if shapes == _shapes(widths, layout.size)]
        if not fitting:
            raise CasinoError("Its weights do not fit the network that it names.")
        self.afterstates_version = fitting[0]
        self.reads_history = self.afterstates_version >= FIRST_WITH_HISTORY
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise NotANumber(NO_WEIGHTS)
        first = np.hstack([weights["basic.weight"], weights["further.weight"]])
        later = [weights[name + key] for name in _later_layers(widths) for key in _PARTS]
        in_a_row = np.concatenate([first, weights["basic.bias"], *later, weights["won"]], None)
        self._layers = Layers(widths, weights["scale"].copy(), in_a_row)

    def appraise(self, states: Records, logs: Records | None = None) -> Appraisal:
        rows = afterstates_of(states, logs, version=self.afterstates_version)
        return self.appraise_rows(rows, len(states))

    def appraise_rows(self, rows: Previews, positions: int) -> Appraisal:
        heads, chances = self._layers.forward(rows.features, rows.games), np.empty(len(rows.games))
        values = np.zeros((positions, SEATS), np.float32)
        if not read_heads(heads, rows.features, rows.games, chances, values):
            raise NotANumber(NO_ANSWER)
        return Appraisal(rows, chances, values, heads[:, VALUE])


def _later_layers(widths: Sequence[int]) -> list[str]:
    return [*(f"hidden.{2 * i}" for i in range(len(widths) - 1)), "head"]


def _shapes(widths: Sequence[int], features: int) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {"won": (HEADS,), "scale": (features,)}
    shapes["further.weight"] = widths[0], features - BASIC_SIZE
    sizes = pairwise([BASIC_SIZE, *widths, HEADS])
    for name, (inputs, outputs) in zip(["basic", *_later_layers(widths)], sizes, strict=True):
        shapes |= {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}
    return shapes


class UsersAppraiser(Appraiser):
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
