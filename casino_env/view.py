"""What one player knows. Agents get nothing else, so they cannot peek."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from .actions import actions_to_move, move_to_actions
from .core.cards import card_names
from .core.encoding.afterstate_slices import AFTERSTATES, AFTERSTATES_VERSION, FIRST_WITH_HISTORY
from .core.encoding.afterstates import write_afterstates
from .core.encoding.histories import HISTORY_SHAPE, write_histories
from .core.encoding.observations import OBSERVATION, observe
from .core.encoding.previews import PREVIEW, write_previews
from .core.rules.hiding import draw_fractions, make_views
from .core.rules.layout import ACTIONS, LOG_SIZE, MOVE, STATE
from .core.rules.open_views import make_open_views
from .core.states import Records, copy_rows
from .errors import CasinoError
from .move import Move, as_move
from .notation.legality import legal_record
from .notation.position import write_position
from .notation.replaying import History
from .notation.table import Table
from .notation.view_text import read_view
from .rendering.plain_text import describe
from .rules import Rules, RulesLike
from .support.pickling import OwnsArrays
from .support.text import quoted, to_bool, to_int
from .support.threads import run_parts, share_out

Int8s = NDArray[np.int8]


class Previews(NamedTuple):
    """One row for each of the L legal actions of a batch, ordered by game and then by action.

    Attributes:
        games: int64 (L,), the game or view that each row belongs to.
        actions: int64 (L,).
        features: int8 (L, F). From `previews()`, `PREVIEW_SLICES` names the columns.
    """

    games: NDArray[np.int64]
    actions: NDArray[np.int64]
    features: Int8s


def previews_of(games: Records, threads: int = 1) -> Previews:
    return _rows_of(write_previews, PREVIEW.size, threads, games)


def afterstates_of(
    games: Records, logs: Records | None, threads: int = 1, version: int = AFTERSTATES_VERSION
) -> Previews:
    """Only version 3 reads the `logs`."""
    layout = AFTERSTATES[to_int(version, "version", 1, max(AFTERSTATES))]
    logs = np.empty((len(games), 0), MOVE) if logs is None else logs
    return _rows_of(write_afterstates, layout.size, threads, games, logs)


def _afterstates_seen(viewer: "View | Views", games: Records, version: int) -> Previews:
    """Takes the moves only if they count: exact tools watch who reads a view's history."""
    reads = to_int(version, "version", 1, max(AFTERSTATES)) >= FIRST_WITH_HISTORY
    return afterstates_of(games, viewer._logs if reads else None, version=version)


def _rows_of(
    kernel: Callable[..., None], size: int, threads: int, games: Records, *by_game: Records
) -> Previews:
    bounds, counts = share_out(len(games), threads), games["legal_count"]
    starts = [0, *accumulate(int(counts[first:stop].sum()) for first, stop in pairwise(bounds))]
    rows, actions = np.empty((2, starts[-1]), np.int64)
    features = np.zeros((starts[-1], size), np.int8)

    def write(part: int) -> None:
        first, stop, own = bounds[part], bounds[part + 1], slice(starts[part], starts[part + 1])
        inputs = (array[first:stop] for array in (games, *by_game))
        kernel(*inputs, rows[own], actions[own], features[own])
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


def histories_of(games: Records, logs: Records, seats: NDArray[np.int64]) -> Int8s:
    """Histories, in a new array. A negative seat stands for the mover."""
    histories = np.empty((len(games), *HISTORY_SHAPE), np.int8)
    write_histories(games, logs, seats, histories)
    return histories


def open_views_of(rules: Rules, games: Records, logs: Records, seats: NDArray[np.int64]) -> "Views":
    """Views that keep the actions taken in the open move. A negative seat stands for the mover."""
    views = Views(rules, np.empty(len(games), STATE), np.zeros(logs.shape, MOVE))
    make_open_views(games, logs, seats, views._states, views._logs)
    return views


class View(Table):
    """A game as one seat knows it: its own hand, and everything that was ever face up.

    Agents are given views, and `Game.view` makes one. Later moves do not change it.
    """

    @classmethod
    def from_text(
        cls,
        text: str,
        rules: RulesLike = "classic",
        history: History | None = None,
        *,
        seed: int | None = None,
        in_match: bool = True,
    ) -> "View":
        """Read a view, as `to_text` writes it or as people type it.

        Args:
            text: Such as `"hand=3H 8S 10♦ KC table=5D 9C AS 2H"`. Fields come in any order, and
                all but the hand have defaults. Every captured card must be named.
            rules: The rules to play under, which the text does not name.
            history: This deal's moves, or its latest ones, as `(seat, move)` pairs or just moves;
                each is a `Move` or its text. With all of them, the view observes the same as the
                one that was written. Without, it knows of other hands only what the builds prove.
            seed: Fixes the view's own `seed`.
            in_match: False if this deal is played alone, though the rules have a `target`.

        Raises:
            NotationError: The text is no position, cannot arise under these rules, or does not
                follow from the history. What `to_text` wrote is read back, however its game began.
        """
        rules = Rules.load(rules)
        view = cls(rules, *read_view(text, rules, history, seed))
        view._games["lone_deal"] = not to_bool(in_match, "in_match")
        return view

    def to_text(self) -> str:
        """The position, with `?` for the stock and for each card of another hand.

        It names no unseen card. It leaves out the history, and any part of a move already spelled.
        """
        return write_position(self._games[0], self.rules, self.seat)

    @property
    def seat(self) -> int:
        """Whose view this is."""
        return int(self._games["viewer"][0])

    @property
    def hand(self) -> tuple[str, ...]:
        """That seat's cards, such as `("3H", "TD")`."""
        return card_names(self._games["hands"][0, self.seat])

    @property
    def unseen(self) -> tuple[str, ...]:
        """The other hands and the stock, together."""
        g = self._games[0]
        return card_names(g["face_down"] & ~g["hands"][self.seat])

    @property
    def in_match(self) -> bool:
        """Whether the rules' `target` is being played for, and not this deal alone.

        It is in a `Game` whose rules have one, and not in a tournament or environment of deals.
        """
        return self.rules.target > 0 and not self._games["lone_deal"][0]

    @property
    def seed(self) -> int:
        """A number for a bot's own randomness, new for each move. It says nothing of the deck."""
        return int(self._games["noise"][0]) % 2**32

    def legal_moves(self) -> Iterator[Move]:
        """Every legal move, lazily: a crowded table can allow billions.

        Raises:
            CasinoError: Another seat is to move.
        """
        self._check_turn()
        return super().legal_moves()

    def check(self, move: Move | str) -> Move:
        """The move as a `Move`, if it is legal here. Nothing is played.

        Args:
            move: A `Move`, or its text.

        Raises:
            IllegalMove: The rules forbid it. The message says which rule.
            NotationError: The text is not a move.
            CasinoError: Another seat is to move.
        """
        self._check_turn()
        legal_record(self._games, move := as_move(move))
        return move

    def move_to_actions(self, move: Move | str) -> list[int]:
        """The actions that spell a move. Forced decisions after the first are left out.

        Args:
            move: A `Move`, or its text.

        Raises:
            IllegalMove: The move is illegal, or does not go on from the actions already taken.
            CasinoError: Another seat is to move.
        """
        self._check_turn()
        return move_to_actions(self._games, move)

    def actions_to_move(self, actions: Iterable[int]) -> Move:
        """The move that some actions would play from here.

        Args:
            actions: Those that are left of the move, in order.

        Raises:
            IllegalMove: An action is illegal, or they do not end with the move.
            CasinoError: Another seat is to move.
        """
        self._check_turn()
        return actions_to_move(self._games, actions)

    def observe(self) -> tuple[Int8s, Int8s]:
        """The observation, int8 (433,), and the mask, int8 (305,): a row of `Views.observe`."""
        observations, masks = observations_of(self._games, np.array([self.seat]))
        return observations[0], masks[0]

    def histories(self) -> Int8s:
        """This deal's moves, int8 (52, 32): a row of `Views.histories`."""
        return histories_of(self._games, self._logs, np.array([self.seat]))[0]

    def afterstates(self, version: int = AFTERSTATES_VERSION) -> Previews:
        """The position that each legal action leaves: `Views.afterstates`, for this view alone.

        Args:
            version: 1; 2, which looks further ahead; or 3, which also reads the other's moves.

        Raises:
            CasinoError: If another seat is to move.
        """
        self._check_turn()
        return _afterstates_seen(self, self._games, version)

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
    """A batch of N views, each with a decision to make, as a batched bot's `decide` gets them.

    It has a length, and can be iterated. A number as an index gives a `View`; a slice, an array of
    numbers or a boolean mask gives `Views`. A bot may keep them: later steps do not change them.

    Attributes:
        rules: Those of all the games.
    """

    # For a selection: the views that it was taken from, whose random streams it shares, and where.
    _source: "tuple[Views, NDArray[np.intp]] | None" = None

    def __init__(self, rules: Rules, states: Records, logs: Records) -> None:
        """Only the engine makes them, from `rules` and its own `states` and `logs`."""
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
        """For the engine's use: the views of `rows` of `games` and `logs`, played under `rules`.

        They are those of `seat`, by default the movers'. Without `history` they have no moves.
        """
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
        """Observations, int8 (N, 433), and masks, int8 (N, 305), as environments give them."""
        return observations_of(self._states, self._seats)

    def histories(self) -> Int8s:
        """This deal's moves so far, with seats counted clockwise from each viewer's.

        Returns:
            int8 (N, 52, 32): a row for each move, the first move first, and then rows of zeros.
                `HISTORY_SLICES` names the columns.
        """
        return histories_of(self._states, self._logs, self._seats)

    def previews(self) -> Previews:
        """What each legal action of each view would lead to."""
        return previews_of(self._states)

    def afterstates(self, version: int = AFTERSTATES_VERSION) -> Previews:
        """The position that each legal action leaves, as the mover knows it.

        Args:
            version: 1; 2, which looks further ahead; or 3, which also reads the other's moves.

        Returns:
            `games` and `actions`, int64 (L,), and `features`, int8 (L, F), with a row for each of
                the L legal actions. `AFTERSTATE_3_SLICES` names the columns of every version.
        """
        return _afterstates_seen(self, self._states, version)

    def random(self) -> NDArray[np.float64]:
        """A fresh number in [0, 1) for each view, fixed by its game's seed and not by the batch.

        Returns:
            float64 (N,). A selection of views draws from the same streams as the whole.
        """
        return self._draw(None)

    @property
    def _seats(self) -> NDArray[np.int64]:
        return self._states["viewer"].astype(np.int64)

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
