"""What one player knows. Agents get nothing else, so they cannot peek."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from .actions import actions_to_move, move_to_actions
from .core.cards import card_names
from .core.encoding.observations import OBSERVATION, observe
from .core.encoding.previews import PREVIEW, write_previews
from .core.rules.hiding import draw_fractions, make_views
from .core.rules.layout import ACTIONS, LOG_SIZE, MOVE, STATE
from .core.states import Records, copy_rows
from .errors import CasinoError
from .move import Move
from .notation.table import Table
from .rendering.plain_text import describe
from .rules import Rules
from .support.pickling import OwnsArrays
from .support.text import quoted
from .support.threads import run_parts, share_out

Int8s = NDArray[np.int8]


class Previews(NamedTuple):
    """One row for each legal action of each game, ordered by game and then by action."""

    games: NDArray[np.int64]  # (L,)
    actions: NDArray[np.int64]  # (L,)
    features: Int8s  # (L, features)


def previews_of(games: Records, threads: int = 1) -> Previews:
    bounds, counts = share_out(len(games), threads), games["legal_count"]
    starts = [0, *accumulate(int(counts[first:stop].sum()) for first, stop in pairwise(bounds))]
    rows, actions = np.empty((2, starts[-1]), np.int64)
    features = np.zeros((starts[-1], PREVIEW.size), np.int8)

    def write(part: int) -> None:
        first, stop, own = bounds[part], bounds[part + 1], slice(starts[part], starts[part + 1])
        write_previews(games[first:stop], rows[own], actions[own], features[own])
        if first:
            rows[own] += first

    run_parts(write, len(bounds) - 1, threads)
    return Previews(rows, actions, features)


def observations_of(games: Records, seats: NDArray[np.int64]) -> tuple[Int8s, Int8s]:
    """Observations and masks, in new arrays. A negative seat stands for the mover."""
    observations = np.empty((len(games), OBSERVATION.size), np.int8)
    masks = np.empty((len(games), ACTIONS), np.int8)
    observe(games, seats, observations, masks)
    return observations, masks


class View(Table):
    """A game as one seat knows it: its own hand, and everything that was ever face up."""

    @property
    def seat(self) -> int:
        return int(self._games["viewer"][0])

    @property
    def hand(self) -> tuple[str, ...]:
        return card_names(self._games["hands"][0, self.seat])

    @property
    def unseen(self) -> tuple[str, ...]:
        """The other hands and the stock, together."""
        g = self._games[0]
        return card_names(g["face_down"] & ~g["hands"][self.seat])

    @property
    def seed(self) -> int:
        """A number for a bot's own randomness, new for each move. It says nothing of the deck."""
        return int(self._games["noise"][0]) % 2**32

    def legal_moves(self) -> Iterator[Move]:
        self._check_turn()
        return super().legal_moves()

    def move_to_actions(self, move: Move | str) -> list[int]:
        """The actions that spell a move. Forced decisions after the first are left out."""
        self._check_turn()
        return move_to_actions(self._games, move)

    def actions_to_move(self, actions: Iterable[int]) -> Move:
        self._check_turn()
        return actions_to_move(self._games, actions)

    def _check_turn(self) -> None:
        if self.seat != self.turn and not self.deal_over:
            raise CasinoError(f"This is seat {self.seat}'s view, and seat {self.turn} is to move.")

    def __str__(self) -> str:
        return describe(self, {self.seat: self.hand})

    def _repr_png_(self) -> bytes:
        """The picture that notebooks show."""
        from .rendering.picture import draw_table, png

        return png(draw_table(self, {self.seat: self.hand}, self.seat))


class Views(OwnsArrays):
    """A batch of views, each with a decision to make, as a batched bot's `decide` gets them."""

    # For a selection: the views that it was taken from, whose random streams it shares, and where.
    _source: "tuple[Views, NDArray[np.intp]] | None" = None

    def __init__(self, rules: Rules, states: Records, logs: Records) -> None:
        self.rules, self._states, self._logs = rules, states, logs

    @classmethod
    def of(
        cls,
        rules: Rules,
        games: Records,
        logs: Records,
        rows: NDArray[np.int64],
        seat: int = -1,
        *,
        history: bool = True,
    ) -> "Views":
        """For the engine's use: the views of some games, by default the movers'."""
        copies = np.zeros((len(rows), LOG_SIZE if history else 0), MOVE)
        views = cls(rules, np.empty(len(rows), STATE), copies)
        make_views(games, logs, rows, seat, views._states, views._logs)
        return views

    def __len__(self) -> int:
        return len(self._states)

    @overload
    def __getitem__(self, index: int | np.integer) -> View: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | NDArray[Any]) -> "Views": ...

    def __getitem__(self, index: Any) -> "View | Views":
        """A `View` for a number; `Views` for a slice, an array of numbers or a boolean mask.

        Raises:
            IndexError: The index is out of range, or none of those.
        """
        try:
            rows = range(len(self))[index] if type(index) is int else np.arange(len(self))[index]
        except (IndexError, TypeError, ValueError):
            rows = None
        if isinstance(rows, int | np.integer):
            return View(self.rules, self._states[rows : rows + 1], self._logs[rows : rows + 1])
        if rows is None or rows.ndim != 1:
            raise IndexError(
                f"{quoted(index)} does not index {len(self)} views. Give a number below that, a "
                "slice, an array of such numbers, or a boolean for each view."
            )
        chosen = Views(self.rules, copy_rows(self._states, rows), self._logs[rows])
        chosen._source = self, rows
        return chosen

    def __iter__(self) -> Iterator[View]:
        return (self[row] for row in range(len(self)))

    def observe(self) -> tuple[Int8s, Int8s]:
        """Observations and action masks, as the environments give them: one row a view."""
        return observations_of(self._states, self._states["viewer"].astype(np.int64))

    def previews(self) -> Previews:
        return previews_of(self._states)

    def random(self) -> NDArray[np.float64]:
        """A fresh number in [0, 1) for each view, fixed by its game's seed and not by the batch."""
        return self._draw(None)

    def _draw(self, rows: NDArray[np.intp] | None) -> NDArray[np.float64]:
        """The next number of some views' streams; by default, of all."""
        if self._source:
            source, own = self._source
            return source._draw(own if rows is None else own[rows])
        states = self._states if rows is None else copy_rows(self._states, rows)
        fractions = np.empty(len(states))
        draw_fractions(states, fractions)
        if rows is not None:
            self._states["noise"][rows] = states["noise"]
        return fractions
