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
_NUMBER = r"[0-9]+(?:[.):] ?|[ ,;-]+)"
_STARTS = re.compile(rf"{_FIELD}|(?<![^ ,]){_LABEL}[^ ,:=]+ {_VERB}", re.IGNORECASE)
# What people and spreadsheets put at the start of a line, and what stands for it.
_PLAIN_LINE = {
    '"': "",
    r"^[-*\N{BULLET}] ?": "",
    rf"^(?:\(|move )?{_NUMBER}(?=\w)": "",
    r" ?#.*": "",
    r"^(?:moves|history) ?[:=] ?": "",
    rf"^(?:my |first )?(hand|table)(?: [0-9])?(?: ?:| (?={CARD}))": r"\1:",
    rf"^(?!{CARD}\b)([^\W\d]+)[ ,;-]+(?={CARD} {_VERB})": r"\1: ",
}
_IN_THE_NOTATION = {
    rf"^({CARD})$": r"\1 trails",
    rf"({CARD})(?={CARD})": r"\1 ",
    r"\btrailed\b": "trails",
    r"\b(took|captured)\b": "takes",
    r"\bbuilt\b": "builds",
    r"\bon\b": "with",
    r" and\b| ?&": " ",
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
        move = _rewritten(piece[label.end() :], _IN_THE_NOTATION)
        with naming_move(len(moves) + 1):
            moves.append(Move.from_text(move or piece))
        names.append(label["name"])
    _check_names(names, moves, players)
    return Notes(" ".join(fields), moves)


def _rewritten(text: str, forms: dict[str, str]) -> str:
    for loose, exact in forms.items():
        text = re.sub(loose, exact, text, flags=re.IGNORECASE)
    return text


def _plain_line(line: str) -> str:
    if re.match(rf"#{_NUMBER}{_LABEL}{CARD}", line := plain_text(line), re.IGNORECASE):
        raise NotationError(
            f"{quoted(line)} may be a numbered move or a comment. Remove the #, or put a space "
            "after it."
        )
    return _rewritten(line, _PLAIN_LINE)


def _pieces(text: str) -> Iterator[str]:
    """A line that ends in a colon is a heading, and goes on in the next."""
    lines = "\n".join(map(_plain_line, text.splitlines()))
    for line in lines.replace(":\n", ": ").splitlines():
        for part in re.split(r";(?! ?[0-9]+ ?@)", line):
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
