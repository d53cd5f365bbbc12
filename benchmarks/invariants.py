"""What must be true of every game, in compiled code. benchmarks/soak.py checks it after each move.

Where it can, a check works a fact out afresh from the cards, and does not ask the engine.
"""

from enum import IntEnum

from casino_env.core.cards import NUMBERS
from casino_env.core.compiler.jit import inner
from casino_env.core.rules.bits import CARDS, MAX_VALUE, SPADES, count, has, lowest
from casino_env.core.rules.groups import holders
from casino_env.core.rules.layout import (
    ACTION_WORDS,
    ANY_CARD,
    NOBODY,
    SEATS,
    WON,
    Array,
    Record,
    State,
)

# The steps of counting out, and the cards of those from FIRST_CARD on.
MOST_CARDS, MOST_SPADES, FIRST_CARD, SWEEPS, LAST_CAPTURE = 0, 1, 2, 8, 9
POINT_CARDS = tuple(NUMBERS[name] for name in ("TD", "2S", "AS", "AC", "AH", "AD"))


class Broken(IntEnum):
    NOTHING = 0
    CARDS = 1  # every card is in exactly one place
    PILES = 2  # a pile's order lists exactly its cards
    BUILDS = 3  # a build adds up, and has one owner, who can take it
    EVIDENCE = 4  # what is said to be known of a hand is true
    ACTIONS = 5  # there is a legal action, and actions lead to a move
    MASK_ALLOWS = 6  # the checker of whole moves passes every move that is spelled
    MASK_LACKS = 7  # a move that the checker passes can be started
    POINTS = 8  # a finished deal's points follow from its piles and its log
    REWARDS = 9  # a deal's rewards add up to its margins
    WINNER = 10  # the match is won by the side that the score and the count of the deal say


@inner
def cards_are_conserved(g: State) -> bool:
    hidden, number = 0, g.stock_size + count(g.table)
    for place in range(g.stock_size):
        hidden |= 1 << g.stock[place]
    shown = g.table
    for seat in range(SEATS):
        if count(g.hands[seat]) != g.hand_sizes[seat]:
            return False
        hidden, shown = hidden | g.hands[seat], shown | g.piles[seat]
        number += count(g.hands[seat]) + count(g.piles[seat])
    for value in range(MAX_VALUE + 1):
        shown, number = shown | g.builds[value], number + count(g.builds[value])
    deck = g.rules.deck_cards
    whole = hidden | shown == deck and number == count(deck) == g.rules.deck
    return whole and hidden == g.face_down


@inner
def piles_are_ordered(g: State) -> bool:
    for seat in range(g.rules.players):
        left, card = g.piles[seat], g.pile_top[seat]
        while 0 <= card < CARDS and has(left, card):
            left, card = left ^ 1 << card, g.under[card]
        if left or card != NOBODY:
            return False
    return True


@inner
def builds_are_consistent(g: State) -> bool:
    standing = multiple = owned = 0
    for value in range(1, MAX_VALUE + 1):
        cards, total = g.builds[value], 0
        if not cards:
            continue
        if count(cards) < 2 or cards & ~g.rules.valued_cards:
            return False
        while cards:
            total += lowest(cards) // 4 + 1
            cards &= cards - 1
        if total % value:
            return False
        standing, multiple = standing | 1 << value, multiple | (total > value) << value
    for seat in range(SEATS):
        values, takers = g.owned[seat], 0
        if values & owned or (g.rules.one_build and count(values) > 1):
            return False
        owned |= values
        while values:
            cards = g.hands[seat] & holders(g, lowest(values))
            if not cards:
                return False
            takers, values = takers | cards, values & (values - 1)
        if count(takers) < count(g.owned[seat]):
            return False
    return (
        standing == g.standing == owned & g.rules.build_values == owned and multiple == g.multiple
    )


@inner
def evidence_is_true(g: State) -> bool:
    for seat in range(g.rules.players):
        hand, values = g.hands[seat], g.holds[seat] | g.holds_two[seat]
        if g.owned[seat] & ~values or (g.rules.must_capture == ANY_CARD and g.passed[seat] & hand):
            return False
        while values:
            value = lowest(values)
            values &= values - 1
            if count(hand & holders(g, value)) < 1 + has(g.holds_two[seat], value):
                return False
    return True


@inner
def has_action(g: State) -> bool:
    actions = 0
    for word in range(ACTION_WORDS):
        actions += count(g.legal[word])
    return actions == g.legal_count > 0


@inner
def broken_in_position(g: State) -> Broken:
    if not cards_are_conserved(g):
        return Broken.CARDS
    if not piles_are_ordered(g):
        return Broken.PILES
    if not builds_are_consistent(g):
        return Broken.BUILDS
    return Broken.NOTHING if evidence_is_true(g) else Broken.EVIDENCE


@inner
def won_by(g: State, side: int) -> int:
    cards = 0
    for seat in range(side, g.rules.players, g.rules.sides):
        cards |= g.piles[seat]
    return cards


@inner
def sweeps_by(g: State, log: Array, side: int) -> int:
    sweeps = 0
    for number in range(g.moves):
        sweeps += log[number].sweep and log[number].seat % g.rules.sides == side
    return sweeps


@inner
def points_at(g: State, log: Array, side: int, step: int) -> int:
    """What a side scores at one step of counting out."""
    rules, cards = g.rules, won_by(g, side)
    most_cards = most_spades = 0
    sweeps = fewest = sweeps_by(g, log, side) if step == SWEEPS else 0
    for other in range(rules.sides):
        if other != side:
            most_cards = max(most_cards, count(won_by(g, other)))
            most_spades = max(most_spades, count(won_by(g, other) & SPADES))
            fewest = min(fewest, sweeps_by(g, log, other)) if fewest else 0
    if step == MOST_CARDS:
        tied = count(cards) == most_cards
        return rules.cards_tie_points if tied else rules.cards_points * (count(cards) > most_cards)
    if step == MOST_SPADES:
        needed = rules.spades_needed if rules.spades_needed else most_spades + 1
        return rules.spades_points * (count(cards & SPADES) >= needed)
    if step == SWEEPS:
        return rules.sweep_points * (sweeps - fewest * rules.sweeps_cancel)
    if step == LAST_CAPTURE:
        return rules.last_capture_points * (g.last != NOBODY and g.last % rules.sides == side)
    return has(cards, POINT_CARDS[step - FIRST_CARD]) * (2 if step == FIRST_CARD else 1)


@inner
def points_due(g: State, log: Array, side: int, last_step: int) -> int:
    points = 0
    for step in range(last_step + 1):
        points += points_at(g, log, side, step)
    return points


@inner
def winner_due(g: State, log: Array) -> int:
    rules = g.rules
    for step in range(0 if rules.count_out and rules.target else LAST_CAPTURE, LAST_CAPTURE + 1):
        for side in range(rules.sides):
            total = g.score[side] + points_due(g, log, side, step)
            won = total >= rules.target
            for other in range(rules.sides):
                if won and other != side:
                    won = total > g.score[other] + points_due(g, log, other, step)
            if won:
                return side
    return NOBODY


@inner
def broken_at_end(g: State, log: Array, e: Record) -> Broken:
    """For a finished deal that was one episode, and whose rewards are not collected."""
    rules, total = g.rules, 0
    if g.face_down or g.standing or (g.table and g.last != NOBODY):
        return Broken.CARDS
    for side in range(rules.sides):
        if not points_due(g, log, side, LAST_CAPTURE) == g.points[side] == e.sheet[side].sum():
            return Broken.POINTS
        total += g.points[side]
    for seat in range(rules.players):
        own = g.points[seat % rules.sides]
        if abs(e.rewards[seat] - own + (total - own) / (rules.sides - 1)) > 1e-6:
            return Broken.REWARDS
    if g.winner != winner_due(g, log) or (g.result == WON) != (g.winner != NOBODY):
        return Broken.WINNER
    return Broken.NOTHING
