"""Asks whether any world fits a view. One read from text may have none, and cannot be sampled."""

from ..compiler.jit import kernel
from .bits import RANKS, rank_cards
from .hiding import lacks, unseen_cards
from .layout import Array
from .worlds import fits_evidence, prepare_sampler, ways_after


@kernel
def has_world(views: Array, samplers: Array) -> bool:
    """Whether the evidence of `views[0]` can all be true. `samplers` is scratch, SAMPLER (1,)."""
    g, s = views[0], samplers[0]
    for seat in range(g.rules.players):
        cards = g.hands[seat]
        if seat != g.viewer and g.hand_sizes[seat]:
            cards = unseen_cards(g, g.viewer) & ~lacks(g, seat)
        for rank in range(RANKS):
            if not fits_evidence(g, seat, rank, cards & rank_cards(rank)):
                return False
    prepare_sampler(g, s)
    if s.ranks == 0:
        return True
    ways = 0.0
    for i in range(s.share_count[0]):
        ways += ways_after(s, 0, s.shares[0, i], s.room[0], s.room[1], s.room[2])
    return ways > 0
