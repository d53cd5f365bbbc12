"""The exact solver for an empty stock and one other hand, which counting reveals."""

from collections.abc import Sequence

import numpy as np

from casino_env.core.rules.hiding import decide_views
from casino_env.core.rules.layout import COMPLETE, STATE
from casino_env.core.states import Records, as_bytes, copy_rows
from casino_env.support.pickling import OwnsArrays

from ...objective import FOR_MARGIN, Objective
from ...objective.judging import outlook_of
from . import alphabeta, maxn

_TABLE_SIZE = 1 << 17
_FIRST = slice(1)


def is_endgame(states: Records) -> bool:
    g = states[0]
    return bool(g["rules"]["players"] == 2 and g["stock_size"] == 0)


def is_known(states: Records) -> bool:
    """A two-player endgame, or the last two moves at a larger table."""
    g = states[0]
    return is_endgame(states) or (not g["stock_size"] and g["hand_sizes"].sum() <= maxn.KNOWN_MOVES)


def revealed(views: Records) -> Records:
    """The full state behind a view that `is_known`. Both are arrays of one."""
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
        self._stack, self._ends = np.empty((2, alphabeta.MAX_DEPTH), STATE)
        self._frames = np.empty(alphabeta.MAX_DEPTH, alphabeta.FRAME)
        self._table = np.zeros(_TABLE_SIZE, alphabeta.ENTRY)

    def value(self, states: Records, seat: int) -> int | None:
        """A seat's final margin between two sides, or None if the budget runs out."""
        outlook = self.outlook(states, seat, FOR_MARGIN)
        return None if outlook is None else round(outlook[0])

    def outlook(self, states: Records, seat: int, objective: Objective) -> Sequence[float] | None:
        """A seat's margin and chance if all play best, or None if the budget runs out."""
        g, end = states[0], states
        if not g["deal_over"]:
            self._forget()
            if (worth := self._search(states, objective)) is None:
                return None
            if is_endgame(states):
                return outlook_of(worth if g["turn"] == seat else -worth)
            end = self._ends[:1]
        return objective.judge(end, np.zeros(1), int(seat))[:, 0].tolist()

    def best_move(self, states: Records, objective: Objective = FOR_MARGIN) -> Records | None:
        """A best move, as a MOVE array of one, or None if the budget runs out."""
        spelled = copy_rows(states, _FIRST)
        self._forget()
        while spelled["phase"][0] != COMPLETE:
            if self._search(spelled, objective) is None:
                return None
            decide_views(spelled, self._frames["choice"][:1].copy())
        return spelled["move"].copy()

    def _forget(self) -> None:
        self._stamp = self._stamp % (2**31 - 1) + 1

    def _search(self, states: Records, objective: Objective) -> int | None:
        """What the deal is worth to the mover."""
        as_bytes(self._stack)[0] = as_bytes(states)[0]
        arrays, wanted = (self._stack, self._frames), (objective.record, self.nodes)
        if is_endgame(states):
            worth = alphabeta.search(*arrays, self._table, self._stamp, *wanted)
        else:
            worth = maxn.search(*arrays, self._ends, *wanted)
        return None if worth == alphabeta.UNSOLVED else worth
