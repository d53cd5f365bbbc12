"""The fixed value function behind the luck correction: plays one hand out, and values what is left.

Nothing here has to be right for the correction to be unbiased, except that CHANCE plays as `random`
does. The closer the styles come to the real bots, the more variance goes.
"""

import math

from casino_env.core.compiler.jit import inner
from casino_env.core.rules.bits import (
    NUMBER_CARDS,
    POINT_CARDS,
    POINT_WORTH,
    SPADES,
    best_card,
    card_points,
    count,
    has,
    lowest,
    rank_cards,
    table_value,
    table_values,
    worth,
)
from casino_env.core.rules.dealing import left_of
from casino_env.core.rules.groups import (
    capturable_values,
    capture_gain,
    holders,
    holders_of_any,
    quick_capture,
    quick_group,
    quick_groups,
    reachable_sums,
)
from casino_env.core.rules.layout import BUILD, CAPTURE, TRAIL, Array, State
from casino_env.core.rules.limits import Fault, build_pool, legal_captures, side_of, trail_fault
from casino_env.core.rules.playing import end_deal, place_cards
from casino_env.core.rules.rng import derive, random_fraction
from casino_env.core.rules.scoring import lead, side_pile, sweep_points
from casino_env.core.rules.spelling import (
    finish_randomly,
    legal_builds,
    loose_sums,
    open_move,
    set_move,
)

from ..greedy import choose_greedily

CHANCE, GREEDY, SKILLED = range(3)  # styles of play

# The parts of a position's value. A regression finds what each is worth to a pairing.
WON, MAJORITIES, LIKELY_MAJORITIES, PLAIN_CARDS, FIRST_PICK, ON_TABLE, UNDEALT = range(7)
TERMS = 7

# What SKILLED weighs, in the units of `worth`. A coordinate search chose these, for the least
# variance in classic games among `greedy`, `mcts` and a small model.
_TRAIL_WORTH, _TRAIL_PAIR, _TRAIL_FACE = 0.1, 0.5, 3.0
_CAPTURE, _CAPTURE_SPENDS = 0.0, 0.3
_BUILD, _BUILD_WORTH, _BUILD_TAKER, _BUILD_PAIR, _BUILD_RISK = 0.0, 0.8, 0.3, 0.0, 6.0
_FOLLOW_UP, _RISK, _RISK_BY_WORTH, _NOISE = 2.0, 13.0, 2.2, 8.0
_CARDS_SPREAD, _SPADES_SPREAD = 2.5, 0.7


@inner
def table_score(g: State, card: int, table: int) -> float:
    """How a table suits the mover's other cards and not the unseen ones, plus noise."""
    sums = reachable_sums(table & g.rules.valued_cards) & g.rules.sum_values
    takers = holders_of_any(g, sums | table_values(table))
    hand = g.hands[g.turn]
    unseen = g.face_down & ~hand
    risk = count(takers & unseen) / (count(unseen) + 1) * (_RISK + _RISK_BY_WORTH * worth(table))
    return _FOLLOW_UP * count(takers & (hand ^ (1 << card))) - risk + _NOISE * random_fraction(g)


@inner
def trail_score(g: State, card: int) -> float:
    same_rank = g.hands[g.turn] & rank_cards(card >> 2)
    score = _TRAIL_PAIR * worth(same_rank) * (count(same_rank) > 1)
    score += _TRAIL_FACE * (not has(NUMBER_CARDS, card)) - _TRAIL_WORTH * worth(1 << card)
    return score + table_score(g, card, g.table | (1 << card))


@inner
def build_score(g: State, card: int, value: int, cards: int, raised: bool) -> float:
    rest, hand = value - table_value(card), g.hands[g.turn]
    built = (1 << card) | cards | g.builds[value] | (g.builds[rest] if raised else 0)
    takers = holders(g, value) & (hand ^ (1 << card))
    score = _BUILD + _BUILD_WORTH * worth(built) + _BUILD_PAIR * (rest == 0)
    score += _BUILD_TAKER * worth(1 << best_card(takers)) if takers else 0.0
    score -= _BUILD_RISK * count(holders(g, value) & g.face_down & ~hand)
    return score + table_score(g, card, g.table & ~cards)


@inner
def choose_skilfully(g: State) -> None:
    hand, capturable, reach, most = g.hands[g.turn], capturable_values(g), loose_sums(g), -math.inf
    while hand:
        card = lowest(hand)
        hand &= hand - 1
        if trail_fault(g, card, capturable) == Fault.NONE:
            score = trail_score(g, card)
            if score > most:
                most = score
                set_move(g, card, TRAIL, 0, 0)
        values = legal_captures(g, card, capturable)
        while values:
            value = lowest(values)
            values &= values - 1
            cards = quick_capture(g, value)
            score = capture_gain(g, card, value, cards) + table_score(g, card, g.table ^ cards)
            score += _CAPTURE - _CAPTURE_SPENDS * worth(1 << card)
            if score > most:
                most = score
                set_move(g, card, CAPTURE, value, cards)
        loose, raising = legal_builds(g, card, reach)
        values = loose | raising
        while values:
            value = lowest(values)
            values &= values - 1
            pool, raised = build_pool(g, value), has(raising, value)
            cards = 0 if raised else quick_group(pool, value - table_value(card))
            cards |= quick_groups(pool & ~cards, value)
            score = build_score(g, card, value, cards, raised)
            if score > most:
                most = score
                set_move(g, card, BUILD, value, cards)
                g.move.raised = raised


@inner
def play_hand_out(g: State, styles: Array, key: int) -> None:
    """Play until all hands are empty. A move's noise depends on `key` and the cards left alone."""
    while g.hand_sizes[g.turn]:
        g.noise = derive(key, count(g.face_down))
        style = styles[side_of(g, g.turn)]
        if style == CHANCE:
            open_move(g)
            finish_randomly(g)
        elif style == GREEDY:
            choose_greedily(g, False)
        else:
            choose_skilfully(g)
        place_cards(g)
        g.turn = left_of(g, g.turn)
    if not g.stock_size:
        end_deal(g)


@inner
def likely_majority(g: State, side: int, cards: int, spread: float) -> float:
    """From -0.5 to 0.5, as a side's lead in some cards compares with how many are still to win."""
    ahead = lead(g, side, cards)
    left = count((g.face_down | g.table) & cards)
    return 0.5 * ahead / math.sqrt(ahead * ahead + spread * left + 1)


@inner
def add_value(g: State, shares: Array, weight: float, terms: Array) -> None:
    """Add `weight` times the value between hands to `terms`. Each side counts by its share."""
    for side in range(g.rules.sides):
        share, pile = weight * shares[side], side_pile(g, side)
        won = card_points(pile) + sweep_points(g, side)
        terms[WON] += share * won
        terms[PLAIN_CARDS] += share * worth(pile & ~POINT_CARDS) / POINT_WORTH
        if g.deal_over:
            terms[MAJORITIES] += share * (g.points[side] - won)
        else:
            cards = likely_majority(g, side, g.rules.deck_cards, _CARDS_SPREAD)
            spades = likely_majority(g, side, SPADES, _SPADES_SPREAD)
            likely = g.rules.cards_points * cards + g.rules.spades_points * spades
            terms[LIKELY_MAJORITIES] += share * likely
    if not g.deal_over:
        terms[FIRST_PICK] += weight * shares[side_of(g, g.turn)] * worth(g.table) / POINT_WORTH
        terms[ON_TABLE] += weight * card_points(g.table)
        terms[UNDEALT] += weight * card_points(g.face_down)
