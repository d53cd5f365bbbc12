"""The yardstick. Its play is fixed, so that margins against it can be compared across releases.

A card is worth its points + 0.2, and 0.12 more if a spade. Greedy makes the capture of greatest
worth, counting the played card, any build and a sweep's points, but not the deal's leftovers. With
no capture it trails its least valuable card. Ties go to the lowest played card, then its low value.

It never builds: it would do so only when it must, and whoever may not trail can always capture.
"""

import numpy as np

from casino_env.agent import BatchAgent
from casino_env.core.bits import POINT_WORTH, best_card, lowest, worst_card, worth
from casino_env.core.decisions import set_move
from casino_env.core.groups import capturable_values, capture_pool, takes_one_card
from casino_env.core.jit import kernel
from casino_env.core.layout import CAPTURE, MOVE, TRAIL, Array
from casino_env.core.limits import legal_captures
from casino_env.core.packing import best_groups
from casino_env.states import Records
from casino_env.view import Views


@kernel
def greedy_moves(views: Array, moves: Array) -> None:
    """Write a move for each of `views`, STATE (N,), to `moves`, MOVE (N,)."""
    for i in range(len(views)):
        g = views[i]
        hand, capturable, most = g.hands[g.turn], capturable_values(g), 0
        set_move(g, worst_card(hand), TRAIL, 0, 0)
        while hand:
            card = lowest(hand)
            hand &= hand - 1
            values = legal_captures(g, card, capturable)
            while values:
                value = lowest(values)
                values &= values - 1
                pool = capture_pool(g, value)
                loose = (
                    1 << best_card(pool) if takes_one_card(g, value) else best_groups(pool, value)
                )
                gain = worth(1 << card | loose | g.builds[value])
                if loose == g.table and not g.standing & ~(1 << value):
                    gain += POINT_WORTH * g.rules.sweep_points
                if gain > most:
                    most = gain
                    set_move(g, card, CAPTURE, value, loose)
        moves[i] = g.move


class GreedyAgent(BatchAgent):
    """Takes the most it can now, or trails its least valuable card."""

    def act(self, views: Views) -> Records:
        moves = np.empty(len(views), MOVE)
        greedy_moves(views._states, moves)
        return moves
