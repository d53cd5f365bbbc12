"""The slices of an afterstate about how the deal may end, once counting reveals the other hand.

They are estimates: two moves are looked at, and a rule of thumb plays the rest.
"""

from ..compiler.jit import inlined, inner
from ..compiler.memory import copy_record, local_record
from ..rules.bits import count, has, lowest, table_value, worst_card, worth
from ..rules.groups import (
    capturable_with,
    capture_gain,
    capture_values,
    quick_capture,
    quick_group,
    quick_groups,
)
from ..rules.hiding import unseen_cards
from ..rules.layout import ACTIONS, BUILD, CAPTURE, TRAIL, Array, State, local_state, record
from ..rules.limits import build_pool, legal_captures
from ..rules.playing import pass_turn, place_cards
from ..rules.scoring import margin
from ..rules.spelling import (
    decide,
    finish_greedily,
    legal_builds,
    loose_sums,
    nth_legal,
    open_move,
    set_move,
)
from .afterstate_slices import AT, OUTLOOKS, clipped

_MOST_CARDS = 10  # with more in the two hands, replies take too long, and none is looked at
_BEYOND = 1 << 20  # any margin
_local_replies = local_record(record(("margins", "i4", (ACTIONS,))))


@inlined
def choose_capture(g: State, card: int, capturable: int, theirs: int, most: int) -> int:
    """Set `g.move` to a capture with a card, if one gains more than `most`. Returns the most."""
    values = legal_captures(g, card, capturable)
    while values:
        value = lowest(values)
        values &= values - 1
        loose, can_wait = quick_capture(g, value), has(g.standing & ~theirs, value)
        gain = 1 if can_wait else capture_gain(g, card, value, loose)
        if gain > most:
            most = gain
            set_move(g, card, CAPTURE, value, loose)
    return most


@inlined
def choose_safe_build(g: State, card: int, sums: int, theirs: int, most: int) -> int:
    """The same for a build that the other cannot take. A stolen card counts twice."""
    values = legal_builds(g, card, sums)[0] & ~theirs
    while values:
        value = lowest(values)
        values &= values - 1
        pool = build_pool(g, value)
        used = quick_group(pool, value - table_value(card))
        used |= quick_groups(pool ^ used, value)
        gain = worth(used | (1 << card)) + worth(used & ~g.table)
        if gain > most:
            most = gain
            set_move(g, card, BUILD, value, used)
    return most


@inlined
def safest_trail(g: State, sums: int, theirs: int) -> int:
    """The card of least worth, among those that the other could not take if there are any."""
    cards, safe = g.hands[g.turn] + 0, 0
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        made = (sums if has(g.rules.valued_cards, card) else 1) << table_value(card)
        safe |= ((made & theirs & (g.rules.sum_values | (1 << table_value(card)))) == 0) << card
    return worst_card(safe or g.hands[g.turn])


@inlined
def choose_by_thumb(g: State) -> None:
    """Set `g.move` to the capture or safe build that gains the most now, or else to a trail."""
    hand, sums, theirs = g.hands[g.turn] + 0, loose_sums(g), capture_values(g, g.hands[1 - g.turn])
    cards, capturable, most = hand, capturable_with(g, sums), 0
    while cards:
        most = choose_capture(g, lowest(cards), capturable, theirs, most)
        cards &= cards - 1
    cards = hand if count(hand) > 1 else 0
    while cards:
        most = choose_safe_build(g, lowest(cards), sums, theirs, most)
        cards &= cards - 1
    if not most:
        set_move(g, safest_trail(g, sums, theirs), TRAIL, 0, 0)


@inner
def played_out(start: State, seat: int) -> int:
    """A seat's final margin, if both play by the rule of thumb."""
    g = local_state()
    copy_record(g, start)
    while not g.deal_over:
        choose_by_thumb(g)
        place_cards(g)
        pass_turn(g)
    return g.points[seat] - g.points[1 - seat]


@inner
def play_opening(start: State, place: int, g: State) -> None:
    """Make `g` the position after one of the legal first actions, finished greedily."""
    copy_record(g, start)
    decide(g, nth_legal(start, place))
    finish_greedily(g)
    place_cards(g)
    pass_turn(g)


@inner
def answered(start: State, least: int, enough: int) -> int:
    """The mover's margin after their best move, or `least`. It stops at one that gets `enough`."""
    g = local_state()
    open_move(start)
    for place in range(start.legal_count):
        play_opening(start, place, g)
        least = max(least, played_out(g, start.turn))
        if least >= enough:
            break
    return least


@inner
def after_replies(start: State, seat: int) -> tuple[int, int]:
    """A seat's margin after the reply that is worst for it: without its best answer, and with."""
    g, margins = local_state(), _local_replies().margins
    open_move(start)
    unanswered = worst = _BEYOND
    for place in range(start.legal_count):
        play_opening(start, place, g)
        margins[place] = played_out(g, seat)
        unanswered = min(unanswered, margins[place])
    # An answer can only add to a margin, so most replies need none if the worst come first.
    level = unanswered
    while level < worst:
        higher = _BEYOND
        for place in range(start.legal_count):
            if margins[place] == level < worst:
                play_opening(start, place, g)
                worst = min(worst, level if g.deal_over else answered(g, level, worst))
            elif margins[place] > level:
                higher = min(higher, margins[place])
        level = higher
    return unanswered, worst


@inner
def write_outlooks(before: State, g: State, out: Array) -> None:
    """`g` has two players and no stock, and its mover's cards are placed. It is used up."""
    seat, so_far = before.turn, int(margin(before, before.turn))
    g.hands[1 - seat] = unseen_cards(g, seat)
    pass_turn(g)
    plain = replied = both = played_out(g, seat)
    if 0 < g.hand_sizes[0] + g.hand_sizes[1] <= _MOST_CARDS:
        replied, both = after_replies(g, seat)
    out[AT.hand_known] = 1
    for depth, final in enumerate((plain, replied, both)):
        out[AT.outlook + depth] = clipped(final - so_far)


@inner
def compare_outlooks(rows: Array) -> None:
    """Among the rows of one decision."""
    for depth in range(OUTLOOKS):
        best = -_BEYOND
        for row in range(len(rows)):
            best = max(best, rows[row, AT.outlook + depth])
        for row in range(len(rows)):
            behind = best - rows[row, AT.outlook + depth]
            rows[row, AT.outlook_behind + depth] = clipped(behind)
            rows[row, AT.outlook_best + depth] = behind == 0
