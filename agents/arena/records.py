"""Game records: JSON Lines, one whole game a line, in the notation."""

import codecs
import functools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from casino_env import CasinoError, Game, Rules
from casino_env.rules import check_version
from casino_env.support.text import printable, quoted, to_path

from ..text.exchange import Exchange, shortened

FORMAT, VERSION = "casino-game", 1
MAX_LINE = 16_000_000  # bytes; only prompts and replies come near it
_MARK = f'"{FORMAT}"'.encode()
_KEEP = "surrogateescape"  # bytes that are not UTF-8, for `from_line` to refuse
_BETWEEN = re.compile(r"[\s,\[\]\ufeff\x1a]*")  # games, in a list or in files that were joined


@dataclass(frozen=True)
class DealRecord:
    """One deal of a recorded game.

    Attributes:
        position: Before the first move, with every card and the match score.
        moves: In the notation, in the order of play.
        exchanges: Each call of a `text:` bot, in order: the number of its `move`, from 0; the
            `prompt`; the `reply`, or None if the call failed; and the `error`, or None if the
            reply was played.
    """

    position: str
    moves: tuple[str, ...]
    exchanges: tuple[Exchange, ...] = ()


@dataclass(frozen=True)
class GameRecord:
    """One deal, or one match.

    Attributes:
        rules: What it was played under.
        players: Their names, by seat.
        deals: In the order of play.
        points: By side, over all the deals.
        forfeit: None, or its `seat`, `kind` and `error`. The last deal stops there.
        deck: In a tournament, which of its decks.
        in_match: Whether the rules' `target` was played for, and not one deal alone.
    """

    rules: Rules
    players: tuple[str, ...]
    deals: tuple[DealRecord, ...]
    points: tuple[int, ...]
    forfeit: dict[str, Any] | None = None
    deck: int | None = None
    in_match: bool = True

    def to_line(self) -> str:
        """The record as one line of JSON, with its line end.

        If it would be too long to read back, the longest prompts and replies lose their middles.
        """
        longest = MAX_LINE
        while len(line := self._line(longest)) >= MAX_LINE and longest:
            longest //= 2
        return line

    def _line(self, longest: int) -> str:
        fields = {
            "format": FORMAT,
            "version": VERSION,
            "players": self.players,
            "deck": self.deck,
            "in_match": self.in_match,
            "points": self.points,
            "forfeit": self.forfeit,
            "deals": [_write_deal(deal, longest) for deal in self.deals],
            "rules": vars(self.rules),
        }
        return json.dumps(fields, separators=(",", ":")) + "\n"

    @classmethod
    def from_line(cls, line: str | bytes) -> "GameRecord":
        """Read a record. Its moves are not checked until they are replayed.

        Args:
            line: As `to_line` writes it.

        Raises:
            CasinoError: The line is no record, is damaged, or is of a newer format.
        """
        try:
            fields = json.loads(line)
        except UnicodeDecodeError:
            raise CasinoError("This is not JSON in UTF-8 or UTF-16. Save it as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            fix = f" A game takes at most {MAX_LINE:,} characters." * (len(line) >= MAX_LINE)
            fix += " Start each game on a line of its own." * ("Extra data" in str(error))
            raise CasinoError(f"This is not JSON, or it is cut short.{fix}") from None
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise CasinoError("This is not a game record. Give a games.jsonl.")
        check_version(fields.get("version"), VERSION, "game record")
        rules = _read_rules(json.dumps(_field(fields, "rules", dict)))
        deals = tuple(map(_read_deal, _items(fields, "deals", dict)))
        players, points = _items(fields, "players", str), _items(fields, "points", int)
        if not deals or (len(players), len(points)) != (rules.players, rules.sides):
            raise CasinoError("A record needs a deal, a name for each seat and each side's points.")
        if (forfeit := fields.get("forfeit")) is not None:
            kinds = {"seat": int, "kind": str, "error": str}
            given = _field(fields, "forfeit", dict)
            forfeit = {key: _field(given, key, kind) for key, kind in kinds.items()}
            if not 0 <= forfeit["seat"] < rules.players:
                raise CasinoError("The record's forfeit names a seat that is not at the table.")
        deck = None if fields.get("deck") is None else _field(fields, "deck", int)
        if "in_match" not in fields:  # earlier records do not say, but nearly always show it
            went_on = len(deals) > 1 or (max(points) >= rules.target and not forfeit)
            fields["in_match"] = rules.target > 0 and (deck is None or went_on)
        return cls(rules, players, deals, points, forfeit, deck, _field(fields, "in_match", bool))

    def replay(self, deal: int = 0) -> Iterator[Game]:
        """A deal before its first move, and then after each. Every `Game` is a separate copy.

        Args:
            deal: Which of `deals`, from 0.

        Raises:
            NotationError: The record's position or one of its moves cannot be read.
            IllegalMove: One of its moves breaks the rules.
        """
        game = Game.from_text(self.deals[deal].position, self.rules, seed=0)
        game._games["lone_deal"] = not self.in_match
        yield game.copy()
        for move in self.deals[deal].moves:
            game.play(move)
            yield game.copy()


def read_records(path: str | Path) -> Iterator[GameRecord]:
    """The games of a file, one at a time.

    Args:
        path: A tournament's `games.jsonl`, or a game saved from `casino play`. It may have been
            saved again as UTF-16, indented, or made into a JSON list.

    Raises:
        CasinoError: On reaching something that is no record. The message gives its line.
        OSError: The file cannot be read.
    """
    with to_path(path).open("rb") as file:
        for text, line, _ in split_records(file):
            yield parse_record(text, path, line)


def parse_record(text: bytes, path: str | Path, line: int) -> GameRecord:
    try:
        return GameRecord.from_line(text)
    except CasinoError as error:
        raise CasinoError(f"{printable(path)}, line {line}: {error}") from None


def split_records(file: IO[bytes]) -> Iterator[tuple[bytes, int, int | None]]:
    """Each game of a file, or damaged stretch of it, unchecked.

    Yields:
        Its text, as one line of UTF-8 with a line end; the number of the line that it starts on;
            and where the file holds that very text, or None if it does not.
    """
    start = 0
    for line, text in enumerate(iter(lambda: file.readline(MAX_LINE), b""), 1):
        whole = text[:2] == b'{"' and text.endswith((b"}\n", b"}\r\n"))
        if whole and (start or text.count(_MARK) == 1):  # counting in every line would be slow
            yield text, line, start
        elif not text.isspace():
            for value, number in _split_json(text, file, line):
                yield re.sub(r"[\r\n]\s*", "", value).encode(errors=_KEEP) + b"\n", number, None
        start += len(text)


def _split_json(head: bytes, file: IO[bytes], line: int) -> Iterator[tuple[str, int]]:
    """The values in `head` and the rest of `file`, each with its line, in any layout."""
    encoding = json.detect_encoding(head)
    decoder = codecs.getincrementaldecoder(encoding)(_KEEP if "8" in encoding else "replace")
    text, at, indent, parser = decoder.decode(head), 0, "", json.JSONDecoder()
    while True:
        while len(text) - at < MAX_LINE and (more := file.read(MAX_LINE)):
            text, at = text[at:] + decoder.decode(more), 0
        if at == len(text):
            return
        end = _BETWEEN.match(text, at).end()  # type: ignore[union-attr]
        if end > at:
            indent = re.split(r"[^ \t]", text[at:end])[-1]
        else:
            try:
                end = parser.raw_decode(text, at)[1]
            except (ValueError, RecursionError):  # the damage ends where the next game starts
                end = text.find(f"\n{indent}{{", at)
                end = len(text) if end < 0 else end
            yield text[at:end], line
        line, at = line + text.count("\n", at, end), end


def _write_deal(deal: DealRecord, longest: int) -> dict[str, Any]:
    fields: dict[str, Any] = {"position": deal.position, "moves": deal.moves}
    if deal.exchanges:
        fields["exchanges"] = [
            {key: shortened(v, longest) if type(v) is str else v for key, v in e._asdict().items()}
            for e in deal.exchanges
        ]
    return fields


def _read_deal(fields: dict[str, Any]) -> DealRecord:
    position, moves = _field(fields, "position", str), _items(fields, "moves", str)
    exchanges = tuple(
        Exchange(
            _field(one, "move", int),
            _field(one, "prompt", str),
            *(None if one.get(k) is None else _field(one, k, str) for k in ("reply", "error")),
        )
        for one in (_items(fields, "exchanges", dict) if "exchanges" in fields else ())
    )
    if not all(0 <= one.move <= len(moves) for one in exchanges):
        raise CasinoError("The record has a prompt for a move that it lacks.")
    return DealRecord(position, moves, exchanges)


@functools.lru_cache(maxsize=16)
def _read_rules(text: str) -> Rules:
    """Every line repeats them, and they take longer to check than its game takes to play."""
    return Rules.load(json.loads(text))


def _field(fields: dict[str, Any], key: str, kind: type) -> Any:
    if type(fields.get(key)) is not kind:
        raise CasinoError(f"The record's {quoted(key)} is missing or damaged.")
    return fields[key]


def _items(fields: dict[str, Any], key: str, kind: type) -> tuple[Any, ...]:
    items = _field(fields, key, list)
    if set(map(type, items)) - {kind}:
        raise CasinoError(f"The record's {quoted(key)} is missing or damaged.")
    return tuple(items)
