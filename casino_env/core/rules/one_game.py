"""The kernels behind `Game`, `View` and `Move`. Each works on row 0 of arrays of one game."""

from ..compiler.jit import inner, kernel
from .bits import has, lowest
from .checking import move_fault
from .dealing import next_dealer, random_dealer, start_match, start_next_deal
from .groups import capturable_values, capture_pool
from .layout import BUILD, CAPTURE, TRAIL, Array, State
from .limits import Fault, build_pool, keeps_cards, legal_captures, side_of, trail_fault
from .playing import end_deal, note_builds, play_and_record
from .scoring import deciding_step, margin, score_sheet
from .spelling import legal_builds, loose_sums

FIRST_MATCH, NEXT_DEAL, REMATCH = range(3)
MAX_STARTS = 26 * (1 + 2 + 2 * 16)  # the largest hand; a trail, two captures, two ways to build


@kernel
def deal(games: Array, what: int) -> None:
    g = games[0]
    if what == NEXT_DEAL:
        start_next_deal(g)
    else:
        g.match += 1
        start_match(g, next_dealer(g) if what == REMATCH else random_dealer(g))


@kernel
def settle_position(games: Array) -> int:
    """Work out what a position implies. Returns a seat that lacks its builds' cards, or -1."""
    g = games[0]
    for seat in range(g.rules.players):
        if not keeps_cards(g, g.hands[seat], g.owned[seat]):
            return seat
        note_builds(g, seat)
    if not g.face_down:
        end_deal(g)
    return -1


@kernel
def check(games: Array, moves: Array) -> int:
    """The `Fault` of `moves[0]`."""
    return move_fault(games[0], moves[0]).value


@kernel
def play(games: Array, logs: Array, moves: Array) -> None:
    """Play `moves[0]`, which must be legal."""
    g = games[0]
    g.move = moves[0]
    play_and_record(g, logs[0])


@kernel
def write_score_sheet(games: Array, sheet: Array) -> None:
    """Add a finished deal's points to `sheet`, int32 (sides, len(CATEGORIES))."""
    for side in range(len(sheet)):
        score_sheet(games[0], side, sheet[side])


@kernel
def last_step_counted(games: Array) -> int:
    """Which of `STEPS` decides a finished deal's match; the last one if none before it does."""
    return deciding_step(games[0])


@kernel
def write_margins(games: Array, margins: Array) -> None:
    """Write each seat's margin in the deal so far to `margins`, float64 (players,)."""
    for seat in range(len(margins)):
        margins[seat] = margin(games[0], side_of(games[0], seat))


@inner
def add_starts(
    g: State, starts: Array, found: int, card: int, verb: int, values: int, raised: bool
) -> int:
    while values:
        start, value = starts[found], lowest(values)
        values &= values - 1
        start.card, start.verb, start.value, start.raised = card, verb, value, raised
        start.joined = has(g.standing, value)
        if verb != TRAIL:
            start.cards = capture_pool(g, value) if verb == CAPTURE else build_pool(g, value)
        found += 1
    return found


@kernel
def list_starts(games: Array, starts: Array) -> int:
    """List every legal card, verb and value in `starts`, MOVE zeros (MAX_STARTS,).

    In each, `cards` is the pool that the move may draw on. Returns their number.
    """
    g = games[0]
    capturable, hand, found = capturable_values(g), g.hands[g.turn], 0
    while hand:
        card = lowest(hand)
        hand &= hand - 1
        loose, raising = legal_builds(g, card, loose_sums(g))
        trail = trail_fault(g, card, capturable) == Fault.NONE
        found = add_starts(
            g, starts, found, card, CAPTURE, legal_captures(g, card, capturable), False
        )
        found = add_starts(g, starts, found, card, BUILD, loose, False)
        found = add_starts(g, starts, found, card, BUILD, raising, True)
        found = add_starts(g, starts, found, card, TRAIL, 1 if trail else 0, False)
    return found
