"""Checks a whole move, in time that does not depend on how many other moves there are."""

from ..compiler.jit import inner, kernel
from .bits import CARDS, MAX_VALUE, count, has, table_value
from .groups import capturable_values, capture_pool, holders, is_valueless, may_take_faces
from .layout import ALL_FACES, BUILD, CAPTURE, ONE_FACE, TRAIL, Record, State
from .limits import Fault, build_fault, build_pool, capture_fault, opponents_tops, trail_fault
from .packing import splits_into_groups


@inner
def face_fault(g: State) -> Fault:
    """The fault of a face card without a value that takes the wrong cards."""
    if g.rules.face_capture == ONE_FACE:
        return Fault.ONE_FACE_CARD
    if g.rules.face_capture == ALL_FACES:
        return Fault.ALL_FACE_CARDS
    return Fault.ONE_OR_THREE_FACE_CARDS


@kernel
def move_fault(g: State, move: Record) -> Fault:
    """The first rule that a MOVE record breaks. Any bytes are safe to check."""
    card, value, cards = move.card, move.value, move.cards
    if g.deal_over:
        return Fault.DEAL_OVER
    if not 0 <= card < CARDS or not has(g.hands[g.turn], card):
        return Fault.NOT_IN_HAND
    if move.verb == TRAIL and not (value or cards or move.raised):
        return trail_fault(g, card, capturable_values(g))
    if not 1 <= value <= MAX_VALUE:
        return Fault.MALFORMED
    if cards & ~(g.table | opponents_tops(g)):
        return Fault.NOT_ON_TABLE

    if move.verb == CAPTURE and not move.raised:
        if cards & ~g.table:
            return Fault.CANNOT_STEAL
        if not has(holders(g, value), card):
            return Fault.WRONG_VALUE
        if not cards and not has(g.standing, value):
            return Fault.TAKES_NOTHING
        pool = capture_pool(g, value)
        foreign = cards & ~pool
        if is_valueless(g, value) and (
            foreign or not may_take_faces(g.rules.face_capture, count(cards), count(pool))
        ):
            return face_fault(g)
        if foreign:
            return Fault.NO_TABLE_VALUE if g.rules.sums else Fault.NO_SUMS
        if not splits_into_groups(cards, value):
            return Fault.NO_GROUPS
        return capture_fault(g, card, value)

    if move.verb != BUILD:
        return Fault.MALFORMED
    if not g.rules.build_values:
        return Fault.NO_BUILDING
    if (cards | (1 << card)) & ~g.rules.valued_cards:
        return Fault.NO_TABLE_VALUE
    if cards & ~build_pool(g, value):
        return Fault.CANNOT_STEAL
    if move.raised:
        if value <= table_value(card) or not has(g.standing, value - table_value(card)):
            return Fault.NO_SUCH_BUILD
    elif not cards and not has(g.standing, value):
        return Fault.LONE_CARD
    if not splits_into_groups(cards if move.raised else cards | (1 << card), value):
        return Fault.NO_GROUPS
    if not has(g.rules.build_values, value):
        return Fault.KEEP_CARD
    return build_fault(g, card, value, move.raised != 0)
