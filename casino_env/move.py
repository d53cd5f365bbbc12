"""A move, and its notation."""

import re
from dataclasses import dataclass
from typing import Any

from .core.cards import NAMES, card_names, parse_card
from .core.rules.bits import MAX_VALUE
from .core.rules.layout import BUILD
from .errors import NotationError
from .support.text import quoted

VERBS = ("trail", "capture", "build")
_WORDS = {
    **dict.fromkeys(("trails", "trail"), "trail"),
    **dict.fromkeys(("takes", "take", "captures", "capture"), "capture"),
    **dict.fromkeys(("builds", "build"), "build"),
}
_MAX_LENGTH = 1000
_FORMS = "Write it like '7H trails', '8S takes [8] 2C 6H' or '3H builds 8 with 5D'."


@dataclass(frozen=True, slots=True, repr=False)
class Move:
    """One card played. `str(move)` is its notation, and moves with the same text are equal.

    Attributes:
        card: The played card, such as `"8S"`.
        verb: `"trail"`, `"capture"` or `"build"`.
        value: What a build is built to; None for the other verbs.
        builds: The values of the builds that it takes, raises or joins, ascending.
        cards: The loose and stolen cards that it uses, ascending.
    """

    card: str
    verb: str
    value: int | None = None
    builds: tuple[int, ...] = ()
    cards: tuple[str, ...] = ()

    @classmethod
    def from_text(cls, text: str) -> "Move":
        """Read a move. Whether it is legal is for a game to say.

        Args:
            text: Such as `"7H trails"`, `"8S takes [8] 2C 6H"` or `"3H builds 8 with 5D"`.

        Raises:
            NotationError: The text is not a move, or names a card or a build twice.
        """
        if not isinstance(text, str) or len(text) > _MAX_LENGTH:
            raise NotationError(f"{quoted(text)} is not a move. {_FORMS}")
        words = re.findall(r"\[[^\[\]]*\]|[\[\]]|[^\s,+\[\]]+", text.lower())
        verb = _WORDS.get(words[1]) if len(words) > 1 else None
        rest, value = words[2:], None
        if verb == "build" and rest:
            value = _parse_value(rest.pop(0))
            if rest[:1] == ["with"]:
                del rest[0]
        if verb is None or (verb == "trail") != (len(words) == 2):
            raise NotationError(f"{quoted(text)} is not a move. {_FORMS}")
        card = parse_card(words[0])
        builds = sorted(_parse_value(word[1:-1]) for word in rest if word.startswith("["))
        cards = sorted(parse_card(word) for word in rest if not word.startswith("["))
        if len({card, *cards}) <= len(cards) or len(set(builds)) < len(builds):
            raise NotationError(f"{quoted(text)} names a card or a build twice. Name each once.")
        return cls(NAMES[card], verb, value, tuple(builds), tuple(NAMES[c] for c in cards))

    def __str__(self) -> str:
        items = "".join(f" {item}" for item in (*(f"[{v}]" for v in self.builds), *self.cards))
        if self.verb == "build":
            return f"{self.card} builds {self.value}{' with' if items else ''}{items}"
        words = {"trail": "trails", "capture": "takes"}
        return f"{self.card} {words.get(self.verb, self.verb)}{items}"

    def __repr__(self) -> str:
        return f"Move.from_text({str(self)!r})"


def as_move(move: object) -> Move:
    """A move in its normal form, with its builds and cards ascending.

    Args:
        move: A `Move`, or its text.

    Raises:
        NotationError: It is not a well-formed move.
    """
    if not isinstance(move, Move | str):
        raise NotationError(f"{quoted(move)} is not a move. Give a Move, or its text.")
    return Move.from_text(str(move))


def from_record(record: Any, joined: bool | None = None, cards: int | None = None) -> Move:
    """The `Move` of one of the engine's records.

    Args:
        record: One MOVE record.
        joined: Whether it takes or joins a standing build, in place of the record's own flag.
        cards: A set of cards, one bit each, in place of the record's own.
    """
    used, card, verb, value, raised, was_joined = record.item()[:6]
    builds = (value - card // 4 - 1,) * bool(raised)
    builds += (value,) * bool(was_joined if joined is None else joined)
    names = card_names(used if cards is None else cards)
    return Move(NAMES[card], VERBS[verb], value if verb == BUILD else None, builds, names)


def _parse_value(text: str) -> int:
    if not re.fullmatch(r"\s*[0-9]{1,2}\s*", text) or not 1 <= int(text.strip()) <= MAX_VALUE:
        raise NotationError(f"{quoted(text)} is not a build's value. Write 1 to {MAX_VALUE}.")
    return int(text.strip())
