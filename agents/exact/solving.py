"""Finds an equilibrium, from the last hand back to the first."""

import itertools
import math

import numpy as np

from casino_env import Rules
from casino_env.core.rules.layout import NOBODY
from casino_env.support.threads import run_parts

from . import cfr
from .keys import OUTCOME
from .limits import check_size, tree_size
from .paths import Paths, edges_of, starts_of
from .tree import Level, Report, Tree

TOLERANCE = 0.001  # points a deal
_ITERATIONS = 10  # between looks at the exploitability
_LEAVES_AT_ONCE = 50_000  # in a thread's turn


class SolvedTree(Tree):
    """A whole tree whose chances are an equilibrium, to within a tolerance.

    `values` has those of each level's positions, and then the margins.
    """

    @np.errstate(under="ignore")
    def __init__(self, rules: Rules, tolerance: float, threads: int, report: Report) -> None:
        check_size(rules, tree_size(rules, OUTCOME))
        super().__init__(Paths(rules, threads), report)
        # The errors of hands add up, and a later hand's twice: each seat may steer to its worst.
        self._tolerance = tolerance / max(2 * self.levels[-1].ply.hand - 1, 1)
        self.values, self.iterations = [self.margins], 0
        for hidden, run in itertools.groupby(reversed(self.levels), lambda level: level.ply.hidden):
            levels = list(run)
            if hidden:
                self._solve_hand(levels[::-1], report)
            for level in levels:
                if level.ply.mover != NOBODY and not hidden:
                    level.chances = level.best_chances(self.values[0], np.ones(len(level.nodes)))
                self.values.insert(0, level.pulled(self.values[0], level.chances))

    def _solve_hand(self, levels: list[Level], report: Report) -> None:
        top = levels[0].ply
        count = len(self.levels[top.depth - 2].nodes)  # before the two hands were dealt
        games = _sequence_form(levels, count, self.values[0])
        gaps, done = np.full(count, np.inf), 0
        while len(roots := np.flatnonzero(gaps > self._tolerance)):
            self._iterate(games, roots, done, gaps)
            done, gap = done + _ITERATIONS, max(gaps.max(), self._tolerance)
            words = f"Solving hand {top.hand + 1}: {done:,} iterations, within {gaps.mean():.4f}"
            report(words, math.sqrt(self._tolerance / gap), 1)
        self.iterations = max(self.iterations, done)
        rest = games.average[count:]
        for level in levels:
            average, rest = np.split(rest, [len(level.chances)])
            totals = np.add.reduceat(average, level.starts[:-1])
            level.chances = average / np.repeat(totals, np.diff(level.starts))

    def _iterate(self, games: cfr.Games, roots: np.ndarray, done: int, gaps: np.ndarray) -> None:
        leaves = np.diff(games.leaf_bounds)[roots].sum()
        parts = np.array_split(roots, min(1 + leaves // _LEAVES_AT_ONCE, len(roots)))
        run_parts(
            lambda part: cfr.iterate(games, parts[part], done, _ITERATIONS, gaps),
            len(parts),
            self.paths.threads,
        )


def _sequence_form(levels: list[Level], count: int, below: np.ndarray) -> cfr.Games:
    """The hidden levels of a hand with `count` roots, over the values of the level `below`."""
    deals = len(levels[0].nodes) // count
    roots = np.repeat(np.arange(count, dtype=np.uint32), deals)
    sequences, size, infos = np.array([roots, roots]), count, []
    for level in levels:
        seat, samples, starts = level.ply.mover, level.samples, size + level.starts
        infos.append([2 * roots[samples] + seat, sequences[seat, samples], starts[:-1], starts[1:]])
        parents, edges = edges_of(level.infos, level.starts)
        roots, sequences = roots[parents], sequences.take(parents, 1)
        sequences[seat], size = size + edges, starts[-1]
    owners, *columns = np.hstack(infos).astype(np.uint32)
    order = np.argsort(owners, kind="stable")
    regrets, chances, reach, average, values = np.zeros((5, size))
    reach[:count] = 1
    by_root = starts_of(np.bincount(owners, minlength=2 * count)), *(c[order] for c in columns)
    leaves = starts_of(np.bincount(roots)), sequences, below[levels[-1].children] / deals
    return cfr.Games._make((*by_root, *leaves, regrets, chances, reach, average, values))
