"""What a language model is told. It follows from the view alone, and so holds no hidden card."""

from collections.abc import Iterable
from itertools import islice

from casino_env import Move, View
from casino_env.play.rules_page import rules_page

VERSION = 1  # results record it, so raise it with any change to the words, or to the Rules page's
MAX_LISTED = 100

_NOTATION = [
    "A card is a rank (A 2 3 4 5 6 7 8 9 T J Q K, where T is the ten) and then a suit (S H D C).",
    "`CARD trails` leaves your card on the table.",
    "`CARD takes CARDS` captures. Name every table card that you take, with spaces between.",
]
_BUILD_NOTATION = [
    "`CARD builds VALUE with CARDS` makes, raises or adds to a build.",
    "Among the CARDS, write a build that you take, raise or add to as its value in brackets, such "
    "as [8], and leave out the cards in it.",
]


def write_prompt(view: View) -> str:
    """The default prompt: the rules, the notation, the deal so far and the legal moves.

    The parts that are the same for every move come first, where a provider can cache them.

    Args:
        view: That of the seat to move.
    """
    rules, moves = view.rules, listed_moves(view)
    numbered = [f"{number}. {move}" for number, move in enumerate(moves, 1)]
    played = [f"{_seat(view, seat)}: {move}" for seat, move in view.history]
    sections = {
        **{f"Rules: {title.lower()}": _list(lines) for title, lines in rules_page(rules).items()},
        "Notation": _list(_NOTATION + _BUILD_NOTATION * rules.building),
        "Moves so far in this deal": _list(played) or ["None."],
        "Position": _list(_position(view)),
        "Legal moves": numbered or ["There are too many to list. Write yours in the notation."],
        "Your answer": [
            'Think first if you wish. End your reply with a line that starts with "Move:" and '
            f"gives one move, in the notation{' or by its number' * bool(moves)}."
        ],
    }
    parts = ("\n".join([f"## {title}", *lines]) for title, lines in sections.items())
    return "\n\n".join(["You are playing the card game Casino. Play to win.", *parts])


def ask_again(prompt: str, reasons: Iterable[str]) -> str:
    """The function remembers nothing, so it gets the whole prompt again."""
    lines = ["## Your earlier replies were refused", *_list(reasons)]
    return "\n".join([prompt, "", *lines, 'Try again, and end with "Move:" and one legal move.'])


def listed_moves(view: View) -> list[Move]:
    """The moves that have a number, from 1. None do if there are too many."""
    moves = list(islice(view.legal_moves(), MAX_LISTED + 1))
    return moves if len(moves) <= MAX_LISTED else []


def _position(view: View) -> list[str]:
    rules = view.rules
    sides = (
        " and ".join(_seat(view, seat) for seat in range(side, rules.players, rules.sides))
        for side in range(rules.sides)
    )
    scores = (f"{side}: {points}" for side, points in zip(sides, view.score, strict=True))
    last = "Nobody" if view.last_capture is None else _seat(view, view.last_capture)
    return [
        f"Score before this deal. {'. '.join(scores)}.",
        f"Cards left to deal: {view.stock_size}. {_seat(view, view.dealer)} dealt. "
        f"{last} captured last.",
        *(_player(view, seat) for seat in range(rules.players)),
        *(
            f"Build [{build.value}], {'multiple' if build.multiple else 'single'}, of "
            f"{_cards(build.cards)}. Owner: {_seat(view, build.owner)}."
            for build in view.builds
        ),
        f"Loose cards on the table: {_cards(view.table)}",
        f"Your hand: {_cards(view.hand)}",
    ]


def _player(view: View, seat: int) -> str:
    pile = view.piles[seat]
    return (
        f"{_seat(view, seat)}. Cards in hand: {view.hand_sizes[seat]}. "
        + f"Sweeps: {view.sweeps[seat]}. " * bool(view.rules.sweep_points)
        + f"Captured ({len(pile)}){', top card first' * view.rules.stealing}: {_cards(pile)}."
    )


def _seat(view: View, seat: int) -> str:
    ally = (seat - view.seat) % view.rules.sides == 0
    return f"Seat {seat} ({'you' if seat == view.seat else 'partner' if ally else 'opponent'})"


def _cards(cards: Iterable[str]) -> str:
    return " ".join(cards) or "none"


def _list(lines: Iterable[str]) -> list[str]:
    return [f"- {line}" for line in lines]
