"""A deal as levels of positions, one for each ply, and the best response to a strategy in it.

Wherever the mover knows the other hand, and between hands, nothing that came before matters any
more. Positions there that have one key are one node, which makes the tree a far smaller graph.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from casino_env.core.rules.layout import NOBODY
from casino_env.core.states import Records

from . import passes
from .beliefs import Beliefs
from .keys import OUTCOME, numbered
from .limits import check_growth
from .paths import Paths, Ply, edges_of, joined, picked, starts_of
from .steps import FIRST

Report = Callable[[str, float, float], None]  # of progress: words, how much is done, and of what


def no_report(words: str, done: float, total: float) -> None:
    pass


class Player(Protocol):
    """What a tree asks of a fixed strategy."""

    alone: bool  # whether one thread must do all the asking
    shares: np.ndarray  # of its members, of which one is drawn for a game; most have only one

    def sight(self, ply: Ply) -> int: ...

    def joint_chances(
        self,
        ply: Ply,
        states: Records,
        logs: Records,
        counts: np.ndarray,
        moves: Records,
        beliefs: np.ndarray,
    ) -> np.ndarray: ...


@dataclass
class Level:
    """N positions in I information states, which have E steps. `passes` explains the arrays."""

    ply: Ply
    nodes: np.ndarray  # (N,): their numbers in `Paths`
    infos: np.ndarray  # (N,)
    samples: np.ndarray  # (I,): the place of one position of each
    starts: np.ndarray  # (I + 1,)
    chances: np.ndarray  # (E,): all 1 for a mover who has no strategy yet
    children: np.ndarray
    width: int  # of the next level

    def pushed(self, reach: np.ndarray, chances: np.ndarray) -> np.ndarray:
        out = np.zeros(self.width)
        passes.push(self.infos, self.starts, self.children, chances, reach, out)
        return out

    def pulled(self, below: np.ndarray, chances: np.ndarray) -> np.ndarray:
        out = np.zeros(len(self.nodes))
        passes.pull(self.infos, self.starts, self.children, chances, below, out)
        return out

    def step_values(self, below: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """For the mover, and times the reach of the step's information state."""
        out, weights = np.zeros(len(self.chances)), reach if self.ply.mover == FIRST else -reach
        passes.weigh(self.infos, self.starts, self.children, weights, below, out)
        return out

    def best_chances(self, below: np.ndarray, reach: np.ndarray) -> np.ndarray:
        values = self.step_values(below, reach)
        passes.keep_best(self.starts, values)
        return values


class Tree:
    """All of a deal; or with a `player` in a `role`, all that it can reach.

    Values are the first mover's margins, and `margins` are those after the last level.
    """

    def __init__(
        self, paths: Paths, report: Report, player: Player | None = None, role: int | None = None
    ) -> None:
        self.paths, self.levels = paths, list[Level]()
        plies, size = self.paths.plies, 0
        nodes = infos = samples = np.zeros(1, np.int32)
        self._beliefs = beliefs = Beliefs(player.shares if player else np.ones(1))
        for ply, following in zip(plies, [*plies[1:], None], strict=True):
            asked = player if ply.mover == role else None
            check_growth(paths, size, nodes, ply, pruned=bool(asked))
            counts, moves, chances = self._steps(nodes, samples, ply, asked, report)
            size += counts[infos].sum()
            starts, sight = starts_of(counts), player.sight(following or ply) if player else OUTCOME
            keys = self.paths.next_keys(nodes, ply, infos, starts, moves, sight)
            if following:
                keys ^= beliefs.follow(infos, starts, chances, following.hidden)
            children, firsts = numbered(keys)
            chances = chances.sum(1) if asked else chances
            level = Level(ply, nodes, infos, samples, starts, chances, children, len(firsts))
            self.levels.append(level)
            if following is None:
                self.margins = keys[firsts].astype(float)
                break
            parents, edges = edges_of(infos, starts)
            if following.hidden:  # the keys name information states, and no positions merge
                infos, samples = children, firsts
                level.children, level.width = np.arange(len(keys), dtype=np.int32), len(keys)
            else:
                infos = samples = np.arange(len(firsts), dtype=np.int32)
                parents, edges = parents[firsts], edges[firsts]
                beliefs.keep(firsts)
            nodes = self.paths.add(nodes[parents], picked(moves, edges))

    def best_margin(self, role: int) -> float:
        """The most that a player in a role can expect against the other's chances."""
        reach, weights = np.ones(1), []
        for level in self.levels:
            weights.append(reach)
            free = level.ply.mover == role
            reach = level.pushed(reach, np.ones(len(level.chances)) if free else level.chances)
        values = self.margins
        for level in reversed(self.levels):
            reach, free = weights.pop(), level.ply.mover == role
            chances = level.best_chances(values, reach) if free else level.chances
            values = level.pulled(values, chances)
        return float(values[0] if role == FIRST else -values[0])

    def _steps(
        self, nodes: np.ndarray, places: np.ndarray, ply: Ply, player: Player | None, report: Report
    ) -> tuple[np.ndarray, Records, np.ndarray]:
        """How many steps with a chance some positions have, those steps, and their chances.

        A player's chances have a column for each of its members.
        """
        nodes = nodes[places]

        def steps(part: slice) -> tuple[np.ndarray, Records, np.ndarray]:
            done = ply.depth + part.start / len(nodes)
            report(f"Playing out hand {ply.hand + 1}", done, len(self.paths.plies))
            states, logs = self.paths.states(nodes[part], ply)
            counts, moves = self.paths.options(states, ply)
            if player is None:
                chance = 1 / counts[0] if ply.mover == NOBODY else 1.0
                return counts, moves, np.full(len(moves), chance)
            beliefs = self._beliefs.at(places[part])
            chances = player.joint_chances(ply, states, logs, counts, moves, beliefs)
            kept = chances.sum(1) > 0
            counts = np.add.reduceat(kept, starts_of(counts)[:-1], dtype=np.int64)
            return counts, picked(moves, kept), chances[kept]

        parts = self.paths.in_batches(len(nodes), steps, alone=bool(player and player.alone))
        counts, moves, chances = zip(*parts, strict=True)
        return np.concatenate(counts), joined(moves), np.concatenate(chances)
