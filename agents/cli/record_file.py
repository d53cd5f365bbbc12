"""A file of game records, opened for the viewer."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO

from pydantic_core import from_json

from casino_env import CasinoError
from casino_env.core.rules.layout import MAX_DEALS
from casino_env.play.game_list import Outcome, Summary
from casino_env.support.text import printable, quoted_path, to_path

from ..arena.records import MAX_LINE, GameRecord
from ..support.shell import for_shell

_BULK = b',"moves":'  # a record's summary comes before this, in a quarter of its line
_LONG = 100 * MAX_DEALS  # bytes; no shorter line holds a match that reached the limit of deals


class RecordFile:
    """Holds only each game's summary and where it starts, as records can outgrow memory."""

    def __init__(self, file: IO[bytes], name: Path) -> None:
        self._file, self._name = file, name
        self._starts, self._lines = array("q"), array("q")
        self.summaries: list[Summary] = []
        start = 0
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), b""), 1):
            if not line.isspace():
                if not self._starts:  # so that some other file is refused at once
                    self._parse(line, number)
                self._starts.append(start)
                self._lines.append(number)
                self.summaries.append(_summarise(line))
            start += len(line)

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, game: int) -> GameRecord:
        self._file.seek(self._starts[game])
        return self._parse(self._file.readline(MAX_LINE), self._lines[game])

    def _parse(self, line: bytes, number: int) -> GameRecord:
        try:
            return GameRecord.from_line(line)
        except CasinoError as error:
            raise CasinoError(f"{printable(self._name)}, line {number}: {error}") from None


def _summarise(line: bytes) -> Summary:
    """From the start of a short line as we write it, and else from all of it."""
    if len(line) < _LONG:
        with suppress(ValueError, LookupError, TypeError):
            fields = from_json(line[: line.find(_BULK)] + b"}]}")
            forfeit, deck = fields["forfeit"], fields["deck"]
            seat = None if forfeit is None else forfeit["seat"]
            outcome = _outcome(tuple(fields["players"]), tuple(fields["points"]), seat)
            cards = hash(fields["deals"][0]["position"])
            return Summary(outcome, deck if type(deck) is int else None, cards)
    try:
        return Summary.of(GameRecord.from_line(line))
    except CasinoError:
        return Summary(None)


@lru_cache(2**16)
def _outcome(
    players: tuple[str, ...], points: tuple[int, ...], forfeiter: int | None
) -> Outcome | None:
    """Checked once, and shared by all the games that ended so."""
    possible = (
        2 <= len(points) <= len(players) <= 4
        and all(type(name) is str for name in players)
        and all(type(number) is int and abs(number) < 2**31 for number in points)
        and (forfeiter is None or (type(forfeiter) is int and 0 <= forfeiter < len(players)))
    )
    return Outcome(players, points, forfeiter) if possible else None


@contextmanager
def open_records(name: str) -> Iterator[RecordFile]:
    """The games of a file, or of a tournament given by its folder or its results.json."""
    path = _records_of(to_path(name))
    with path.open("rb", buffering=2**18) as file:
        if file.seekable():
            yield RecordFile(file, path)
            return
        with TemporaryFile() as copy:  # of a pipe
            copyfileobj(file, copy)
            copy.seek(0)
            yield RecordFile(copy, path)


def _records_of(path: Path) -> Path:
    folder = path.parent if path.name == "results.json" and path.is_file() else path
    if not folder.is_dir():
        return path
    records, results = folder / "games.jsonl", folder / "results.json"
    if records.exists():
        return records
    if results.exists():
        out = f"{folder if folder.name else folder.absolute()}-records"
        again = for_shell("casino", "evaluate", results, "--records", "--out", out)
        raise CasinoError(
            f"The tournament in {quoted_path(folder)} kept no records. To play the same games "
            f"again and keep them, run: {again}"
        )
    raise CasinoError(
        f"There is no games.jsonl in {quoted_path(folder)}. Give the folder of a finished casino "
        "evaluate --records, or a game saved from casino play."
    )
