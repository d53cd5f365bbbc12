"""Shuffles and deals. A game's key fixes every deck of every match, whatever is played."""

from ..compiler.jit import inner
from .bits import MAX_VALUE, count, lowest
from .layout import LEFT, NOBODY, PLAYING, SEATS, State
from .limits import side_of
from .rng import derive, scale_down


@inner
def left_of(g: State, seat: int) -> int:
    return seat + 1 if seat + 1 < g.rules.players else 0


@inner
def draw_cards(g: State, number: int) -> int:
    cards = 0
    for _ in range(number):
        g.stock_size -= 1
        cards |= 1 << g.stock[g.stock_size]
    return cards


@inner
def deal_hands(g: State) -> None:
    seat = g.turn = left_of(g, g.dealer)
    for _ in range(g.rules.players):
        g.hands[seat] = draw_cards(g, g.rules.hand_size)
        g.hand_sizes[seat] = g.rules.hand_size
        g.passed[seat] = 0
        seat = left_of(g, seat)


@inner
def start_deal(g: State) -> None:
    """Clear the table, shuffle the deck of this match and deal, and deal it out."""
    for seat in range(SEATS):
        g.hands[seat] = g.piles[seat] = g.owned[seat] = g.holds[seat] = g.holds_two[seat] = 0
        g.sweeps[seat] = g.points[seat] = 0
        g.pile_top[seat] = NOBODY
    for value in range(MAX_VALUE + 1):
        g.builds[value] = 0
    g.standing = g.multiple = g.moves = g.deal_over = 0
    g.last, g.winner, g.result = NOBODY, NOBODY, PLAYING

    key = derive(derive(g.deck_key, g.match), g.deal)
    cards = g.rules.deck_cards
    g.stock_size = count(cards)
    for size in range(g.stock_size):
        place = scale_down(derive(key, size), size + 1)
        g.stock[size] = g.stock[place]
        g.stock[place] = lowest(cards)
        cards &= cards - 1
    deal_hands(g)
    g.table = draw_cards(g, g.rules.table_size)
    g.face_down = g.rules.deck_cards ^ g.table


@inner
def random_dealer(g: State) -> int:
    return scale_down(derive(derive(g.deck_key, g.match), -1), g.rules.players)


@inner
def next_dealer(g: State) -> int:
    """Who deals after a finished deal."""
    seat = dealer = left_of(g, g.dealer)
    if g.rules.next_dealer != LEFT:
        for _ in range(g.rules.players):
            if g.points[side_of(g, seat)] < g.points[side_of(g, dealer)]:
                dealer = seat
            seat = left_of(g, seat)
    return dealer


@inner
def start_match(g: State, dealer: int) -> None:
    for side in range(SEATS):
        g.score[side] = 0
    g.deal, g.dealer = 0, dealer
    start_deal(g)


@inner
def start_next_deal(g: State) -> None:
    g.dealer = next_dealer(g)
    for side in range(SEATS):
        g.score[side] += g.points[side]
    g.deal += 1
    start_deal(g)
