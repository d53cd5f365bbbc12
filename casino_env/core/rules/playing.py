"""Plays the legal move in `g.move`."""

from ..compiler.jit import inlined, inner
from .bits import has, highest, table_value, total_value
from .dealing import deal_hands, left_of
from .groups import capturable_values, card_values, holders_of_any
from .layout import BUILD, CAPTURE, NOBODY, PLAYED_ON_TOP, SEATS, TRAIL, Array, State
from .limits import stays_with_partner, values_needed_twice
from .scoring import score_deal


@inner
def add_to_pile(g: State, seat: int, cards: int) -> None:
    """Put cards on a pile, the lowest on top."""
    g.piles[seat] |= cards
    while cards:
        card = highest(cards)
        cards ^= 1 << card
        g.under[card] = g.pile_top[seat]
        g.pile_top[seat] = card


@inner
def lift_build(g: State, value: int) -> int:
    """Take the build of a value off the table, if one stands, and return its cards."""
    cards, g.builds[value] = g.builds[value], 0
    others = ~(1 << value)
    g.standing &= others
    g.multiple &= others
    for seat in range(SEATS):
        g.owned[seat] &= others
    return cards


@inlined
def capture(g: State) -> None:
    move, seat = g.move, g.turn
    taken = move.cards | lift_build(g, move.value)
    if g.rules.pile_top == PLAYED_ON_TOP:
        add_to_pile(g, seat, taken)
        taken = 0
    add_to_pile(g, seat, taken | (1 << move.card))
    g.last = seat
    cleared = (g.table | g.standing) == 0
    move.sweep = cleared & ((g.rules.last_hand_sweeps | g.stock_size) != 0)
    g.sweeps[seat] += move.sweep


@inner
def build(g: State) -> None:
    move, value = g.move, g.move.value
    for seat in range(g.rules.players):
        if g.piles[seat] & move.cards:
            g.piles[seat] &= ~move.cards
            g.pile_top[seat] = g.under[g.pile_top[seat]]
            move.stolen += 1
    owner = g.turn ^ 2 if stays_with_partner(g, value) else g.turn
    cards = (1 << move.card) | move.cards | lift_build(g, value)
    if move.raised:
        cards |= lift_build(g, value - table_value(move.card))
    g.builds[value] = cards
    g.standing |= 1 << value
    g.multiple |= (total_value(cards) != value) << value
    g.owned[owner] |= 1 << value


@inner
def place_cards(g: State) -> None:
    """Move the cards, and no more: this is safe on a view."""
    move, seat = g.move, g.turn
    move.seat, move.joined = seat, has(g.standing, move.value)
    move.stolen = move.sweep = 0
    g.hands[seat] ^= 1 << move.card
    g.face_down ^= 1 << move.card
    g.hand_sizes[seat] -= 1
    g.table &= ~move.cards
    if move.verb == CAPTURE:
        capture(g)
    elif move.verb == BUILD:
        build(g)
    else:
        g.table |= 1 << move.card


@inner
def end_deal(g: State) -> None:
    if g.last != NOBODY:
        add_to_pile(g, g.last, g.table)
        g.table = 0
    score_deal(g)


@inlined
def pass_turn(g: State) -> None:
    g.turn = left_of(g, g.turn)
    if g.hand_sizes[g.turn] == 0:
        if g.stock_size:
            deal_hands(g)
        else:
            end_deal(g)


@inner
def note_builds(g: State, seat: int) -> None:
    """An owner holds the value of each build, and is known to until such a card is played."""
    g.holds[seat] |= g.owned[seat]
    g.holds_two[seat] |= values_needed_twice(g, g.owned[seat])


@inner
def play_and_record(g: State, log: Array) -> None:
    """Play the move, keep the evidence that it gives, and add it to `log`, a MOVE array."""
    seat = g.turn
    if g.move.verb == TRAIL:
        g.passed[seat] |= holders_of_any(g, capturable_values(g))
    played = card_values(g, g.move.card)
    g.holds[seat] &= ~played | g.holds_two[seat]
    g.holds_two[seat] &= ~played
    place_cards(g)
    note_builds(g, seat)
    log[g.moves] = g.move
    g.moves += 1
    pass_turn(g)
