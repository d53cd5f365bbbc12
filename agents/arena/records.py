"""Game records: JSON Lines, one whole game a line, in the notation."""

import functools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from casino_env import CasinoError, Game, Rules
from casino_env.rules import check_version
from casino_env.support.text import printable, quoted, to_path

FORMAT, VERSION = "casino-game", 1
MAX_LINE = 2_000_000  # bytes; a match of 200 deals takes a tenth of it


@dataclass(frozen=True)
class DealRecord:
    """One deal of a recorded game.

    Attributes:
        position: Before the first move, with every card and the match score.
        moves: In the notation, in the order of play.
    """

    position: str
    moves: tuple[str, ...]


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
    """

    rules: Rules
    players: tuple[str, ...]
    deals: tuple[DealRecord, ...]
    points: tuple[int, ...]
    forfeit: dict[str, Any] | None = None
    deck: int | None = None

    def to_line(self) -> str:
        """The record as one line of JSON, with its line end."""
        fields = {
            "format": FORMAT,
            "version": VERSION,
            "players": self.players,
            "deck": self.deck,
            "points": self.points,
            "forfeit": self.forfeit,
            "deals": [{"position": deal.position, "moves": deal.moves} for deal in self.deals],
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
        except (ValueError, RecursionError):
            raise CasinoError("This is not JSON, or it is cut short.") from None
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise CasinoError("This is not a game record. Give a games.jsonl.")
        check_version(fields.get("version"), VERSION, "game record")
        rules = _read_rules(json.dumps(_field(fields, "rules", dict)))
        deals = tuple(
            DealRecord(_field(deal, "position", str), _items(deal, "moves", str))
            for deal in _items(fields, "deals", dict)
        )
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
        return cls(rules, players, deals, points, forfeit, deck)

    def replay(self, deal: int = 0) -> Iterator[Game]:
        """A deal before its first move, and then after each. Every `Game` is a separate copy.

        Args:
            deal: Which of `deals`, from 0.

        Raises:
            NotationError: The record's position or one of its moves cannot be read.
            IllegalMove: One of its moves breaks the rules.
        """
        game = Game.from_text(self.deals[deal].position, self.rules, seed=0)
        yield game.copy()
        for move in self.deals[deal].moves:
            game.play(move)
            yield game.copy()


def read_records(path: str | Path) -> Iterator[GameRecord]:
    """The games of a file, one at a time.

    Args:
        path: A tournament's `games.jsonl`, or a game saved from `casino play`.

    Raises:
        CasinoError: On reaching a line that is no record. The message gives its number.
        OSError: The file cannot be read.
    """
    with to_path(path).open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), b""), 1):
            try:
                if line.strip():
                    yield GameRecord.from_line(line)
            except CasinoError as error:
                raise CasinoError(f"{printable(path)}, line {number}: {error}") from None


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
