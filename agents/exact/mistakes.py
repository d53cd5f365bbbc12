"""Where an agent loses most against an opponent who plays an equilibrium."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from casino_env import Move, View, Views
from casino_env.agent import BatchAgent

from .asking import Asker, ReadsHistory
from .members import Members
from .paths import edges_of
from .solving import SolvedTree
from .steps import DEALER, FIRST
from .tree import Level

_RAREST = 1e-7  # of the positions that are followed
_LEAST_LOSS = 0.05  # points: less may be the equilibrium's own error


class Mistake(NamedTuple):
    """A position in which the agent may play a move that is worse than another."""

    position: str  # the agent's view
    played: Move
    chance: float  # with which it plays that move
    better: Move
    loss: float  # points by which that is better, with perfect play after both
    frequency: float  # the share of deals in which the position, or one just like it, arises
    history: tuple[Move, ...]  # the moves of one deal that leads to it

    @property
    def cost(self) -> float:
        """In points a deal."""
        return self.frequency * self.chance * self.loss


@np.errstate(under="ignore")
def worst_mistakes(members: Members, tree: SolvedTree, count: int) -> list[Mistake]:
    """Those that cost most points a deal. A mixture's are its members', as often as they play."""
    found = (
        mistake._replace(frequency=float(share) * mistake.frequency)
        for asker, share in zip(members.askers, members.shares, strict=True)
        for mistake in _worst_of_one(asker, tree, count)
    )
    worst = {m.position: m for m in sorted(found, key=lambda mistake: mistake.cost)}
    return heapq.nlargest(count, worst.values(), lambda mistake: mistake.cost)


def _worst_of_one(asker: Asker, tree: SolvedTree, count: int) -> list[Mistake]:
    while True:
        with suppress(ReadsHistory):
            found = (m for role in (FIRST, DEALER) for m in _mistakes(asker, tree, role, count))
            return heapq.nlargest(count, found, lambda mistake: mistake.cost)


def _mistakes(asker: Asker, tree: SolvedTree, role: int, count: int) -> Iterator[Mistake]:
    """The worst `count` of each ply."""
    reach = np.full(1, 0.5)  # the agent has each role in half of the deals
    for level, below in zip(tree.levels, tree.values[1:], strict=True):
        chances = level.chances
        if level.ply.mover == role:
            frequencies = np.bincount(level.infos, reach)
            chances = _chances(asker, tree, level, np.flatnonzero(frequencies > _RAREST))
            values, counts = level.step_values(below, reach), np.diff(level.starts)
            infos = np.repeat(np.arange(len(counts)), counts)
            costs = np.maximum.reduceat(values, level.starts[:-1])[infos] - values
            edges = np.flatnonzero((chances > 0) & (costs > _LEAST_LOSS * frequencies[infos]))
            edges = edges[np.argsort(-(costs * chances)[edges], kind="stable")]
            for edge in edges[np.sort(np.unique(infos[edges], return_index=True)[1])[:count]]:
                first, stop = level.starts[infos[edge] :][:2]
                view, moves = _position(tree, level, infos[edge])
                frequency = float(frequencies[infos[edge]])
                played, better = moves[edge - first], moves[values[first:stop].argmax()]
                loss = float(costs[edge]) / frequency
                chance, history = float(chances[edge]), tuple(move for _, move in view.history)
                yield Mistake(view.to_text(), played, chance, better, loss, frequency, history)
        reach = level.pushed(reach, chances)


def _chances(asker: Asker, tree: SolvedTree, level: Level, infos: np.ndarray) -> np.ndarray:
    """The agent's chances in some information states, and 0 in the others."""
    chances = np.zeros(len(level.chances))

    def ask(part: slice) -> None:
        states, logs = tree.paths.states(level.nodes[level.samples[infos[part]]], level.ply)
        options = tree.paths.options(states, level.ply)
        edges = edges_of(infos[part], level.starts)[1]
        chances[edges] = asker.chances(level.ply, states, logs, *options)

    tree.paths.in_batches(len(infos), ask, asker.alone)
    return chances


def _position(tree: SolvedTree, level: Level, info: int) -> tuple[View, list[Move]]:
    """An information state's view, and its moves."""
    states, logs = tree.paths.states(level.nodes[level.samples[[info]]], level.ply)
    view = Views.of(tree.paths.rules, states, logs, np.zeros(1, np.int64))[0]
    moves = tree.paths.options(states, level.ply)[1]
    return view, [BatchAgent._as_move(move, view) for move in moves]
