"""Cards as text, and as the engine's numbers and sets."""

from collections.abc import Iterable

from ..errors import NotationError
from ..support.text import quoted
from .options import RuleOptions

RANKS = "A23456789TJQK"
SUITS = "SHDC"
SYMBOLS = "♠♥♦♣"
NAMES = tuple(rank + suit for rank in RANKS for suit in SUITS)
NUMBERS = {name: number for number, name in enumerate(NAMES)}

_SUITS_KEPT = "SDHC"  # a deck of fewer suits has the first of these, and so both casinos
_SPELLINGS = str.maketrans(SYMBOLS + "♤♡♢♧", SUITS * 2, "\ufe0e\ufe0f")


def parse_card(text: str) -> int:
    """A card's number, from `TD`, `10d` or `10♦`."""
    name = text.translate(_SPELLINGS).replace("10", "T")
    if not name.isascii() or name.upper() not in NUMBERS:
        raise NotationError(
            f"{quoted(text)} is not a card. Write a rank ({RANKS}) and a suit ({SUITS}), as in 7H."
        )
    return NUMBERS[name.upper()]


def members(bits: int) -> list[int]:
    """The members of one of the engine's sets, ascending."""
    bits, found = int(bits), []
    while bits:
        found.append((bits & -bits).bit_length() - 1)
        bits &= bits - 1
    return found


def card_names(cards: int) -> tuple[str, ...]:
    return tuple(NAMES[card] for card in members(cards))


def card_set(cards: Iterable[int]) -> int:
    return sum(1 << card for card in cards)


def deck_of(rules: RuleOptions) -> list[int]:
    """The cards that some rules play with, ascending."""
    cards = range(len(SUITS) * (rules.deck // rules.suits))
    return [card for card in cards if NAMES[card][1] in _SUITS_KEPT[: rules.suits]]
