"""The positions of a deal, each kept as a step from its parent and played again when needed."""

import functools
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np

from casino_env import CasinoError, Rules
from casino_env.core.rules.bits import CARDS
from casino_env.core.rules.layout import MOVE, NOBODY, STATE
from casino_env.core.states import Records, new_games
from casino_env.support.threads import run_parts

from . import steps
from .steps import DEALER, FIRST, MAX_MOVES, NODE, TO_HAND, TO_TABLE

T = TypeVar("T")

_BATCH = 1024  # positions
_RAW = {dtype: np.dtype((np.void, dtype.itemsize)) for dtype in (MOVE, NODE)}


class TooLarge(CasinoError):
    """The game is beyond an exact answer."""


class Ply(NamedTuple):
    """One of the steps that every deal takes, in order."""

    depth: int
    hand: int  # how many hands were played out before
    mover: int = NOBODY  # FIRST or DEALER; NOBODY is chance
    receiver: int = NOBODY  # of chance's cards; NOBODY is the table
    hidden: bool = False  # whether the mover is unsure of the other hand


def plies_of(rules: Rules) -> list[Ply]:
    plies, moves = [Ply(0, 0)], 2 * rules.hand_size
    hands = (rules.deck - rules.table_size) // moves
    for hand in range(hands):
        for seat in (FIRST, DEALER):
            plies.append(Ply(len(plies), hand, receiver=seat))
        for move in range(moves):
            hidden = hand < hands - 1 and move < moves - 1
            plies.append(Ply(len(plies), hand, move % 2, hidden=hidden))
    return plies


def starts_of(counts: np.ndarray) -> np.ndarray:
    """Where each of some runs starts, and where the last stops."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def edges_of(infos: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each step from some positions: the position's place, and the step's after `starts`."""
    counts = starts[infos + 1] - starts[infos]
    shifts = np.repeat(starts[infos] - starts_of(counts)[:-1], counts)
    return np.repeat(np.arange(len(infos), dtype=np.int32), counts), shifts + np.arange(len(shifts))


def raw(records: Records) -> np.ndarray:
    """The same memory without its fields, which NumPy would copy one by one."""
    return records.view(_RAW[records.dtype])


def joined(parts: Sequence[Records]) -> Records:
    return np.concatenate([raw(part) for part in parts]).view(parts[0].dtype)


def picked(moves: Records, rows: np.ndarray) -> Records:
    return raw(moves)[rows].view(MOVE)


class Paths:
    """Positions under some rules, by number. Position 0 is the undealt deck."""

    def __init__(self, rules: Rules, threads: int = 1, dealer: int = DEALER) -> None:
        self.rules, self.threads, self.plies = rules, threads, plies_of(rules)
        self._root, self._nodes = new_games(rules, 1)[0], np.zeros(1, NODE)
        self._root["dealer"] = dealer

    def add(self, parents: np.ndarray, moves: Records) -> np.ndarray:
        """The numbers of new positions, each a step from its parent."""
        first, new = len(self._nodes), np.empty(len(parents), NODE)
        new["parent"], raw(new["step"])[:] = parents, raw(moves)
        self._nodes = joined([self._nodes, new])
        return np.arange(first, len(self._nodes), dtype=np.int32)

    def states(self, nodes: np.ndarray, ply: Ply) -> tuple[Records, Records]:
        """The states of positions before a ply, and their logs, which have room for it."""
        states, logs = np.empty(len(nodes), STATE), np.zeros((len(nodes), ply.depth + 1), MOVE)
        steps.replay(self._root, self._nodes, nodes, ply.depth, states, logs)
        return states, logs

    def in_batches(self, count: int, work: Callable[[slice], T], alone: bool = False) -> list[T]:
        """`work` on each part of so many positions: on every thread, or on this one `alone`."""
        parts = [slice(first, first + _BATCH) for first in range(0, count, _BATCH)]
        return run_parts(lambda part: work(parts[part]), len(parts), 1 if alone else self.threads)

    def options(self, states: Records, ply: Ply) -> tuple[np.ndarray, Records]:
        """How many steps each state has, and all of those steps."""
        if ply.mover == NOBODY:
            return self._deals(states, ply)
        counts, moves = np.empty(len(states), np.int64), np.empty(len(states) * MAX_MOVES, MOVE)
        if (found := steps.list_moves(states, counts, moves)) < 0:
            raise TooLarge(
                f"{self.rules} is too large for an exact answer: a position has more than "
                f"{MAX_MOVES:,} moves, which is the limit. Deal fewer cards to the table."
            )
        return counts, joined([moves[:found]])

    def next_keys(
        self,
        nodes: np.ndarray,
        ply: Ply,
        infos: np.ndarray,
        starts: np.ndarray,
        moves: Records,
        sight: int,
    ) -> np.ndarray:
        """The keys after all steps. Position `nodes[i]` has the `moves` from `starts[infos[i]]`."""
        places = starts_of(starts[infos + 1] - starts[infos])
        keys = np.empty(places[-1], np.int64)

        def write(part: slice) -> None:
            states, out = self.states(nodes[part], ply), keys[places[part.start] :]
            steps.write_next_keys(*states, infos[part], starts, moves, sight, out)

        self.in_batches(len(nodes), write)
        return keys

    def _deals(self, states: Records, ply: Ply) -> tuple[np.ndarray, Records]:
        to_table = ply.receiver == NOBODY
        pools = states["rules"]["deck_cards"] if to_table else states["face_down"]
        if ply.receiver == DEALER:
            pools = pools & ~states["hands"][:, 1 - self._root["dealer"][0]]
        bits = pools[:, None] & (1 << np.arange(CARDS))
        cards = bits[bits != 0].reshape(len(states), -1)
        size = self.rules.table_size if to_table else self.rules.hand_size
        choices = _choices(cards.shape[1], size)
        moves = np.zeros(len(states) * len(choices), MOVE)
        moves["cards"] = cards[:, choices].sum(2).ravel()
        moves["verb"], moves["seat"] = TO_TABLE if to_table else TO_HAND, ply.receiver
        return np.full(len(states), len(choices)), moves


@functools.lru_cache(maxsize=32)
def _choices(cards: int, size: int) -> np.ndarray:
    return np.array(list(combinations(range(cards), size)), np.int8)
