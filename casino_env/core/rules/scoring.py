"""Scores a deal, and says where the match stands."""

import numpy as np

from ..cards import NUMBERS
from ..compiler.jit import inlined, inner, lean_kernel
from .bits import ACES, BIG_CASINO, LITTLE_CASINO, SPADES, card_points, count
from .layout import DRAWN, MAX_DEALS, NOBODY, PLAYING, SEATS, STOPPED, WON, Array, State
from .limits import side_of

# Where points come from, in the order of `score_sheet`'s columns.
CATEGORIES = ("cards", "spades", "aces", "little_casino", "big_casino", "sweeps", "last_capture")
FOR_CARDS, FOR_SPADES, FOR_ACES, FOR_LITTLE, FOR_BIG, FOR_SWEEPS, FOR_LAST = range(len(CATEGORIES))

# The steps in which `count_out` counts a deal, and the cards whose points are in after each.
STEPS = ("cards", "spades", "TD", "2S", "AS", "AC", "AH", "AD", "sweeps", "last_capture")
SPADES_STEP, SWEEPS_STEP, LAST_STEP = map(STEPS.index, ("spades", "sweeps", "last_capture"))
COUNTED_CARDS = np.cumsum([1 << NUMBERS[s] if s in NUMBERS else 0 for s in STEPS], dtype=np.int64)


@inner
def side_pile(g: State, side: int) -> int:
    return g.piles[side] | (g.piles[side + 2] if g.rules.sides < g.rules.players else 0)


@inner
def side_sweeps(g: State, side: int) -> int:
    return g.sweeps[side] + (g.sweeps[side + 2] if g.rules.sides < g.rules.players else 0)


@inner
def fewest_sweeps(g: State) -> int:
    fewest = side_sweeps(g, 0)
    for side in range(1, g.rules.sides):
        fewest = min(fewest, side_sweeps(g, side))
    return fewest


@inlined
def sweep_points(g: State, side: int) -> int:
    cancelled = fewest_sweeps(g) if g.rules.sweeps_cancel else 0
    return (side_sweeps(g, side) - cancelled) * g.rules.sweep_points


@inner
def lead(g: State, side: int, cards: int) -> int:
    """How many more of `cards` a side has than the best of the others."""
    most = 0
    for other in range(g.rules.sides):
        if other != side:
            most = max(most, count(side_pile(g, other) & cards))
    return count(side_pile(g, side) & cards) - most


@inner
def most_cards_points(g: State, side: int) -> int:
    ahead = lead(g, side, g.rules.deck_cards)
    return g.rules.cards_points if ahead > 0 else g.rules.cards_tie_points if ahead == 0 else 0


@inner
def spades_points(g: State, side: int) -> int:
    if g.rules.spades_needed:
        earned = count(side_pile(g, side) & SPADES) >= g.rules.spades_needed
    else:
        earned = lead(g, side, SPADES) > 0
    return g.rules.spades_points if earned else 0


@inner
def last_capture_points(g: State, side: int) -> int:
    return g.rules.last_capture_points if g.last != NOBODY and side_of(g, g.last) == side else 0


@lean_kernel
def most_points(g: State, sweeps: int) -> int:
    """What a side scores in a deal if it wins everything and makes so many sweeps."""
    rules = g.rules
    points = card_points(rules.deck_cards) + max(rules.cards_points, rules.cards_tie_points)
    return points + rules.spades_points + rules.last_capture_points + sweeps * rules.sweep_points


@inner
def points_in_hand(g: State, side: int) -> int:
    """The points that a side has won so far; all of them once the deal is over."""
    if g.deal_over:
        return g.points[side]
    return card_points(side_pile(g, side)) + sweep_points(g, side)


@inlined
def total_points(g: State) -> int:
    total = 0
    for side in range(SEATS):
        if side < g.rules.sides:
            total += points_in_hand(g, side)
    return total


@inlined
def margin_within(g: State, side: int, total: int) -> float:
    """A side's `margin`, given all sides' points together."""
    own = points_in_hand(g, side)
    return own - (total - own) / (g.rules.sides - 1)


@inner
def margin(g: State, side: int) -> float:
    """A side's points so far, less the mean of the other sides'."""
    return margin_within(g, side, total_points(g))


@inner
def score_sheet(g: State, side: int, out: Array) -> None:
    """Add a side's points in a finished deal to `out`, shape (len(CATEGORIES),)."""
    pile = side_pile(g, side)
    out[FOR_CARDS] += most_cards_points(g, side)
    out[FOR_SPADES] += spades_points(g, side)
    out[FOR_ACES] += card_points(pile & ACES)
    out[FOR_LITTLE] += card_points(pile & LITTLE_CASINO)
    out[FOR_BIG] += card_points(pile & BIG_CASINO)
    out[FOR_SWEEPS] += sweep_points(g, side)
    out[FOR_LAST] += last_capture_points(g, side)


@inner
def points_counted(g: State, side: int, step: int) -> int:
    """A side's points in a finished deal, up to and including one of `STEPS`."""
    if step == LAST_STEP:
        return g.points[side]
    points = most_cards_points(g, side) + card_points(side_pile(g, side) & COUNTED_CARDS[step])
    points += spades_points(g, side) if step >= SPADES_STEP else 0
    return points + (sweep_points(g, side) if step >= SWEEPS_STEP else 0)


@inlined
def winner_after(g: State, step: int) -> int:
    """The side that by then has reached the target with the strictly highest total, or NOBODY."""
    top, leader = -1, NOBODY
    for side in range(g.rules.sides):
        total = g.score[side] + points_counted(g, side, step)
        if total >= top:
            top, leader = total, side if total > top else NOBODY
    return leader if top >= g.rules.target else NOBODY


@inner
def deciding_step(g: State) -> int:
    """Where the count of a finished deal stops: with `count_out`, as soon as a side has won."""
    if g.rules.count_out and g.rules.target:
        for step in range(LAST_STEP):
            if winner_after(g, step) != NOBODY:
                return step
    return LAST_STEP


@inner
def match_winner(g: State) -> int:
    """The side that has won the match, or NOBODY, given the score and a deal with its `points`."""
    return winner_after(g, deciding_step(g))


@inner
def score_deal(g: State) -> None:
    """Write `points`, and the `winner` and the `result` of the match."""
    for side in range(g.rules.sides):
        g.points[side] = (
            points_in_hand(g, side)
            + most_cards_points(g, side)
            + spades_points(g, side)
            + last_capture_points(g, side)
        )
    g.deal_over, g.winner = 1, match_winner(g)
    if g.winner != NOBODY:
        g.result = WON
    elif g.rules.target == 0:
        g.result = DRAWN
    else:
        g.result = STOPPED if g.deal + 1 >= MAX_DEALS else PLAYING
