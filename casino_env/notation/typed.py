"""Reads one seat's position as people type it, and keeps apart what they left out."""

import re
import unicodedata
from typing import NamedTuple

from ..core.cards import deck_of, parse_card
from ..core.rules.layout import NOBODY
from ..errors import NotationError
from ..rules import Rules
from ..support.text import advice, quoted
from .position import (
    FIELDS,
    MAX_LENGTH,
    Build,
    check_builds,
    check_deck,
    read_build,
    read_number,
    read_parts,
    read_score,
    read_sweeps,
)

_FIELDS = (*FIELDS, "seat")
FIELD_NAMES = {name.removesuffix("s"): name for name in _FIELDS}  # by their stems
_NAME = re.compile(r"(?<![\w@])([a-z]+) ?[=:]", re.IGNORECASE)
_NOTHING = ("", "-", "\N{EN DASH}", "\N{EM DASH}", "none")
CARD = "(?:10|[2-9atjqk])[shdc\N{BLACK SPADE SUIT}-\N{WHITE CLUB SUIT}]"
_EXAMPLE = "'hand=3H,8S,TD,KC table=5D,9C,AS,2H'"


class Cards(NamedTuple):
    """A hand, a pile or the stock."""

    named: list[int]
    unnamed: int = 0  # one for each `?`, or as many as a number says
    counted: bool = True  # whether a number or `-` says that there are no more

    @property
    def size(self) -> int:
        return len(self.named) + self.unnamed


class Typed(NamedTuple):
    """What a text says of a position. None stands for what it leaves out."""

    seat: int
    hand: list[int]
    hand_sizes: list[int] | None
    table: list[int]
    builds: list[Build]
    piles: list[Cards]
    unnamed: list[int]  # the cards that the seat sees nowhere in the text
    stock_size: int | None
    turn: int | None
    dealer: int | None
    last: int | None
    sweeps: list[int] | None
    score: list[int] | None
    given: frozenset[str]  # the names of the fields that say something


def read_typed(text: str, rules: Rules) -> Typed:
    """Read a text, and refuse it if its cards or builds are impossible."""
    fields, last_seat = _split_fields(text), rules.players - 1
    if "hands" not in fields:
        raise NotationError(f"The position has no hand=. Write it like {_EXAMPLE}.")
    seat, turn, dealer = (
        read_number(fields[name], name, last_seat) if name in fields else None
        for name in ("seat", "turn", "dealer")
    )
    if "/" in fields["hands"]:
        hands = [_cards(part) for part in read_parts(fields, "hands", rules.players)]
        seat = _viewer(hands, turn or 0) if seat is None else seat
        hand, sizes = hands[seat], [one.size for one in hands]
    else:
        hands, seat = [_cards(fields["hands"])], (turn or 0) if seat is None else seat
        hand, sizes = hands[0], None
    _check_hands(hands, hand, seat)

    table = _named(fields.get("table", ""))
    listed = re.split(r"[;, ]+(?=[0-9]+ ?@)|;", fields.get("builds", ""))
    builds = [read_build(part, last_seat, _named) for part in listed if not _is_nothing(part)]
    piles = [Cards([], counted=False)] * rules.players
    if _is_nothing(fields.get("piles", "?")):
        piles = [Cards([])] * rules.players
    elif "piles" in fields:
        piles = [_pile(part) for part in read_parts(fields, "piles", rules.players)]
    stock = _cards(fields.get("stock", ""))
    face_up = [table, *(cards for _, _, cards in builds), *(pile.named for pile in piles)]
    places = [*face_up, *(one.named for one in hands), stock.named]
    check_deck([*places, _others(places, rules)], rules)
    check_builds(builds, rules)

    last = None
    if "last" in fields:
        nobody = _is_nothing(fields["last"])
        last = NOBODY if nobody else read_number(fields["last"], "last", last_seat)
    return Typed(
        seat=seat,
        hand=hand.named,
        hand_sizes=sizes,
        table=table,
        builds=builds,
        piles=piles,
        unnamed=_others([*face_up, hand.named], rules),
        stock_size=stock.size if "stock" in fields else None,
        turn=turn,
        dealer=dealer,
        last=last,
        sweeps=read_sweeps(fields, rules) if "sweeps" in fields else None,
        score=read_score(fields, rules) if "score" in fields else None,
        given=frozenset(fields),
    )


def plain_text(text: str) -> str:
    """With single spaces, and without what phones and editors add."""
    plain = re.sub("[\ufe0e\ufe0f\ufeff]", "", unicodedata.normalize("NFKC", text))
    return " ".join(plain.split())


def field_pairs(text: str) -> list[tuple[str, str]]:
    """The name and the value of each field that says something: one that is just `?` does not."""
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise NotationError(f"A position is text of at most {MAX_LENGTH:,} characters.")
    before, *rest = _NAME.split(plain_text(text))
    if before:
        raise NotationError(f"{quoted(before.strip())} is in no field. Write it like {_EXAMPLE}.")
    pairs = []
    for word, value in zip(rest[::2], rest[1::2], strict=True):
        name = FIELD_NAMES.get(word.lower().removesuffix("s"))
        if name is None:
            raise NotationError(f"A position has no field {quoted(word)}. {advice(word, _FIELDS)}")
        pairs.append((name, value.strip(" ,;")))
    return [(name, value) for name, value in pairs if value != "?"]


def _split_fields(text: str) -> dict[str, str]:
    fields: dict[str, str] = {}
    for name, value in field_pairs(text):
        if name in fields:
            raise NotationError(f"{name}= is given twice. Keep one.")
        fields[name] = value
    return fields


def _is_nothing(text: str) -> bool:
    return text.strip().lower() in _NOTHING


def _cards(text: str) -> Cards:
    if _is_nothing(text):
        return Cards([])
    named: list[int] = []
    unnamed, counted = 0, False
    for word in re.findall(r"\?|[^ ,+?]+", text):
        if word == "?":
            unnamed += 1
        elif re.fullmatch("[0-9]{1,2}", word):
            unnamed, counted = unnamed + int(word), True
        elif re.fullmatch(f"(?:{CARD})+", word, re.IGNORECASE):
            named += map(parse_card, re.findall(CARD, word, re.IGNORECASE))
        else:
            named.append(parse_card(word))
    return Cards(named, unnamed, counted)


def _named(text: str) -> list[int]:
    cards = _cards(text)
    if cards.unnamed:
        raise NotationError(
            f"The cards in {quoted(text.strip())} lie face up. Give each a rank and a suit: 7H."
        )
    return cards.named


def _pile(text: str) -> Cards:
    """A lone `?` says nothing of a pile, not even that it has a card."""
    return Cards([], counted=False) if text.strip() == "?" else _cards(text)


def _others(places: list[list[int]], rules: Rules) -> list[int]:
    return sorted(set(deck_of(rules)).difference(*places))


def _viewer(hands: list[Cards], turn: int) -> int:
    """The seat whose cards are named, or else that has no `?`; of several, the one to move."""
    seats = [seat for seat, hand in enumerate(hands) if hand.named]
    seats = seats or [seat for seat, hand in enumerate(hands) if not hand.unnamed]
    return turn if turn in seats or not seats else seats[0]


def _check_hands(hands: list[Cards], own: Cards, seat: int) -> None:
    if own.unnamed:
        raise NotationError(
            f"This is seat {seat}'s view, so give each card in its hand a rank and a suit: 7H."
        )
    if any(hand.named for hand in hands if hand is not own) and any(h.unnamed for h in hands):
        raise NotationError(
            f"This is seat {seat}'s view, which knows no card of another hand. Write ? for each."
        )
