"""Previews: a row of features for each legal action, from finishing the move greedily on a copy.

They read only what the mover's view holds. Chances are in percent and worths in twenty-fifths of a
point. Changing anything here needs a new `ENCODING_VERSION`.
"""

import numpy as np

from .bits import (
    MAX_VALUE,
    POINT_WORTH,
    SPADES,
    best_card,
    card_points,
    count,
    has,
    lowest,
    rank_cards,
    table_value,
    total_value,
    worth,
)
from .dealing import left_of
from .decisions import decide, finish_greedily, nth_legal
from .features import Layout
from .groups import capturable_values, capture_values, holders, quick_capture
from .jit import inner, kernel
from .layout import BUILD, CAPTURE, NOBODY, STATE, Array, State
from .limits import opponents_tops
from .playing import place_cards
from .views import lacks, unseen_cards

PREVIEW = Layout(
    ("verb", 3, 1),
    ("completes", 1, 1),
    ("value", 1, 8),
    ("card", 3, 1),  # of the played card: points, spade, and how many more of its rank are held
    ("card_unseen", 1, 2),
    ("won_cards", 1, 3),
    ("won", 3, 1),  # points, spades, sweep
    ("build_cards", 1, 3),
    ("build", 8, 1),  # points, spades, multiple, raised, joined, holders held, stolen, their points
    ("build_risk", 2, 50),  # the chances that the next opponent can take it, and raise it
    ("table_cards", 1, 4),
    ("table_total", 1, 25),
    ("table", 2, 1),  # points, spades
    ("pile_top", 2, 1),  # points, spade; only where stealing is on
    ("hand", 4, 1),  # points, spades, values that could capture next, whether one could sweep
    ("own_best", 1, 25),
    ("own_total", 1, 40),
    ("threats", MAX_VALUE, 10),
    ("threat_best", 1, 15),
    ("threat_points", 1, 50),
    ("threat_chances", 2, 50),  # of any capture, and of a sweep
)
AT = PREVIEW.starts()


@inner
def saturate(value: float) -> int:
    return min(int(value + 0.5), 127)


@inner
def write_holding_chances(g: State, chances: Array) -> None:
    """Write the chance that the next player, always an opponent, holds each capture value."""
    seat = left_of(g, g.turn)
    unseen, size, holds = unseen_cards(g, g.turn), g.hand_sizes[seat], g.holds[seat]
    if size:
        unseen &= ~lacks(g, seat)
    elif g.stock_size:
        size = g.rules.hand_size
    total = count(unseen)
    for value in range(1, MAX_VALUE + 1):
        none = 0.0 if has(holds, value) else 1.0
        for i in range(count(unseen & holders(g, value))):
            none *= max(total - size - i, 0) / (total - i)
        chances[value] = 1 - none


@inner
def write_move(before: State, g: State, chances: Array, out: Array) -> None:
    """Write what the move does, given the states before and after its cards are placed."""
    move, seat = g.move, g.turn
    hand, card = g.hands[seat], 1 << move.card
    out[AT.verb + move.verb] = 1
    out[AT.value] = move.value if move.value else table_value(move.card)
    out[AT.card], out[AT.card + 1] = card_points(card), card & SPADES != 0
    out[AT.card + 2] = count(hand & rank_cards(move.card >> 2))
    out[AT.card_unseen] = count(unseen_cards(g, seat) & rank_cards(move.card >> 2))
    if move.verb == CAPTURE:
        won = g.piles[seat] & ~before.piles[seat]
        out[AT.won_cards] = count(won)
        out[AT.won], out[AT.won + 1] = card_points(won), count(won & SPADES)
        out[AT.won + 2] = move.sweep
    elif move.verb == BUILD:
        cards, at = g.builds[move.value], AT.build
        out[AT.build_cards] = count(cards)
        out[at], out[at + 1] = card_points(cards), count(cards & SPADES)
        out[at + 2], out[at + 3] = has(g.multiple, move.value), move.raised
        out[at + 4], out[at + 5] = move.joined, count(hand & holders(g, move.value))
        out[at + 6], out[at + 7] = move.stolen, card_points(move.cards & opponents_tops(before))
        safe = 1.0
        if not has(g.multiple, move.value):
            for higher in range(move.value + 1, MAX_VALUE + 1):
                if has(g.rules.build_values, higher):
                    safe *= 1 - chances[higher] * chances[higher - move.value]
        out[AT.build_risk] = saturate(100 * chances[move.value])
        out[AT.build_risk + 1] = saturate(100 * (1 - safe))
    out[AT.table_cards] = count(g.table)
    out[AT.table_total] = min(total_value(g.table), 127)
    out[AT.table], out[AT.table + 1] = card_points(g.table), count(g.table & SPADES)
    if g.rules.stealing and g.pile_top[seat] != NOBODY:
        top = 1 << g.pile_top[seat]
        out[AT.pile_top], out[AT.pile_top + 1] = card_points(top), top & SPADES != 0
    out[AT.hand], out[AT.hand + 1] = card_points(hand), count(hand & SPADES)


@inner
def write_prospects(g: State, chances: Array, gains: Array, out: Array) -> None:
    """Write what the mover's other cards, and the next player's, could take from the table left."""
    hand, unseen = g.hands[g.turn], unseen_cards(g, g.turn)
    capturable = capturable_values(g)
    own, theirs = capturable & capture_values(g, hand), capturable & capture_values(g, unseen)
    own_best = own_total = 0
    points, no_capture, no_sweep = 0.0, 1.0, 1.0
    values = own | theirs
    while values:
        value = lowest(values)
        values &= values - 1
        loose = quick_capture(g, value)
        taken = loose | g.builds[value]
        sweep = loose == g.table and not g.standing & ~(1 << value)
        gain = worth(taken) + sweep * g.rules.sweep_points * POINT_WORTH
        if has(own, value):
            mine = gain + worth(1 << best_card(hand & holders(g, value)))
            own_best, own_total = max(own_best, mine), own_total + mine
            out[AT.hand + 2] += 1
            out[AT.hand + 3] |= sweep
        if has(theirs, value):
            cards, chance = unseen & holders(g, value), chances[value]
            gains[value] = gain + worth(cards) / count(cards)
            out[AT.threats + value - 1] = saturate(chance * gains[value])
            points += chance * card_points(taken)
            no_capture *= 1 - chance
            no_sweep *= 1 - chance * sweep

    expected, nothing_better = 0.0, 1.0  # the best capture, as if values were held independently
    while theirs:
        best, values = lowest(theirs), theirs
        while values:
            if gains[lowest(values)] > gains[best]:
                best = lowest(values)
            values &= values - 1
        theirs ^= 1 << best
        expected += nothing_better * chances[best] * gains[best]
        nothing_better *= 1 - chances[best]
    out[AT.own_best], out[AT.own_total] = min(own_best, 127), min(own_total, 127)
    out[AT.threat_best], out[AT.threat_points] = saturate(expected), saturate(50 * points)
    out[AT.threat_chances] = saturate(100 * (1 - no_capture))
    out[AT.threat_chances + 1] = saturate(100 * (1 - no_sweep))


@kernel
def write_previews(games: Array, rows: Array, actions: Array, features: Array) -> None:
    """Write one row for each legal action of each game, in order.

    `rows` and `actions` are int64 (L,) and `features` is int8 zeros (L, PREVIEW.size), where L is
    the sum of `legal_count`.
    """
    copy = np.empty(1, STATE)
    chances, gains = np.zeros(MAX_VALUE + 1), np.zeros(MAX_VALUE + 1)
    row = 0
    for i in range(len(games)):
        write_holding_chances(games[i], chances)
        for n in range(games[i].legal_count):
            copy[0] = games[i]
            g, out = copy[0], features[row]
            rows[row], actions[row] = i, nth_legal(g, n)
            out[AT.completes] = decide(g, actions[row])
            finish_greedily(g)
            place_cards(g)
            write_move(games[i], g, chances, out)
            write_prospects(g, chances, gains, out)
            row += 1
