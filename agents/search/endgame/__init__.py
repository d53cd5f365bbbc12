"""The exact solver for two players and an empty stock, where counting reveals the other hand."""

import numpy as np

from casino_env.core.rules.hiding import decide_views
from casino_env.core.rules.layout import COMPLETE, STATE
from casino_env.core.states import Records, as_bytes, copy_rows
from casino_env.support.pickling import OwnsArrays

from . import alphabeta

_TABLE_SIZE = 1 << 17
_FIRST = slice(1)


def is_endgame(states: Records) -> bool:
    g = states[0]
    return bool(g["rules"]["players"] == 2 and g["stock_size"] == 0)


def revealed(views: Records) -> Records:
    """The full state behind an endgame view. Both are arrays of one."""
    states = copy_rows(views, _FIRST)
    alphabeta.reveal(states)
    return states


def after_move(states: Records, moves: Records) -> Records:
    after = copy_rows(states, _FIRST)
    alphabeta.play_unchecked(after, moves)
    return after


class Solver(OwnsArrays):
    """Solves positions of up to `nodes` decisions each. No answer depends on earlier questions."""

    def __init__(self, nodes: int) -> None:
        self.nodes, self._stamp = nodes, 0
        self._stack = np.empty(alphabeta.MAX_DEPTH, STATE)
        self._frames = np.empty(alphabeta.MAX_DEPTH, alphabeta.FRAME)
        self._table = np.zeros(_TABLE_SIZE, alphabeta.ENTRY)

    def value(self, states: Records, seat: int) -> int | None:
        """A seat's final margin under best play, or None if the budget runs out."""
        g = states[0]
        if g["deal_over"]:
            return int(g["points"][seat]) - int(g["points"][1 - seat])
        self._forget()
        value = self._search(states)
        return value if value is None or g["turn"] == seat else -value

    def best_move(self, states: Records) -> Records | None:
        """A best move, as a MOVE array of one, or None if the budget runs out."""
        spelled = copy_rows(states, _FIRST)
        self._forget()
        while spelled["phase"][0] != COMPLETE:
            if self._search(spelled) is None:
                return None
            decide_views(spelled, self._frames["choice"][:1].copy())
        return spelled["move"].copy()

    def _forget(self) -> None:
        self._stamp = self._stamp % (2**31 - 1) + 1

    def _search(self, states: Records) -> int | None:
        as_bytes(self._stack)[0] = as_bytes(states)[0]
        arrays = (self._stack, self._frames, self._table)
        value = alphabeta.search(*arrays, self._stamp, self.nodes)
        return None if value == alphabeta.UNSOLVED else value
