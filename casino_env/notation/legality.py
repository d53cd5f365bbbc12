"""Turns a `Move` into the engine's record, or says in a player's words which rule it breaks."""

from typing import Any

import numpy as np

from ..core.cards import NUMBERS, card_names, card_set, members
from ..core.rules.bits import RANKS, VALUE_CARDS
from ..core.rules.layout import BUILD, CAPTURE, MOVE, TRAIL
from ..core.rules.limits import Fault
from ..core.rules.one_game import check
from ..core.states import Records
from ..errors import IllegalMove
from ..move import Move

REASONS = {
    Fault.MALFORMED: "it is not a trail, a capture or a build",
    Fault.DEAL_OVER: "the deal is over",
    Fault.NOT_IN_HAND: "{card} is not in the hand of seat {turn}, whose turn it is",
    Fault.NOT_ON_TABLE: "it uses cards that are not loose on the table ({absent})",
    Fault.NO_SUCH_BUILD: "there is no such build on the table",
    Fault.TAKES_NOTHING: "a capture must take something",
    Fault.WRONG_VALUE: "{card} takes only a build of its own value; a build is never part of a sum",
    Fault.ONE_FACE_CARD: "a face card without a value takes exactly one loose card of its rank",
    Fault.ONE_OR_THREE_FACE_CARDS: (
        "a face card without a value takes one or three loose cards of its rank (face_capture)"
    ),
    Fault.ALL_FACE_CARDS: (
        "a face card without a value takes every loose card of its rank and no other (face_capture)"
    ),
    Fault.NO_SUMS: "sums is off, so a card takes only cards of its own rank",
    Fault.NO_GROUPS: "the cards do not split into groups that each add up to {value}",
    Fault.NO_BUILDING: "building is off in these rules",
    Fault.NO_TABLE_VALUE: "a face card has no value, so it cannot be part of a sum or a build",
    Fault.LONE_CARD: "a build needs at least two cards",
    Fault.RAISE_MULTIPLE: "a multiple build cannot be raised",
    Fault.RAISE_OWN: "raise_own is off, so a side cannot raise its own build",
    Fault.JOIN_OPPONENT: "join_opponent is off, so nobody can join another side's build of {value}",
    Fault.CANNOT_STEAL: (
        "a card can be stolen from a pile only with stealing on, and only to join a standing "
        "build of your own side"
    ),
    Fault.KEEP_CARD: "you must keep a separate card in hand to take each build that you own",
    Fault.ONE_BUILD: "one_build lets you own only one build at a time",
    Fault.NO_TRAIL: "you own a build, so you may not trail (build_duty)",
    Fault.MUST_TEND: "you own a build, so you must take, join or raise it (build_duty)",
    Fault.MUST_CAPTURE: "you can capture, so you may not trail (must_capture)",
}


def legal_record(games: Records, move: Move) -> Records:
    """The MOVE array, shape (1,), of a move in `games[0]`. Raises `IllegalMove`."""
    g = games[0]
    card, cards = NUMBERS[move.card], card_set(NUMBERS[name] for name in move.cards)
    if outside := card_names((cards | 1 << card) & ~int(g["rules"]["deck_cards"])):
        deck = f"the deck of {g['rules']['deck']} cards that these rules use"
        raise IllegalMove(f"'{move}' is illegal: there is no {' or '.join(outside)} in {deck}.")
    standing = members(g["standing"])
    values: list[int] = [move.value or 0]
    if move.verb == "capture":
        values = list(move.builds[:1]) or capture_values(g, card)
    failures = []
    for value in values:
        raised = move.verb == "build" and value - card // 4 - 1 in move.builds
        verb = {"trail": TRAIL, "capture": CAPTURE, "build": BUILD}[move.verb]
        record = np.array([(cards, card, verb, value, raised, value in standing, 0, 0, 0)], MOVE)
        fault = Fault(check(games, record))
        reason = REASONS.get(fault)
        if fault not in (Fault.DEAL_OVER, Fault.NOT_IN_HAND):
            reason = _builds_reason(move, value, raised, standing, fault) or reason
        if reason is None:
            return record
        failures.append((fault, reason))
    # Of a card's two values, the one that came nearest to a legal move explains best.
    fault, reason = max(failures, key=lambda failure: failure[0] or len(Fault))
    reason = reason.format(
        card=move.card,
        turn=g["turn"],
        value=" or ".join(map(str, values)),
        absent=" ".join(card_names(cards & ~int(g["table"]))),
    )
    raise IllegalMove(f"'{move}' is illegal: {reason}.")


def capture_values(g: Any, card: int) -> list[int]:
    low, high = int(g["rules"]["low_cards"]), int(g["rules"]["high_cards"])
    return [
        value
        for value, cards in enumerate(VALUE_CARDS.tolist())
        if ((cards & (low if value <= RANKS else high)) >> card) & 1
    ]


def _builds_reason(
    move: Move, value: int, raised: bool, standing: list[int], fault: Fault
) -> str | None:
    """What is wrong with the builds that the move names, which the record does not spell out."""
    if missing := [build for build in move.builds if build not in standing]:
        return f"there is no build of {missing[0]} on the table"
    if len([build for build in move.builds if build != value]) > raised:
        if move.verb == "capture":
            return REASONS[Fault.WRONG_VALUE]
        return "a build is raised by the played card alone, and only one build at a time"
    if fault == Fault.NONE and value in standing and value not in move.builds:
        if move.verb == "capture":
            return f"a capture of {value} never leaves the build of {value} standing; add [{value}]"
        return f"a build of {value} stands, so the new cards join it; add [{value}]"
    return None
