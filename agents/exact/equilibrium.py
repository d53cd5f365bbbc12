"""The agent that plays an equilibrium of a small game."""

import contextlib
import dataclasses
import functools
import hashlib
import os
import threading
import warnings
from pathlib import Path
from typing import NamedTuple

import filelock
import numpy as np
import safetensors.numpy

from casino_env import CasinoError, CasinoWarning, Game, Move, Rules, View, Views
from casino_env.agent import BatchAgent
from casino_env.core.compiler.cache import cache_folder
from casino_env.core.compiler.sources import sources_digest
from casino_env.core.rules.layout import MOVE, NOBODY
from casino_env.core.states import Records, as_bytes
from casino_env.support.text import to_float

from ..greedy import GreedyAgent
from ..search.endgame import Solver, is_endgame, revealed
from ..storage.files import write_atomically
from ..support.cores import usable_cores
from ..support.sampling import sample, tempered
from .keys import OUTCOME, keys_of
from .limits import check_size, tree_size
from .paths import picked, starts_of
from .solving import TOLERANCE, SolvedTree
from .tree import Level, no_report


class Strategy(NamedTuple):
    """Each move that has a chance before the last hand, in the order of its position's key."""

    keys: np.ndarray
    moves: np.ndarray  # the bytes of MOVE records
    chances: np.ndarray

    @classmethod
    def of(cls, tree: SolvedTree) -> "Strategy":
        parts = [(np.zeros(0, np.int64), as_bytes(np.zeros(1, MOVE))[:0], np.zeros(0))]
        for level in tree.levels:
            if level.ply.mover != NOBODY and level.ply.hand < tree.levels[-1].ply.hand:
                rows = functools.partial(_rows, tree, level)
                parts += tree.paths.in_batches(len(level.samples), rows)
        keys, moves, chances = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(keys, kind="stable")
        order = order[chances[order] > 0]
        return cls(keys[order], moves[order], chances[order])


def _rows(tree: SolvedTree, level: Level, part: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    states, logs = tree.paths.states(level.nodes[level.samples[part]], level.ply)
    counts, moves = tree.paths.options(states, level.ply)
    chances = level.chances[level.starts[part.start] :][: len(moves)]
    return np.repeat(keys_of(states, logs, OUTCOME), counts), as_bytes(moves), chances


class Equilibrium(BatchAgent):
    """The spec `equilibrium`: unbeatable play, for two players and a small deck.

    It solves each game once, to an exploitability of 0.001, and keeps that beside the kernels.

    Args:
        rules: Given these, it solves them at once, and not at its first move.
        temperature: At 1 it plays the equilibrium, and at 0 only its likeliest moves.

    Raises:
        CasinoError: The game is too large to solve, or is not for two players.
    """

    def __init__(self, rules: Rules | None = None, temperature: float = 1.0) -> None:
        self.temperature = to_float(temperature, "temperature", 0, 1000)
        self._strategies: dict[Rules, Strategy] = {}
        if rules is not None:
            self._strategy_for(Rules.load(rules))

    @classmethod
    def _of(cls, tree: SolvedTree) -> "Equilibrium":
        agent = cls()
        agent._strategies[_one_deal(tree.paths.rules)] = Strategy.of(tree)
        return agent

    def act(self, views: Views) -> Records:
        """A move for each of N `views`, drawn from its own stream, as MOVE records (N,)."""
        rows, moves, chances = self._chances(views)
        return picked(moves, sample(rows, chances, views.random()))

    def move_probabilities(self, game: Game | View) -> dict[Move, float]:
        """The chance of each move that it may play, likeliest first.

        Args:
            game: A `Game`, or the `View` of the seat to move.

        Raises:
            CasinoError: The deal is over, or the view is another seat's.
        """
        _, moves, chances = self._chances(self._own_view(game))
        order = np.argsort(-chances, kind="stable")
        return {self._as_move(moves[i], game): float(chances[i]) for i in order if chances[i]}

    def _strategy_for(self, rules: Rules) -> Strategy:
        game = _one_deal(rules)
        if game not in self._strategies:
            self._strategies[game] = _kept_strategy(rules)
        return self._strategies[game]

    def _chances(self, views: Views) -> tuple[np.ndarray, Records, np.ndarray]:
        """The view, the move and the chance of each move that it may play, by view."""
        strategy = self._strategy_for(views.rules)
        keys = keys_of(views._states, views._logs, OUTCOME)
        firsts = np.asarray(np.searchsorted(strategy.keys, keys))
        found: np.ndarray = np.searchsorted(strategy.keys, keys, "right") - firsts
        starts = starts_of(np.maximum(found, 1))
        rows = np.repeat(np.arange(len(views)), np.diff(starts))
        moves, chances, known = np.zeros(len(rows), MOVE), np.ones(len(rows)), found[rows] > 0
        places = (np.arange(len(rows)) + (firsts - starts[:-1])[rows])[known]
        as_bytes(moves)[known], chances[known] = strategy.moves[places], strategy.chances[places]
        for row in np.flatnonzero(found == 0).tolist():
            as_bytes(moves)[starts[row]] = as_bytes(_unlisted_move(views, row))
        return rows, moves, tempered(rows, chances, self.temperature)


def _unlisted_move(views: Views, row: int) -> Records:
    view = views._states[row : row + 1]
    if is_endgame(view):
        move = _solver(threading.get_ident()).best_move(revealed(view))
        assert move is not None
        return move
    warnings.warn(
        "equilibrium needs the moves that led to a position before the last hand. Without them, "
        "or where no deal leads, it plays as greedy does.",
        CasinoWarning,
        stacklevel=2,
    )
    return GreedyAgent().act(views[[row]])


@functools.lru_cache(maxsize=8)
def _solver(thread: int) -> Solver:
    return Solver(2**62)


@functools.lru_cache(maxsize=256)
def _one_deal(rules: Rules) -> Rules:
    """A deal's margin does not depend on the match."""
    return dataclasses.replace(rules, target=0, next_dealer="left")


@functools.lru_cache(maxsize=4)
def _kept_strategy(rules: Rules) -> Strategy:
    """Of many processes, one solves while the others wait. With no cache, each solves."""
    # Named like a kernel, so that it goes with them once it is not used.
    code = sources_digest(__name__, Path(__file__)).hex()
    game = hashlib.sha256(str(_one_deal(rules)).encode()).hexdigest()
    path = cache_folder() / f"equilibrium-{code[:16]}-{game[:16]}.nbc"
    if strategy := _read(path):
        return strategy
    check_size(rules, tree_size(rules, OUTCOME))  # without waiting
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, NotImplementedError):
            stack.enter_context(filelock.FileLock(path.with_name("equilibrium.lock")))
        if not (strategy := _read(path)):
            strategy = Strategy.of(SolvedTree(rules, TOLERANCE, usable_cores(), no_report))
            with contextlib.suppress(OSError, CasinoError):
                write_atomically(path, safetensors.numpy.save(strategy._asdict()))
    return strategy


def _read(path: Path) -> Strategy | None:
    with contextlib.suppress(OSError):
        os.utime(path)
    with contextlib.suppress(OSError, safetensors.SafetensorError):
        return Strategy(**safetensors.numpy.load_file(path))
    return None
