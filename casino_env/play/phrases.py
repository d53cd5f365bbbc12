"""Cards, moves, refusals and scores in a player's words."""

import re
from collections.abc import Iterable, Sequence

from ..core.cards import NUMBERS, SUITS, SYMBOLS, deck_of, members
from ..core.rules.limits import Fault
from ..errors import IllegalMove
from ..move import Move
from ..notation.legality import REASONS, capture_values
from ..notation.table import Table
from ..rules import Rules

_REFUSALS = {
    Fault.NOT_IN_HAND: "The {card} is not in your hand.",
    Fault.NOT_ON_TABLE: "You cannot use {absent}: only loose cards on the table{tops}.",
    Fault.WRONG_VALUE: "A build is taken only by a card of its value, and never as part of a sum.",
    Fault.ONE_FACE_CARD: "A jack, queen or king takes just one card of its own rank.",
    Fault.ONE_OR_THREE_FACE_CARDS: "A jack, queen or king takes one or three of its own rank.",
    Fault.ALL_FACE_CARDS: "A jack, queen or king takes all the cards of its rank, and no others.",
    Fault.NO_SUMS: "In these rules a card takes only cards of its own rank.",
    Fault.NO_BUILDING: "There is no building in these rules.",
    Fault.NO_TABLE_VALUE: "Jacks, queens and kings have no value, so they make no sums or builds.",
    Fault.RAISE_MULTIPLE: "That build holds its value more than once, so it cannot be raised.",
    Fault.RAISE_OWN: "In these rules you cannot raise your own side's build.",
    Fault.JOIN_OPPONENT: "In these rules you cannot add to an opponent's build.",
    Fault.CANNOT_STEAL: "A pile's top card can be stolen only to add to a build of your own side.",
    Fault.KEEP_CARD: "You must keep a card in your hand to take each build that you own.",
    Fault.ONE_BUILD: "You can own only one build at a time.",
    Fault.NO_TRAIL: "You cannot trail while you own a build.",
    Fault.MUST_TEND: "You own a build, so you must take it or build on it.",
    Fault.MUST_CAPTURE: "You can capture, so in these rules you may not trail.",
}
_PATTERNS = {
    fault: ".*".join(map(re.escape, re.split(r"\{\w+\}", reason)))
    for fault, reason in REASONS.items()
}
# Faults of the cards that a build would use, which come before any fault of its value.
WRONG_CARDS = (Fault.NOT_IN_HAND, Fault.NOT_ON_TABLE, Fault.NO_BUILDING, Fault.NO_TABLE_VALUE)
_PAST = {"Trail": "trailed", "Take": "took", "Build": "built", "Raise": "raised", "Add": "added"}
_PLACES = {
    2: ["South", "North"],
    3: ["South", "West", "East"],
    4: ["South", "West", "North", "East"],
}
CATEGORY_NAMES = {
    "cards": "Most cards",
    "spades": "Spades",
    "aces": "Aces",
    "little_casino": "Little casino 2♠",
    "big_casino": "Big casino 10♦",
    "sweeps": "Sweeps",
    "last_capture": "Last capture",
}
STEP_NAMES = {
    "cards": "cards",
    "spades": "spades",
    "TD": "the 10♦",
    "2S": "the 2♠",
    "AS": "the A♠",
    "AC": "the A♣",
    "AH": "the A♥",
    "AD": "the A♦",
    "sweeps": "sweeps",
    "last_capture": "the last capture",
}


def is_scored(rules: Rules, what: str) -> bool:
    """Whether a category of the score sheet, or a step of counting out, can give points."""
    card = {"little_casino": "2S", "big_casino": "TD", "aces": "AS"}.get(what, what)
    if card in NUMBERS:
        return NUMBERS[card] in deck_of(rules)
    worth = {
        "cards": rules.cards_points or rules.cards_tie_points,
        "spades": rules.spades_points,
        "sweeps": rules.sweep_points,
        "last_capture": rules.last_capture_points,
    }
    return worth[what] > 0


def card_words(cards: Iterable[str]) -> str:
    return " ".join(c[0].replace("T", "10") + SYMBOLS[SUITS.index(c[1])] for c in cards)


def move_kind(before: Table, move: Move) -> str:
    """One of trail, capture, build, raise and steal."""
    if move.verb != "build":
        return move.verb
    if set(move.cards) - set(before.table):
        return "steal"
    return "raise" if set(move.builds) - {move.value} else "build"


def move_words(before: Table, move: Move) -> str:
    """A legal move as a command, such as 'Take 3♦ 5♥ with 8♠'."""
    card, table = card_words([move.card]), before.table
    loose = card_words(c for c in move.cards if c in table)
    stolen = card_words(c for c in move.cards if c not in table)
    if move.verb == "trail":
        return f"Trail {card}"
    if move.verb == "capture":
        taken = [f"the build of {value}" for value in move.builds] + [loose] * bool(loose)
        return f"Take {' and '.join(taken)} with {card}"
    if raised := set(move.builds) - {move.value}:
        words = f"Raise the {raised.pop()} to {move.value} with {card}"
        words += f", joining the {move.value}" * (move.value in move.builds)
        words += f", adding {loose}" * bool(loose)
    elif move.builds:
        words = f"Add {card}{f' {loose}' * bool(loose)} to the build of {move.value}"
    else:
        words = f"Build {move.value} with {card} on {loose}"
    return words + f", stealing {stolen}" * bool(stolen)


def past_tense(command: str) -> str:
    verb, _, rest = command.partition(" ")
    return f"{_PAST[verb]} {rest}"


def too_high(table: Table, value: int) -> str | None:
    """Why nobody can build this value, if it is above all that a card can capture."""
    g = table._games[0]
    cards = members(g["rules"]["deck_cards"] & g["rules"]["valued_cards"])
    highest = max(max(capture_values(g, card)) for card in cards)
    if value <= highest:
        return None
    return f"That makes {value}, and no build can be worth more than {highest}."


def no_groups(value: object, cards: str = "Those cards") -> str:
    return f"{cards} do not add up to {value}, or to several groups of {value}."


def stealable(table: Table) -> dict[int, str]:
    """By seat, the top cards that the mover could steal into a build."""
    sides, piles = table.rules.sides, enumerate(table.piles if table.rules.stealing else ())
    return {seat: pile[0] for seat, pile in piles if pile and (seat - table.turn) % sides}


def refusal(before: Table, move: Move, error: IllegalMove) -> tuple[Fault, str]:
    """The rule that the engine says a move breaks, and a sentence that names no option."""
    reason = str(error).partition(" is illegal: ")[2].removesuffix(".")
    broken = (fault for fault, pattern in _PATTERNS.items() if re.fullmatch(pattern, reason))
    fault = next(broken, Fault.MALFORMED)
    stealing = before.rules.stealing
    if fault == Fault.NO_GROUPS:
        return fault, no_groups(reason.rpartition(" to ")[2])
    if fault == Fault.KEEP_CARD and move.value:  # so its cards add up
        keep = f"That makes {move.value}. {_REFUSALS[fault]}"
        return fault, too_high(before, move.value) or keep
    if fault == Fault.CANNOT_STEAL and not stealing:
        return fault, "There is no stealing in these rules."
    if fault in _REFUSALS:
        usable = {*before.table, *stealable(before).values()}
        return fault, _REFUSALS[fault].format(
            card=card_words([move.card]),
            absent=card_words(card for card in move.cards if card not in usable),
            tops=", and the top cards of your opponents' piles" * stealing,
        )
    return fault, f"{reason[:1].upper()}{reason[1:]}."


def places(players: Sequence[str]) -> list[str]:
    """Where each seat is at the table."""
    return _PLACES[len(players)]


def seat_names(players: Sequence[str]) -> list[str]:
    """The players' names; those that repeat are told apart by their places."""
    return [_named(players, [seat]) for seat in range(len(players))]


def side_names(rules: Rules, players: Sequence[str]) -> list[str]:
    return [_named(players, range(side, rules.players, rules.sides)) for side in range(rules.sides)]


def _named(players: Sequence[str], seats: Sequence[int]) -> str:
    name = players[seats[0]]
    if any(players[seat] != name for seat in seats):
        return " & ".join(_named(players, [seat]) for seat in seats)
    if len(seats) == players.count(name) == 1:
        return name
    return f"{name} ({' & '.join(places(players)[seat] for seat in seats)})"
