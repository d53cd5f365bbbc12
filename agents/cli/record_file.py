"""A file of game records, opened for the viewer."""

import re
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from pydantic_core import from_json

from casino_env import CasinoError
from casino_env.core.rules.layout import MAX_DEALS
from casino_env.play.game_list import Outcome, Summary
from casino_env.support.text import quoted_path, to_path

from ..arena.records import MAX_LINE, GameRecord, parse_record, split_records
from ..storage.results import read_results
from ..storage.trust import trust_flag
from ..support.shell import for_shell

_BULK = b',"moves":'  # a record's summary comes before this, in a quarter of its line
_LONG = 100 * MAX_DEALS  # bytes; no shorter line holds a match that reached the limit of deals
_COUNTS_OUT = re.compile(rb'"count_out":(?! ?false)')  # so that the points may not say who won


class RecordFile:
    """Holds only each game's summary and where it starts, as records can outgrow memory."""

    def __init__(self, file: IO[bytes], name: Path, spare: IO[bytes]) -> None:
        """`spare`, an empty file, gets the games that cannot be read again as lines of `file`."""
        self._file, self._name, self._spare = file, name, spare
        self._starts, self._lines = array("q"), array("q")  # a start `n` in `spare` is kept as ~n
        self.summaries: list[Summary] = []
        seekable = file.seekable()
        for text, line, start in split_records(file):
            if not self._starts:  # so that some other file is refused at once
                parse_record(text, name, line)
            if start is None or not seekable:
                start = ~spare.tell()
                spare.write(text)
            self._starts.append(start)
            self._lines.append(line)
            self.summaries.append(_summarise(text))

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, game: int) -> GameRecord:
        start = self._starts[game]
        file = self._file if start >= 0 else self._spare
        file.seek(max(start, ~start))
        return parse_record(file.readline(MAX_LINE), self._name, self._lines[game])


def _summarise(line: bytes) -> Summary:
    """From the start of a short line as we write it, and else from all of it."""
    if len(line) < _LONG and not _COUNTS_OUT.search(line):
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
    with path.open("rb", buffering=2**18) as file, TemporaryFile() as spare:
        yield RecordFile(file, path, spare)


def _records_of(path: Path) -> Path:
    folder = path.parent if path.name == "results.json" and path.is_file() else path
    if not folder.is_dir():
        return path
    records, results = folder / "games.jsonl", folder / "results.json"
    if records.exists():
        return records
    if results.exists():
        out = f"{folder if folder.name else folder.absolute()}-records"
        trust = trust_flag(bot["agent"] for bot in read_results(results)["tournament"]["agents"])
        again = for_shell("casino", "evaluate", results, *trust, "--records", "--out", out)
        raise CasinoError(
            f"The tournament in {quoted_path(folder)} kept no records. To play the same games "
            f"again and keep them, run: {again}"
        )
    raise CasinoError(
        f"There is no games.jsonl in {quoted_path(folder)}. Give the folder of a finished casino "
        "evaluate --records, or a game saved from casino play."
    )
