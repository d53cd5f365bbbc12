"""Reads the notes that somebody keeps at a real table: moves and fields, in any layout."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..errors import NotationError
from ..move import Move
from ..notation.replaying import naming_move
from ..notation.typed import CARD, FIELD_NAMES, plain_text
from ..support.text import quoted

_FIELD = rf"\b(?:[a-z]+ ?=|(?:{'|'.join(FIELD_NAMES)})s? ?:)"
_LABEL = r"(?:[0-9]+[.):] ?)?(?:(?P<name>[^\W\d]\w*(?: [0-9])?) ?: ?)?"  # as in "12. Ann:"
_VERB = r"(?:trail(?:s|ed)?|takes?|took|capture[sd]?|builds?|built)\b(?! ?[=:])"
_STARTS = re.compile(rf"{_FIELD}|(?<![^ ,]){_LABEL}[^ ,:=]+ {_VERB}", re.IGNORECASE)
_IN_THE_NOTATION = {
    rf"^({CARD})$": r"\1 trails",
    rf"({CARD})(?={CARD})": r"\1 ",
    r"\btrailed\b": "trails",
    r"\b(took|captured)\b": "takes",
    r"\bbuilt\b": "builds",
    r"\bon\b": "with",
    r" and\b": "",
    r"(?<!builds )(?<!build )(?<=[ ,+])([0-9]{1,2})(?![^ ,+])": r"[\1]",
}


class Notes(NamedTuple):
    fields: str  # of a position
    moves: list[Move]


def read_notes(text: str, players: int) -> Notes:
    """Moves are apart by lines, semicolons, commas or only spaces, and `#` starts a comment.

    Raises:
        NotationError: Something is neither a field nor a move, or a name is out of turn.
    """
    moves: list[Move] = []
    fields, names = [], []
    for piece in _pieces(text):
        if re.match(_FIELD, piece, re.IGNORECASE):
            fields.append(piece)
            continue
        label = re.match(_LABEL, piece)
        assert label
        move = piece[label.end() :]
        for loose, exact in _IN_THE_NOTATION.items():
            move = re.sub(loose, exact, move, flags=re.IGNORECASE)
        with naming_move(len(moves) + 1):
            moves.append(Move.from_text(move))
        names.append(label["name"])
    _check_names(names, moves, players)
    return Notes(" ".join(fields), moves)


def _pieces(text: str) -> Iterator[str]:
    for line in text.splitlines():
        for part in re.split(r";(?! ?[0-9]+ ?@)", plain_text(line.partition("#")[0])):
            cuts = [0, *(start.start() for start in _STARTS.finditer(part)), len(part)]
            yield from filter(None, (part[a:b].strip(", .") for a, b in pairwise(cuts)))


def _check_names(names: list[str | None], moves: list[Move], players: int) -> None:
    """A name keeps its place in the round, and `me` is the one to move next."""
    named = [(place, name) for place, name in enumerate(names) if name]
    turns: dict[str, int] = {}
    for place, name in named:
        turn = turns.setdefault(name.lower(), place % players)
        if turn != place % players or list(turns.values()).count(turn) > 1:
            with naming_move(place + 1):
                raise NotationError(
                    f"'{moves[place]}' is not at a turn of {quoted(name)}. Look for a missing or "
                    "an extra move before it."
                )
    if turns.get("me", len(moves) % players) != len(moves) % players:
        raise NotationError(
            f"After move {len(moves)}, '{moves[-1]}', it is not your turn. Give the moves up to it."
        )
