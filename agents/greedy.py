"""The yardstick. Its play is fixed, so that margins against it can be compared across releases.

A card is worth its points + 0.2, and 0.12 more if a spade. Greedy makes the capture of greatest
worth, counting the played card, any build and a sweep's points, but not the deal's leftovers. With
no capture it trails its least valuable card. Ties go to the lowest played card, then its low value.

It never builds: it would do so only when it must, and whoever may not trail can always capture.
"""

from casino_env.agent import CompiledAgent
from casino_env.core.compiler.jit import Policy, inner
from casino_env.core.rules.bits import lowest, worst_card
from casino_env.core.rules.groups import (
    capturable_values,
    capture_gain,
    capture_pool,
    quick_capture,
    takes_one_card,
)
from casino_env.core.rules.layout import CAPTURE, STATE, TRAIL, State
from casino_env.core.rules.limits import legal_captures
from casino_env.core.rules.packing import best_groups
from casino_env.core.rules.spelling import set_move


@inner
def choose_greedily(g: State, exact: bool) -> None:
    """Set `g.move`. Without `exact`, a capture's groups are good ones and not always the best."""
    hand, capturable, most = g.hands[g.turn], capturable_values(g), 0
    set_move(g, worst_card(hand), TRAIL, 0, 0)
    while hand:
        card = lowest(hand)
        hand &= hand - 1
        values = legal_captures(g, card, capturable)
        while values:
            value = lowest(values)
            values &= values - 1
            if exact and not takes_one_card(g, value):
                loose = best_groups(capture_pool(g, value), value)
            else:
                loose = quick_capture(g, value)
            gain = capture_gain(g, card, value, loose)
            if gain > most:
                most = gain
                set_move(g, card, CAPTURE, value, loose)


def move_greedily(g: State) -> None:
    """Set `g.move`, in a view with an open move, to greedy's choice."""
    choose_greedily(g, True)


class GreedyAgent(CompiledAgent):
    """The spec `greedy`: takes the most that it can now, or trails its least valuable card.

    It has no options and uses no random numbers. Its play is the same in every release.
    """

    policy = Policy(move_greedily, STATE)
