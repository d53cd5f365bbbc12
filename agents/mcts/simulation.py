"""Plays a sampled world to the end of the deal, quickly."""

from casino_env.core.compiler.jit import inner
from casino_env.core.rules.bits import best_card
from casino_env.core.rules.groups import capturable_values, capture_values, holders, quick_capture
from casino_env.core.rules.layout import CAPTURE, TRAIL, State
from casino_env.core.rules.limits import legal_captures
from casino_env.core.rules.playing import pass_turn, place_cards
from casino_env.core.rules.rng import random_member
from casino_env.core.rules.spelling import set_move


@inner
def choose_capture_first(g: State) -> None:
    """Set `g.move` to a random capture, or with none to a random trail, which is then legal."""
    hand, capturable = g.hands[g.turn], capturable_values(g)
    values = capturable & capture_values(g, hand)
    while values:
        value = random_member(g, values)
        values ^= 1 << value
        cards = hand & holders(g, value)
        while cards:
            card = best_card(cards)
            cards ^= 1 << card
            if not g.owned[g.turn] or legal_captures(g, card, 1 << value):
                set_move(g, card, CAPTURE, value, quick_capture(g, value))
                return
    set_move(g, random_member(g, hand), TRAIL, 0, 0)


@inner
def play_out(g: State) -> None:
    while not g.deal_over:
        choose_capture_first(g)
        place_cards(g)
        pass_turn(g)
