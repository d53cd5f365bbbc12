"""Luck: terms that follow a deal's margin, and whose expected values are zero, as in AIVAT.

Each time hands are dealt, a term gains V(what was dealt) less the mean V of other deals of the same
cards. The real deal is one more such deal, so the difference has a mean of zero for any fixed V,
however the bots play. The moves of `random`, whose odds are known, are treated in the same way.
"""

import numpy as np

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.rules.bits import count, lowest
from casino_env.core.rules.dealing import deal_hands, draw_cards, left_of
from casino_env.core.rules.layout import STATE, Array, State
from casino_env.core.rules.limits import side_of
from casino_env.core.rules.playing import pass_turn, place_cards
from casino_env.core.rules.rng import derive, random_below

from .playouts import CHANCE, add_value, play_hand_out

_REAL, _OTHER = 1, 2  # streams of noise


@inner
def deal_again(g: State, opening: bool) -> None:
    """Return the hands, and at the opening the table, to the stock; shuffle its top; and deal."""
    cards = g.table if opening else 0
    for seat in range(g.rules.players):
        cards |= g.hands[seat]
    dealt = count(cards)
    while cards:
        g.stock[g.stock_size] = lowest(cards)
        g.stock_size += 1
        cards &= cards - 1
    for top in range(g.stock_size - 1, g.stock_size - 1 - dealt, -1):
        other = random_below(g, top + 1)
        g.stock[top], g.stock[other] = g.stock[other], g.stock[top]
    deal_hands(g)
    if opening:
        g.table = draw_cards(g, g.rules.table_size)
        g.face_down = g.rules.deck_cards ^ g.table


@inner
def add_mean_value(
    work: Array, styles: Array, shares: Array, key: int, samples: int, sign: int, terms: Array
) -> None:
    """Add or subtract the value of `work[0]`, with `work[1]` for the play-outs."""
    for sample in range(samples):
        work[1] = work[0]
        play_hand_out(work[1], styles, derive(key, sample))
        add_value(work[1], shares, sign / samples, terms)


@kernel
def add_luck(
    starts: Array,
    logs: Array,
    lengths: Array,
    styles: Array,
    shares: Array,
    deals: int,
    playouts: int,
    terms: Array,
) -> None:
    """Replay `Deals`, and add their luck to `terms`, float64 (D, TERMS).

    `styles`, int64, and `shares`, float64, are by side. V is a mean over `deals` other deals, or
    over `playouts` play-outs of a real position. The noise comes from the deck, so that its part
    in the plays of one deck mostly cancels.
    """
    work = np.empty(2, STATE)
    g, other = work[0], work[1]
    for i in range(len(starts)):
        work[0] = starts[i]
        deck = derive(derive(derive(g.deck_key, g.match), g.deal), -1)
        real = derive(deck, _REAL)
        for move in range(lengths[i] + 1):
            if g.deal_over:
                break
            if move % (g.rules.players * g.rules.hand_size) == 0:
                add_mean_value(work, styles, shares, real, playouts, 1, terms[i])
                for sample in range(deals):
                    work[1] = work[0]
                    other.noise = derive(derive(derive(deck, _OTHER), move), sample)
                    deal_again(other, move == 0)
                    play_hand_out(other, styles, other.noise)
                    add_value(other, shares, -1 / deals, terms[i])
            if move == lengths[i]:  # a forfeit
                break
            by_chance = styles[side_of(g, g.turn)] == CHANCE
            if by_chance:
                add_mean_value(work, styles, shares, real, playouts, -1, terms[i])
            g.move = logs[i, move]
            place_cards(g)
            if by_chance:
                seat, g.turn = g.turn, left_of(g, g.turn)
                add_mean_value(work, styles, shares, real, playouts, 1, terms[i])
                g.turn = seat
            pass_turn(g)
