"""Histories: a deal's moves so far, a row each, as int8. docs/histories.md describes every slice.

Every move is public, so a history holds nothing that any seat cannot know. Changing anything that
is written needs a new `HISTORIES_VERSION`, beside this one.
"""

from ..compiler.jit import inlined, inner, lean_kernel
from ..compiler.lanes import write_nibble_counts
from ..rules.bits import RANKS, SPADES, card_points, count, has, table_value
from ..rules.layout import LOG_SIZE, SEATS, Array, Record, State
from .slices import Layout

HISTORIES_VERSION = 1
"""The version of the histories' features, which models record."""

HISTORY = Layout(
    ("cards", RANKS, 1),
    ("cards_spades", 1, 1),
    ("cards_points", 1, 1),
    ("played", 1, 1),
    ("seat", SEATS, 1),
    ("verb", 3, 1),
    ("rank", 1, 8),
    ("spade", 1, 1),
    ("points", 1, 1),
    ("value", 1, 8),
    ("raised", 1, 1),
    ("joined", 1, 1),
    ("stolen", 1, 1),
    ("sweep", 1, 1),
    ("hands_left", 1, 4),
)
HISTORY_SIZE = HISTORY.size
HISTORY_SHAPE = (LOG_SIZE, HISTORY_SIZE)
AT = HISTORY.starts()


@inlined
def write_row(move: Record, place: int, hands_left: int, out: Array) -> None:
    """Write the move of the seat `place` places to the viewer's left, to a row of zeros."""
    write_nibble_counts(out, AT.cards, move.cards)  # first, as it writes 16 bytes
    out[AT.cards_spades] = count(move.cards & SPADES)
    out[AT.cards_points] = card_points(move.cards)
    out[AT.played] = out[AT.seat + place] = out[AT.verb + move.verb] = 1
    out[AT.rank] = table_value(move.card)
    out[AT.spade] = has(SPADES, move.card)
    out[AT.points] = card_points(1 << move.card)
    out[AT.value] = move.value
    out[AT.raised] = move.raised
    out[AT.joined] = move.joined
    out[AT.stolen] = move.stolen
    out[AT.sweep] = move.sweep
    out[AT.hands_left] = hands_left


@inner
def write_history(g: State, log: Array, seat: int, out: Array) -> None:
    """Write `log`, a MOVE array, to `out`, HISTORY_SHAPE, with seats counted from `seat`."""
    for row in range(LOG_SIZE):
        for i in range(HISTORY_SIZE):
            out[row, i] = 0
    dealt_at_once = g.rules.players * g.rules.hand_size
    # Counted from the end of the deal, since a log starts wherever its game did.
    hands_left, moves_after = divmod(count(g.face_down) + g.moves - 1, dealt_at_once)
    for row in range(min(g.moves, len(log))):
        place = log[row].seat - seat
        write_row(log[row], place + g.rules.players * (place < 0), hands_left, out[row])
        moves_after -= 1
        if moves_after < 0:
            hands_left, moves_after = hands_left - 1, dealt_at_once - 1


@lean_kernel
def write_histories(games: Array, logs: Array, seats: Array, histories: Array) -> None:
    """Write `logs`, MOVE (N, 52) or (N, 0), to `histories`, int8 (N, *HISTORY_SHAPE).

    `seats`, int64 (N,), says who views each game; a negative seat stands for the mover.
    """
    for i in range(len(games)):
        seat = seats[i] if seats[i] >= 0 else games[i].turn
        write_history(games[i], logs[i], seat, histories[i])
