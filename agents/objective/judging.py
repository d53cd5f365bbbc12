"""What a deal is worth to a side: its margin, and the chance of winning that it leaves."""

import math

import numpy as np

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.compiler.memory import copy_record
from casino_env.core.rules.layout import (
    NOBODY,
    PLAYING,
    STOPPED,
    Array,
    Record,
    State,
    local_state,
)
from casino_env.core.rules.limits import side_of
from casino_env.core.rules.rng import random_below
from casino_env.core.rules.scoring import margin, score_deal
from casino_env.core.rules.worlds import shuffle_into_stock

from .equity import equity, total
from .layout import SAMPLES

MARGIN, CHANCE = range(2)  # the rows of an array of outlooks
# A `deal_worth` has the chance in its high bits, and below them the margin in sixths of a point.
SURE, CHANCE_STEP, POINT = 1 << 30, 1 << 20, 6
_ENDINGS = 32  # for each unfinished deal
_MOST_TILT = 4.0  # for each standard deviation of their margins


@inner
def win_chance(g: State, side: int, o: Record) -> float:
    """After a finished deal. A draw counts half, and a lone deal is a match of its own."""
    if g.lone_deal or not g.rules.target:
        own, best = g.points[side] if g.lone_deal else total(g, side), -1
        for other in range(g.rules.sides):
            if other != side:
                best = max(best, g.points[other] if g.lone_deal else total(g, other))
        return 1.0 if own > best else 0.5 if own == best else 0.0
    if g.result == PLAYING:
        return equity(g, side, o)
    return 0.5 if g.result == STOPPED else 1.0 if g.winner == side else 0.0


@inner
def deal_worth(g: State, side: int, o: Record) -> int:
    """Ranks finished deals: by the chance if that is wanted, and then by the margin.

    With two sides, the one's is the negative of the other's.
    """
    chance = round(SURE * (win_chance(g, side, o) - 0.5)) if o.wins else 0
    return CHANCE_STEP * chance + round(POINT * margin(g, side))


def outlook_of(worth: int) -> tuple[float, float]:
    """The margin and the chance that a `deal_worth` holds."""
    chance = round(worth / CHANCE_STEP)
    return (worth - CHANCE_STEP * chance) / POINT, 0.5 + chance / SURE


@inner
def _end_like(g: State, start: State, cards: int, sample: int, o: Record) -> None:
    """Share out the first `cards` of `start.stock` as a sample deal's last ones went, and score."""
    players = g.rules.players
    for seat in range(players):
        g.piles[seat], g.sweeps[seat] = start.piles[seat], start.sweeps[seat]
    place = random_below(g, cards)
    for back in range(cards - 1, -1, -1):
        if o.takers[sample, back] != NOBODY:
            seat = g.dealer + 1 + o.takers[sample, back]
            g.last = seat = seat - players if seat >= players else seat
            g.piles[seat] |= 1 << start.stock[place]
            if g.rules.last_hand_sweeps or start.stock_size:
                g.sweeps[seat] += o.sweeps[sample, back]
        place = place + 1 if place + 1 < cards else 0
    g.deal_over = 0
    score_deal(g)


@inner
def _tilted_mean(endings: Array, expected: float) -> float:
    """The mean chance of `endings`, weighted as evenly as gives them the `expected` margin."""
    squares = 0.0
    for i in range(_ENDINGS):
        squares += (endings[MARGIN, i] - expected) ** 2
    unit, tilt, chance = math.sqrt(squares / _ENDINGS) + 1e-9, 0.0, 0.0
    for _ in range(8):  # Newton's method
        weights = excess = squares = chance = 0.0
        for i in range(_ENDINGS):
            off = (endings[MARGIN, i] - expected) / unit
            weight = math.exp(tilt * off)
            weights, chance = weights + weight, chance + weight * endings[CHANCE, i]
            excess, squares = excess + weight * off, squares + weight * off * off
        chance, excess = chance / weights, excess / weights
        if abs(excess) < 0.002:
            break
        step = excess / (squares / weights - excess * excess + 1e-9)
        tilt = min(max(tilt - min(max(step, -1.0), 1.0), -_MOST_TILT), _MOST_TILT)
    return chance


@inner
def _forecast(start: State, side: int, expected: float, o: Record, endings: Array) -> float:
    """The chance in an unfinished deal, whose margin is `expected`. It spoils `start.stock`.

    The network says how the deal ends on average, and sample deals how widely around that.
    """
    g, free = local_state(), start.rules.deck_cards
    for seat in range(start.rules.players):
        free &= ~start.piles[seat]
    first = random_below(start, SAMPLES)
    cards = shuffle_into_stock(start, 0, free)
    copy_record(g, start)
    for i in range(_ENDINGS):
        _end_like(g, start, cards, (first + i) % SAMPLES, o)
        endings[MARGIN, i], endings[CHANCE, i] = margin(g, side), win_chance(g, side, o)
    return _tilted_mean(endings, expected)


@kernel
def judge(states: Array, to_come: Array, seat: int, objectives: Array, out: Array) -> None:
    """Write `seat`'s outlook in each of `states`, STATE (N,), to `out`, zeros (2, N).

    `to_come` (N,) is the margin that it has still to gain in those that are unfinished.
    """
    o, endings = objectives[0], np.empty((2, _ENDINGS))
    for i in range(len(states)):
        g = states[i]
        side = side_of(g, seat)
        out[MARGIN, i] = margin(g, side) if g.deal_over else margin(g, side) + to_come[i]
        if o.wins and g.deal_over:
            out[CHANCE, i] = win_chance(g, side, o)
        elif o.wins:
            out[CHANCE, i] = _forecast(g, side, out[MARGIN, i], o, endings)


@kernel
def write_equities(states: Array, objectives: Array, out: Array) -> None:
    """Write each side's chance from `score` plus `points`, as the match goes on, to `out`."""
    for i in range(len(states)):
        for side in range(out.shape[1]):
            out[i, side] = equity(states[i], side, objectives[0])
