"""Samples full states that fit a view, exactly uniformly and without rejection.

Each piece of evidence is about one rank of one hand. For every rank with evidence, all the ways of
sharing out its unseen cards (at most 256) are listed. `ways[k, room]` then counts the deals of the
k-th such rank, those after it and all other cards, into hands with that much room left.
"""

from ..compiler.jit import inner, kernel
from .bits import CARDS, RANKS, count, has, lowest, rank_cards
from .dealing import left_of
from .groups import holders, holders_of_any
from .hiding import lacks, unseen_cards
from .layout import SEATS, Array, Record, State, record
from .rng import random_below, random_fraction

_OTHERS = SEATS - 1
_SHARES = SEATS**4

SAMPLER = record(
    ("ways", "f8", (RANKS + 1, 14**3)),  # by `room_index`; three hands of 13 need the most
    ("shares", "i8", (RANKS, _SHARES, _OTHERS)),  # the cards of a rank that go to each other hand
    ("share_count", "i8", (RANKS,)),
    ("ranks", "i8"),  # how many ranks have evidence
    ("free", "i8"),  # the unseen cards of all other ranks
    ("seats", "i8", (_OTHERS,)),
    ("room", "i8", (_OTHERS,)),  # their hand sizes; 0 where there is no such player
)


@inner
def fits_evidence(g: State, seat: int, rank: int, cards: int) -> bool:
    """Whether a seat could hold exactly these cards of a rank."""
    values = g.holds[seat]
    while values:
        value = lowest(values)
        values &= values - 1
        wanted = holders(g, value) & rank_cards(rank)
        if wanted and count(cards & wanted) < 1 + has(g.holds_two[seat], value):
            return False
    return not cards & lacks(g, seat)


@inner
def list_shares(g: State, s: Record, rank: int) -> None:
    """Add a rank to the sampler, with every way to share out its unseen cards that fits."""
    cards = unseen_cards(g, g.viewer) & rank_cards(rank)
    others = g.rules.players - 1
    found = 0
    for code in range((others + 1) ** count(cards)):
        share = s.shares[s.ranks, found]
        share[0] = share[1] = share[2] = 0
        left = cards
        while left:
            code, place = divmod(code, others + 1)
            if place < others:
                share[place] |= left & -left
            left &= left - 1
        fits = True
        for other in range(others):
            fits = fits and fits_evidence(g, s.seats[other], rank, share[other])
        found += fits
    s.share_count[s.ranks] = found
    s.ranks += 1
    s.free &= ~cards


@inner
def room_index(s: Record, a: int, b: int, c: int) -> int:
    return (c * (s.room[1] + 1) + b) * (s.room[0] + 1) + a


@inner
def ways_after(s: Record, k: int, share: Array, a: int, b: int, c: int) -> float:
    a, b, c = a - count(share[0]), b - count(share[1]), c - count(share[2])
    return s.ways[k + 1, room_index(s, a, b, c)] if min(a, b, c) >= 0 else 0.0


@inner
def choose(n: int, k: int) -> float:
    ways = 1.0
    for i in range(k):
        ways *= max(n - i, 0) / (i + 1)
    return ways


@inner
def prepare_sampler(g: State, s: Record) -> None:
    """Fill a SAMPLER record for a view."""
    seat, known = g.viewer, 0
    for other in range(_OTHERS):
        seat = left_of(g, seat)
        present = other < g.rules.players - 1
        s.seats[other], s.room[other] = seat, g.hand_sizes[seat] if present else 0
        if s.room[other]:
            known |= holders_of_any(g, g.holds[seat]) | lacks(g, seat)
    s.free, s.ranks = unseen_cards(g, g.viewer), 0
    for rank in range(RANKS):
        if known & s.free & rank_cards(rank):
            list_shares(g, s, rank)

    free = count(s.free)
    for k in range(s.ranks, 0, -1):
        for c in range(s.room[2] + 1):
            for b in range(s.room[1] + 1):
                for a in range(s.room[0] + 1):
                    if k == s.ranks:
                        ways = choose(free, a) * choose(free - a, b) * choose(free - a - b, c)
                    else:
                        ways = 0.0
                        for i in range(s.share_count[k]):
                            ways += ways_after(s, k, s.shares[k, i], a, b, c)
                    s.ways[k, room_index(s, a, b, c)] = ways


@inner
def pick_share(g: State, s: Record, k: int, a: int, b: int, c: int) -> int:
    """Choose how to share out the k-th rank, in proportion to the deals that follow from it."""
    total = 0.0
    for i in range(s.share_count[k]):
        total += ways_after(s, k, s.shares[k, i], a, b, c)
    mark, chosen = random_fraction(g) * total, 0
    for i in range(s.share_count[k]):
        ways = ways_after(s, k, s.shares[k, i], a, b, c)
        if ways > 0 and mark >= 0:
            mark, chosen = mark - ways, i
    return chosen


@inner
def shuffle_into_stock(g: State, size: int, cards: int) -> int:
    """Shuffle cards in among the `size` in the stock, and return its new size."""
    while cards and size < CARDS:
        place = random_below(g, size + 1)
        g.stock[size] = g.stock[place]
        g.stock[place] = lowest(cards)
        cards &= cards - 1
        size += 1
    return size


@inner
def sample_world(g: State, s: Record) -> None:
    """Turn a copy of the view that `s` was prepared for into a full state, using `g.noise`."""
    a, b, c = s.room[0], s.room[1], s.room[2]
    spare = unseen_cards(g, g.viewer) & ~s.free
    for k in range(s.ranks):
        share = s.shares[k, pick_share(g, s, k, a, b, c)]
        a, b, c = a - count(share[0]), b - count(share[1]), c - count(share[2])
        for other in range(g.rules.players - 1):
            g.hands[s.seats[other]] |= share[other]
            spare &= ~share[other]
    size = shuffle_into_stock(g, 0, s.free)
    for other in range(g.rules.players - 1):
        seat = s.seats[other]
        for _ in range(s.room[other] - count(g.hands[seat])):
            size -= 1
            g.hands[seat] |= 1 << g.stock[size]
    shuffle_into_stock(g, size, spare)


@kernel
def sample_worlds(views: Array, samplers: Array, noise: int, worlds: Array) -> None:
    """Fill `worlds`, STATE (M,), with samples for `views[0]`. `samplers` is scratch, of one."""
    prepare_sampler(views[0], samplers[0])
    for i in range(len(worlds)):
        worlds[i] = views[0]
        worlds[i].noise = noise
        sample_world(worlds[i], samplers[0])
        noise = worlds[i].noise
