"""Worlds that fit a view, weighted by what the others' moves suggest that they hold."""

import numpy as np

from casino_env.core.rules.layout import STATE
from casino_env.core.rules.worlds import SAMPLER, sample_worlds
from casino_env.core.states import Records, copy_rows

from ..network.evaluator import Evaluator
from . import world_kernels

_MOVES_READ = 5  # the latest of the others' moves in this hand; more would leave too few worlds
_DOUBT = 0.05  # the share of moves that are taken to be random
_OVERSAMPLING = 2


class Beliefs:
    """Draws worlds for one view: `view` is a STATE array of one, and `log` its moves."""

    def __init__(
        self,
        evaluator: Evaluator,
        view: Records,
        log: Records,
        rng: np.random.Generator,
        infer: bool,
    ) -> None:
        self.evaluator, self.view, self.log, self.rng = evaluator, view, log, rng
        self._sampler = np.empty(1, SAMPLER)
        g = view[0]
        moves, rules = int(g["moves"]), g["rules"]
        self._past = np.empty(moves + 1, STATE)
        in_this_hand = int(rules["players"]) * int(rules["hand_size"]) - int(g["hand_sizes"].sum())
        self._telling: list[int] = []
        if infer and in_this_hand and world_kernels.replay(view, log, self._past):
            others = [i for i in range(moves - in_this_hand, moves) if log["seat"][i] != g["turn"]]
            self._telling = [i for i in others if g["hand_sizes"][log["seat"][i]]][-_MOVES_READ:]

    def draw(self, count: int) -> Records:
        """Importance resampling: draw more worlds than needed, and keep the likelier ones."""
        worlds = np.empty(count * (_OVERSAMPLING if self._telling else 1), STATE)
        sample_worlds(self.view, self._sampler, int(self.rng.integers(2**63)), worlds)
        if not self._telling:
            return worlds
        totals = self.likelihoods(worlds).cumsum()
        marks = (np.arange(count) + self.rng.random()) * totals[-1] / count
        return copy_rows(worlds, np.searchsorted(totals, marks).clip(max=len(worlds) - 1))

    def likelihoods(self, worlds: Records) -> np.ndarray:
        """In each world, how likely the others were to choose the ranks and verbs that they did."""
        weights, states = np.ones(len(worlds)), np.empty(len(worlds), STATE)
        for index in self._telling:
            action = world_kernels.rewind(worlds, self.log, self._past, index, states)
            answer = self.evaluator(states)
            chosen = answer.tempered() * (answer.rows.actions == action)
            chance = np.bincount(answer.rows.games, chosen)[answer.positions]
            weights *= (1 - _DOUBT) * chance + _DOUBT / states["legal_count"]
        return weights
