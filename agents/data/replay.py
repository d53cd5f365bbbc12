"""Plays many recorded deals side by side, and keeps a view of each decision."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from casino_env import CasinoError, Move, Rules
from casino_env.actions import move_to_actions
from casino_env.core.cards import NUMBERS, card_set
from casino_env.core.rules.bits import CARDS, RANKS
from casino_env.core.rules.episodes import EPISODE, take_moves
from casino_env.core.rules.hiding import decide_views, make_views
from casino_env.core.rules.layout import (
    CAPTURE,
    CHOOSE_CARD,
    CHOOSE_TABLE,
    CHOOSE_VERB,
    COMPLETE,
    DONE,
    FIRST_OPENING,
    FIRST_SUIT,
    LOG_SIZE,
    MOVE,
    OPEN_HIGH,
    OPEN_LOW,
    OPEN_TRAIL,
    OPENINGS,
    RAISE,
    SEATS,
    STATE,
    TRAIL,
)
from casino_env.core.states import Records, as_bytes, copy_rows, new_games
from casino_env.move import VERBS, from_record
from casino_env.notation.legality import capture_values, legal_record
from casino_env.notation.position import read_position

from ..arena.records import DealRecord

Rows = NDArray[np.int64]
Columns = dict[str, NDArray[Any]]  # each has a row for every decision
_RAW_STATE = f"V{STATE.itemsize}"  # NumPy copies records field by field, slowly
# Row n masks the bytes of a log's first n moves.
_FIRST_MOVES = 255 * np.tri(LOG_SIZE + 1, LOG_SIZE, -1, np.uint8).repeat(MOVE.itemsize, axis=1)


class Deal(NamedTuple):
    """A deal to replay."""

    record: DealRecord
    players: tuple[str, ...]
    wanted: list[bool]  # by seat: whether to keep its decisions
    place: str  # where it is recorded, for messages
    in_match: bool


class Replay:
    """The wanted decisions of the deals that are played to their end, in order."""

    def __init__(self, rules: Rules, deals: Sequence[Deal]) -> None:
        games, self._logs = new_games(rules, len(deals))
        # `rows` gives the deal of each move, and `which` the move of each decision.
        rows, starts, hands = _play_all(deals, games, self._logs, _read_all(rules, deals, games))
        which, self._states, actions = _spell(starts, self._logs[rows, starts["moves"]])
        order = np.lexsort((which, rows[which]))  # by deal, by move, and then as spelled
        self._order = order = order[games["deal_over"][rows[which[order]]] != 0]
        which = which[order]
        self._rows = rows = rows[which]
        seats, places = starts["viewer"].astype(np.int64)[which], np.arange(1, SEATS)
        others = hands[which[:, None], (seats[:, None] + places) % rules.players]
        self._columns = {
            "action": actions[order],
            "seat": seats,
            "player": np.array([deal.players for deal in deals])[rows, seats],
            "margin": _margins(games["points"][:, : rules.sides])[rows, seats % rules.sides],
            "hands": others * (places < rules.players),
        }

    def __len__(self) -> int:
        return len(self._order)

    def take(self, numbers: Rows) -> Columns:
        """Copies of some decisions.

        Returns:
            `action`, `seat`, `player` and `margin`; the views' `states` and `logs`, as rows of
                bytes; and the other seats' `hands`, as sets of cards, clockwise from the mover.
        """
        states = copy_rows(self._states, self._order[numbers])
        logs = as_bytes(self._logs)[self._rows[numbers]]
        logs &= _FIRST_MOVES[states["moves"]]
        views = {"states": states[:, None].view(np.uint8), "logs": logs}
        return views | {name: values[numbers] for name, values in self._columns.items()}


def _read_all(rules: Rules, deals: Sequence[Deal], games: Records) -> Records:
    """Write each deal's position to `games`. Returns a guess at its moves: see `_play`."""
    moves = np.zeros((len(deals), LOG_SIZE + 1), MOVE)  # any more are never reached
    start_of = functools.cache(lambda text: as_bytes(read_position(text, rules)))  # decks recur
    for deal, game, its_moves in zip(deals, as_bytes(games), as_bytes(moves), strict=True):
        with _blaming(deal):
            game[:] = start_of(deal.record.position)[0]
            packed = b"".join(map(_packed_move, deal.record.moves[: LOG_SIZE + 1]))
        its_moves[: len(packed)] = np.frombuffer(packed, np.uint8)
    games["lone_deal"] = [not deal.in_match for deal in deals]
    lows = np.array([min(capture_values(games[0], card)) for card in range(CARDS)])
    unknown = (moves["verb"] == CAPTURE) & (moves["value"] == 0)
    moves["value"][unknown] = lows[moves["card"][unknown]]
    return moves


def _play_all(
    deals: Sequence[Deal], games: Records, logs: Records, moves: Records
) -> tuple[Rows, Records, Rows]:
    """Play every move. For each wanted one, returns its deal, and the view and hands before it."""
    episodes = np.zeros(len(deals), EPISODE)  # with an agent in every seat, no move plays itself
    lengths = np.array([len(deal.record.moves) for deal in deals]).clip(max=moves.shape[1])
    wanted, most, count = np.array([deal.wanted for deal in deals]), lengths.sum(), 0
    owners, views = np.empty(most, np.int64), np.empty(most, STATE)
    hands, no_logs = np.empty((most, SEATS), np.int64), np.empty((most, 0), MOVE)
    for number in range(lengths.max()):
        rows = np.flatnonzero(lengths > number)
        own = rows[wanted[rows, games["turn"][rows]]]
        new, count = slice(count, count + len(own)), count + len(own)
        owners[new], hands[new] = own, games["hands"][own]
        make_views(games, logs, own, -1, views[new], no_logs[new])
        _play(deals, number, (games, logs, episodes), rows, moves[rows, number])
    return owners[:count], views[:count], hands[:count]


@contextmanager
def _blaming(deal: Deal) -> Iterator[None]:
    try:
        yield
    except CasinoError as error:
        raise type(error)(f"{deal.place}: {error}") from None


@functools.lru_cache(maxsize=2**15)
def _packed_move(text: str) -> bytes:
    """The MOVE record that a text most likely means. A capture of loose cards has no value yet."""
    move = Move.from_text(text)
    card, cards = NUMBERS[move.card], card_set(NUMBERS[name] for name in move.cards)
    value = move.value or max(move.builds, default=0)
    raised, joined = value - card // 4 - 1 in move.builds, value in move.builds
    if len(move.builds) > raised + joined:  # a record cannot say what is wrong with it
        card = CARDS
    fields = (cards, card, VERBS.index(move.verb), value, raised, joined, 0, 0, 0)
    return np.array(fields, MOVE).tobytes()


def _play(
    deals: Sequence[Deal], number: int, arrays: tuple[Records, ...], rows: Rows, moves: Records
) -> None:
    """Play move `number` in `rows`. Where the guess in `moves` fails, its text is read in full."""
    games, logs, episodes = arrays
    misnamed = (games["standing"][rows] >> moves["value"]) & 1 != moves["joined"]
    moves["card"][misnamed] = CARDS  # the engine does not ask which builds a move names
    done = 0
    while (done := done + take_moves(games, logs, episodes, rows[done:], moves[done:])) < len(rows):
        deal = deals[rows[done]]
        with _blaming(deal):
            move = Move.from_text(deal.record.moves[number])
            moves[done : done + 1] = legal_record(games[rows[done] :], move)


def _spell(starts: Records, moves: Records) -> tuple[Rows, Records, Rows]:
    """For each decision that spells one of `moves` from its view: which move, a view, an action."""
    which, states = np.arange(len(starts)), starts
    steps: list[tuple[Any, ...]] = []
    while len(which) or not steps:
        actions = _next_actions(states, moves[which])
        steps.append((which, states.view(_RAW_STATE), actions))
        states = copy_rows(states, slice(None))
        taken = decide_views(states, actions)
        assert taken == len(actions), "the moves are legal"
        going_on = states["phase"] != COMPLETE
        which, states = which[going_on], copy_rows(states, going_on)
    which, states, actions = map(np.concatenate, zip(*steps, strict=True))
    return which, states.view(STATE), actions


def _next_actions(states: Records, moves: Records) -> Rows:
    """The first action of `move_to_actions`, which is asked only where there is a choice."""
    phases, left = states["phase"], moves["cards"] & ~states["move"]["cards"]
    picks, raising = left & states["legal"][:, 0], moves["raised"] > states["move"]["raised"]
    verbs, values = moves["verb"], moves["value"]
    capture = np.where(values > RANKS, OPEN_HIGH, OPEN_LOW)
    opening = np.select(
        [verbs == TRAIL, verbs == CAPTURE], [OPEN_TRAIL, capture], OPEN_HIGH + values
    )
    ranks, suits = np.divmod(moves["card"].astype(np.int64), 4)
    actions = np.select(
        [phases == CHOOSE_VERB, phases == CHOOSE_CARD, raising, left == 0],
        [FIRST_OPENING + ranks * OPENINGS + opening, FIRST_SUIT + suits, RAISE, DONE],
        np.frexp(picks)[1] - 1,  # the highest card
    )
    # Inside a group, a card that fits may leave the others without a group of their own.
    doubtful = (phases == CHOOSE_TABLE) & (states["rest"] > 0) & (np.bitwise_count(picks) > 1)
    for row in np.flatnonzero(doubtful & ~raising):
        actions[row] = move_to_actions(states[row:], from_record(moves[row]))[0]
    return actions


def _margins(points: NDArray[Any]) -> NDArray[np.float32]:
    others = (points.sum(1, keepdims=True) - points) / (points.shape[1] - 1)
    return (points - others).astype(np.float32)
