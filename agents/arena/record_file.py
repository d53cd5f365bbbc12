"""A tournament's games.jsonl: its own games in order, and then any that were joined to them."""

import itertools
import json
import zlib
from collections import Counter
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ..storage.results import DAMAGE
from .journal import Journal
from .records import split_records
from .results import Played


class _Line(NamedTuple):
    text: bytes
    game: int | None  # the same for two records of one game; None for text that is no record
    own: bool


def holds_every_game(path: Path, played: Collection[Played]) -> bool:
    games = sum(one.figures["games"] for one in played)
    return sum(line.own for line in _lines(path, played)) == games


def is_damaged(path: Path) -> bool:
    """Whether it holds text that `write_records` would leave out."""
    return any(line.game is None for line in _lines(path, ()))


def write_records(
    file: BinaryIO,
    played: Sequence[Played],
    journal: Journal,
    kept: Mapping[int, Played],
    source: Path | None,
    with_others: bool,
) -> None:
    """A chunk at a time, as they can outgrow memory. The games of `kept` are in the file `source`.

    `with_others`, its other games follow, but for those that have just been played again.
    """

    def others() -> Iterator[_Line]:
        lines = _lines(source if with_others else None, kept.values())
        return (line for line in lines if line.game is not None and not line.own)

    left = Counter(line.game for line in others())
    with closing(_lines(source, kept.values())) as lines:
        own = (line.text for line in lines if line.own)
        for number, one in enumerate(played):
            if number in kept:
                file.writelines(itertools.islice(own, one.figures["games"]))
                continue
            for text in _chunks(journal, number, one.figures["decks"]):
                file.write(text)
                if left:
                    left.subtract(filter(left.get, map(_game, map(json.loads, text.splitlines()))))
    for line in others() if left else ():
        if left[line.game]:
            left[line.game] -= 1
            file.write(line.text)


def _lines(path: Path | None, played: Collection[Played]) -> Generator[_Line, None, None]:
    """A line is `own` if it is the next game of these pairings, by its players and its deck."""
    if path is None or not path.is_file():
        return
    games = (
        ({*one.get("players", (one["bot"], one["opponent"]))}, game * one["decks"] // one["games"])
        for one in (pairing.figures for pairing in played)
        for game in range(one["games"])
    )
    awaited = next(games, None)
    with path.open("rb") as file:
        for text, *_ in split_records(file):
            try:
                record = json.loads(text)
                own = (set(record["players"]), record.get("deck")) == awaited
            except DAMAGE:
                yield _Line(text, None, False)
                continue
            awaited = next(games, None) if own else awaited
            yield _Line(text, _game(record), own)


def _game(record: dict[str, Any]) -> int:
    """Its rules are left out, since a later version lists more options."""
    return hash(repr([record.get(key) for key in ("players", "deck", "points", "deals")]))


def _chunks(journal: Journal, pairing: int, decks: int) -> Iterator[bytes]:
    first = 0
    while first < decks:
        outcome = journal.get(pairing, first)
        assert outcome
        yield zlib.decompress(outcome.records)
        first += outcome.chunk.decks
