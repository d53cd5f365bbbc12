"""What limits a move, beyond the cards adding up. Masks and the checking of moves both ask here."""

from enum import IntEnum, auto

from ..compiler.jit import inlined, inner
from .bits import HIGH_ACE, HIGH_BIG_CASINO, HIGH_LITTLE_CASINO, count, has, lowest, table_value
from .groups import capture_values, card_values, holders
from .layout import ANY_CARD, NOBODY, PER_CARD, TEND, State


class Fault(IntEnum):
    """The rule that a move breaks. The later it stands here, the nearer the move is to legal."""

    NONE = 0
    MALFORMED = auto()
    DEAL_OVER = auto()
    NOT_IN_HAND = auto()
    NOT_ON_TABLE = auto()
    NO_SUCH_BUILD = auto()
    TAKES_NOTHING = auto()
    WRONG_VALUE = auto()
    ONE_FACE_CARD = auto()
    ONE_OR_THREE_FACE_CARDS = auto()
    ALL_FACE_CARDS = auto()
    NO_SUMS = auto()
    NO_GROUPS = auto()
    NO_BUILDING = auto()
    NO_TABLE_VALUE = auto()
    LONE_CARD = auto()
    RAISE_MULTIPLE = auto()
    RAISE_OWN = auto()
    JOIN_OPPONENT = auto()
    CANNOT_STEAL = auto()
    KEEP_CARD = auto()
    ONE_BUILD = auto()
    NO_TRAIL = auto()
    MUST_TEND = auto()
    MUST_CAPTURE = auto()


@inner
def side_of(g: State, seat: int) -> int:
    return seat & g.rules.side_mask


@inner
def partners_builds(g: State) -> int:
    """The values of the builds that the mover's partner owns."""
    return g.owned[g.turn ^ 2] if g.rules.sides < g.rules.players else 0


@inner
def sides_builds(g: State) -> int:
    return g.owned[g.turn] | partners_builds(g)


@inner
def stays_with_partner(g: State, value: int) -> bool:
    return g.rules.partner_builds != 0 and has(partners_builds(g), value)


@inner
def opponents_tops(g: State) -> int:
    """The top card of each opponent's pile."""
    cards = 0
    for seat in range(g.rules.players):
        if side_of(g, seat) != side_of(g, g.turn) and g.pile_top[seat] != NOBODY:
            cards |= 1 << g.pile_top[seat]
    return cards


@inner
def build_pool(g: State, value: int) -> int:
    """The loose cards, and the cards to steal, that a build to `value` may draw on."""
    cards = g.table
    if g.rules.stealing and has(sides_builds(g), value):
        cards |= opponents_tops(g)
    return cards & g.rules.valued_cards


@inner
def values_needed_twice(g: State, builds: int) -> int:
    """The low values that need two cards, because the same cards serve a high build too."""
    values = 0
    if builds >> HIGH_ACE:
        for low, high in ((1, HIGH_ACE), (2, HIGH_LITTLE_CASINO), (10, HIGH_BIG_CASINO)):
            if has(builds, low) and has(builds, high) and holders(g, low) & holders(g, high):
                values |= 1 << low
    return values


@inner
def keeps_cards(g: State, hand: int, builds: int) -> bool:
    """Whether a hand holds a separate card for each of the builds."""
    if builds & ~capture_values(g, hand):
        return False
    twice = values_needed_twice(g, builds)
    while twice:
        if count(hand & holders(g, lowest(twice))) < 2:
            return False
        twice &= twice - 1
    return True


@inner
def has_duty(g: State) -> bool:
    return g.owned[g.turn] != 0 and not (g.rules.free_last_hand and g.stock_size == 0)


@inner
def owner_fault(g: State, card: int, touched: int, owned_after: int) -> Fault:
    """The limits on owning builds, for a move that touches some and leaves the mover others."""
    if has_duty(g) and g.rules.build_duty == TEND and not touched & g.owned[g.turn]:
        return Fault.MUST_TEND
    if owned_after == 0:
        return Fault.NONE
    if g.rules.one_build and count(owned_after) > 1:
        return Fault.ONE_BUILD
    if not keeps_cards(g, g.hands[g.turn] ^ (1 << card), owned_after):
        return Fault.KEEP_CARD
    return Fault.NONE


@inner
def capture_fault(g: State, card: int, value: int) -> Fault:
    return owner_fault(g, card, 1 << value, g.owned[g.turn] & ~(1 << value))


@inner
def build_fault(g: State, card: int, value: int, raised: bool) -> Fault:
    base = 1 << (value - table_value(card)) if raised else 0
    if base & g.multiple:
        return Fault.RAISE_MULTIPLE
    if base & sides_builds(g) and not g.rules.raise_own:
        return Fault.RAISE_OWN
    if has(g.standing & ~sides_builds(g), value) and not g.rules.join_opponent:
        return Fault.JOIN_OPPONENT
    owned_after = g.owned[g.turn] & ~base
    if not stays_with_partner(g, value):
        owned_after |= 1 << value
    return owner_fault(g, card, base | (1 << value), owned_after)


@inlined
def loose_build_values(g: State, held: int) -> int:
    """The values for which `build_fault` passes a build that raises nothing, all at once.

    `held` has the capture values of the hand that is left. Where `may_share_cards`, some of the
    values may still fail for want of a separate card.
    """
    owned = g.owned[g.turn]
    partners = partners_builds(g) if g.rules.partner_builds else 0
    values = held | partners
    if not g.rules.join_opponent:
        values &= ~g.standing | sides_builds(g)
    if g.rules.build_duty == TEND and has_duty(g):
        values &= owned
    if g.rules.one_build and owned:
        values &= owned | partners if count(owned) == 1 else 0
    return values * ((owned & ~held) == 0)


@inner
def may_share_cards(g: State) -> bool:
    """Whether a card with two capture values could be wanted for two of the mover's builds."""
    return (g.rules.low_cards & g.rules.high_cards) != 0 and g.owned[g.turn] != 0


@inlined
def legal_captures(g: State, card: int, capturable: int) -> int:
    """The values as which a card may capture, given those that would take something."""
    legal = card_values(g, card) & capturable
    values = legal if g.owned[g.turn] else 0
    while values:
        if capture_fault(g, card, lowest(values)) != Fault.NONE:
            legal ^= values & -values
        values &= values - 1
    return legal


@inlined
def trail_fault(g: State, card: int, capturable: int) -> Fault:
    if g.owned[g.turn]:
        if has_duty(g):
            return Fault.MUST_TEND if g.rules.build_duty == TEND else Fault.NO_TRAIL
        if not keeps_cards(g, g.hands[g.turn] ^ (1 << card), g.owned[g.turn]):
            return Fault.KEEP_CARD
    if g.rules.must_capture == PER_CARD and legal_captures(g, card, capturable):
        return Fault.MUST_CAPTURE
    # An owner can always take their own build, so here every capture that fits is legal or implies
    # one that is.
    if g.rules.must_capture == ANY_CARD and capture_values(g, g.hands[g.turn]) & capturable:
        return Fault.MUST_CAPTURE
    return Fault.NONE
