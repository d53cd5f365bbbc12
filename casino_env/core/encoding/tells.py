"""Tells: what the other player's latest moves say of their hand.

A *sign* is a set of capture values, such as those that could have swept when the move was made.
Each changes the odds of its values, by an amount that depends on the kind of move that was chosen.
"""

import numpy as np

from ..compiler.jit import inlined, inner
from ..compiler.memory import copy_record, local_record
from ..rules.bits import (
    MAX_VALUE,
    POINT_CARDS,
    RANKS,
    below,
    card_points,
    count,
    has,
    lowest,
    table_value,
    table_values,
    worth,
)
from ..rules.groups import (
    capturable_with,
    capture_values,
    card_values,
    completing_values,
    holders,
    quick_capture,
    reachable_sums,
    sweeps_table,
    totals_with,
)
from ..rules.hiding import lacks, unseen_cards
from ..rules.layout import BUILD, TRAIL, Array, Record, State, local_state, record
from ..rules.playing import build, lift_build
from .slices import Layout

FACE_TRAIL, PLAIN_TRAIL, POINT_TRAIL, ANY_BUILD, POOR_CAPTURE, RICH_CAPTURE, OWN_CAPTURE = range(7)
# By sign, and by those kinds of move: the change in the log-odds of a card, in tenths. They are the
# output of benchmarks/fit_tells.py, and part of version 3 of the afterstates.
WEIGHTS = {
    # A card of the value could have captured,
    "takes": (4, -7, -11, -6, 0, -1, -10),
    "takes_by_sum": (-11, -8, -1, 0, -7, -1, -7),
    "takes_three": (-10, -6, -3, -2, -3, -2, -4),
    "takes_points": (-25, -18, -4, -5, -20, -1, -5),
    "takes_more": (4, -7, -11, -4, -2, -3, -1),
    "takes_build": (-23, -9, 1, 1, -22, -13, -15),
    "sweeps": (-22, -17, -8, -14, -18, -19, 0),
    # or let the played card build, or a card that was held back,
    "builds": (0, -18, -25, -2, -2, 0, 1),
    "builds_points": (0, -18, -1, 0, -9, 0, -2),
    "raises": (0, -25, -14, -15, -14, 1, -2),
    "builds_later": (-18, -12, -2, -3, -4, 0, -14),
    # or itself have gone into a build: for the played card, one held back, or a build of their own.
    "part": (0, -18, -17, -4, -9, -3, -11),
    "part_later": (-13, -10, -5, -2, -5, 1, -5),
    "feeds": (0, 0, 0, -1, -4, 4, -11),
    # It can capture after the move.
    "takes_after": (-21, 4, 14, 3, -3, 1, -4),
    # What people keep.
    "same": (11, -2, -9, -5, -12, -7, -15),
    "same_face": (11, 0, 0, 0, 4, 0, 0),
    "lower": (0, -2, -4, 0, 0, 1, 0),
    "face": (-1, -5, -6, 0, 0, 1, 0),
    "ace": (1, 3, 7, 0, -1, -3, -1),
    "ten": (-1, 1, 1, -1, 0, 0, 0),
}
MOVES_READ = 3
READING = record(
    ("moves", "i8"),
    ("kinds", "i8", (MOVES_READ,)),
    ("signs", "i8", (MOVES_READ, len(WEIGHTS))),
)
_local_reading = local_record(READING)
_SIGN = Layout(*((name, 1, 1) for name in WEIGHTS)).starts()
_WEIGHTS = np.array(list(WEIGHTS.values()))
_LEAST, _MOST = -60, 30  # of a card's tells
_ODDS = np.exp(np.arange(_LEAST, _MOST + 1) / 10).round(4)  # rounded, to be alike on all machines
_RICH = 20  # in the units of `worth`: four plain cards
_ACE, _TEN = 1 << 1, 1 << 10


@inner
def _parts(sums: int, totals: int) -> int:
    """The table values that reach one of `totals` with one of `sums`."""
    values = 0
    while totals:
        values |= completing_values(sums, lowest(totals))
        totals &= totals - 1
    return values


@inlined
def _note_captures(g: State, values: int, chosen: int, signs: Array) -> None:
    """`chosen` is the worth of what the move took from the table instead."""
    signs[_SIGN.takes] = values
    signs[_SIGN.takes_by_sum] = values & ~table_values(g.table) & ~g.standing
    signs[_SIGN.takes_build] = values & g.standing & ~g.owned[g.turn]
    while values:
        value = lowest(values)
        values &= values - 1
        loose = quick_capture(g, value)
        taken = loose | g.builds[value]
        signs[_SIGN.takes_three] |= (count(taken) > 2) << value
        signs[_SIGN.takes_points] |= (card_points(taken) > 0) << value
        signs[_SIGN.takes_more] |= (worth(taken) > chosen) << value
        signs[_SIGN.sweeps] |= (sweeps_table(g, value, loose) & (g.rules.sweep_points > 0)) << value


@inlined
def _note_builds(g: State, sums: int, made: int, kept: int, kept_values: int, signs: Array) -> None:
    """`made` has the move's value, if any. It kept some cards, and cards of some values, back."""
    card, own, loose = g.move.card, g.owned[g.turn] + 0, g.table & g.rules.valued_cards
    open_values, points, with_points = g.rules.build_values & ~made, loose & POINT_CARDS, 0
    while points:
        with_points |= reachable_sums(loose ^ (points & -points)) << table_value(lowest(points))
        points &= points - 1
    played = table_values((1 << card) & g.rules.valued_cards)
    signs[_SIGN.builds] = totals_with(sums ^ 1, played) & open_values
    signs[_SIGN.builds_points] = totals_with(with_points, played) & open_values
    signs[_SIGN.raises] = totals_with(g.standing & ~own & ~g.multiple, played) & open_values
    later = table_values(kept & g.rules.valued_cards) | (kept_values & below(RANKS + 1))
    signs[_SIGN.builds_later] = totals_with(sums ^ 1, later) & open_values
    signs[_SIGN.part] = _parts(sums ^ 1, card_values(g, card) & g.rules.build_values)
    wanted = (capture_values(g, kept) | kept_values) & open_values & ~own
    signs[_SIGN.part_later] = _parts(sums ^ 1, wanted)
    signs[_SIGN.feeds] = _parts(sums, own | (made if g.move.verb == BUILD else 0))


@inlined
def _note_move(g: State, kept: int, kept_values: int, signs: Array) -> int:
    """Write the signs of `g.move`, which is still to be played. Returns its kind."""
    move, sums = g.move, reachable_sums(g.table & g.rules.valued_cards)
    played, trails = 1 << move.card, move.verb == TRAIL
    made = 0 if trails else 1 << move.value
    chosen = 0 if trails else worth(move.cards | g.builds[move.value])
    for sign in range(len(signs)):
        signs[sign] = 0
    _note_captures(g, capturable_with(g, sums) & ~made, chosen, signs)
    _note_builds(g, sums, made, kept, kept_values, signs)
    left = (g.table & ~move.cards) | (played * trails)
    left_sums = reachable_sums(left & g.rules.valued_cards) & g.rules.sum_values * g.rules.sums
    signs[_SIGN.takes_after] = table_values(left) | left_sums
    faces, same = table_values(g.rules.deck_cards & ~g.rules.valued_cards), table_values(played)
    signs[_SIGN.same], signs[_SIGN.same_face], signs[_SIGN.lower] = same, same & faces, same - 2
    signs[_SIGN.face], signs[_SIGN.ace], signs[_SIGN.ten] = faces, _ACE, _TEN
    if trails:
        return FACE_TRAIL if same & faces else POINT_TRAIL if played & POINT_CARDS else PLAIN_TRAIL
    if move.verb == BUILD:
        return ANY_BUILD
    if made & g.owned[g.turn]:
        return OWN_CAPTURE
    return RICH_CAPTURE if chosen + worth(played) >= _RICH else POOR_CAPTURE


@inner
def note_signs(now: State, log: Array, reading: Record) -> None:
    """Fill in a READING of the other's latest moves in this hand, as far as `log` has them.

    The table is wound back to the start of the hand, and played forward again. A build that is
    older than that is overlooked, and a card that was stolen from an older pile counts as loose.
    """
    g, seat, end = local_state(), 1 - now.turn, now.moves if now.moves <= len(log) else 0
    first = max(end - 2 * now.rules.hand_size + now.hand_sizes[0] + now.hand_sizes[1], 0)
    copy_record(g, now)
    for i in range(end - 1, first - 1, -1):
        g.table = (g.table | log[i].cards) & ~(1 << log[i].card)
    while g.standing:
        lift_build(g, lowest(g.standing))
    g.piles[0] = g.piles[1] = reading.moves = 0
    for i in range(first, end):
        g.move, g.turn = log[i], log[i].seat
        if g.turn == seat and i >= end - 2 * MOVES_READ:
            kept, place = 0, reading.moves
            for later in range(i + 2, end, 2):
                kept |= 1 << log[later].card
            reading.kinds[place] = _note_move(g, kept, now.holds[seat], reading.signs[place])
            reading.moves += 1
        g.table &= ~g.move.cards
        if g.move.verb == TRAIL:
            g.table |= 1 << g.move.card
        elif g.move.verb == BUILD:
            build(g)
        else:
            lift_build(g, g.move.value)


@inlined
def _card_odds(g: State, card: int, tells: Array) -> float:
    values, total = card_values(g, card), 0
    while values:
        total += tells[lowest(values) - 1]
        values &= values - 1
    return _ODDS[max(min(total, _MOST), _LEAST) - _LEAST]


@inlined
def _odds(g: State, cards: int, tells: Array) -> float:
    """Of some cards together."""
    total = 0.0
    while cards:
        total += _card_odds(g, lowest(cards), tells)
        cards &= cards - 1
    return total


@inner
def read_hand(g: State, log: Array, tells: Array, chances: Array) -> None:
    """Write the other's `tells`, from the value 1, and by value the `chances` that they hold it.

    There are two players, and the other has cards.
    """
    reading, seat = _local_reading(), 1 - g.turn
    pool, known = unseen_cards(g, g.turn) & ~lacks(g, seat), g.holds[seat] + 0
    possible = capture_values(g, pool)
    note_signs(g, log, reading)
    for move in range(reading.moves):
        for sign in range(len(_WEIGHTS)):
            values = reading.signs[move, sign] & possible
            weight = _WEIGHTS[sign, reading.kinds[move]]
            while values:
                place = lowest(values) - 1
                values &= values - 1
                tells[place] = max(min(tells[place] + weight, 127), -127)

    draws = g.hand_sizes[seat] - count(known)
    while known:  # each takes one card out of the pool
        cards = pool & holders(g, lowest(known))
        pool, known = pool ^ (cards & -cards), known & (known - 1)
    everything = _odds(g, pool, tells)
    for value in range(1, MAX_VALUE + 1):
        cards, miss = pool & holders(g, value), 0.0 if has(g.holds[seat], value) else 1.0
        own, others = _odds(g, cards, tells), count(pool ^ cards)
        for drawn in range(draws if cards else 0):
            rest = (everything - own) * max(others - drawn, 0) / max(others, 1)
            miss *= rest / (rest + own)
        chances[value] = 1 - miss
