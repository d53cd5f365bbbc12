"""A run's `metrics.csv`: a row for each update, with a column for each of TensorBoard's curves."""

import csv
import io
from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np

from casino_env.rules import check_version

from ...storage.files import naming, write_atomically
from .folder import RunFolder
from .logs import read_scalars

VERSION = 1
SPEED = "speed/decisions_per_second"
MEMBERS = "league_members/"  # these curves get no columns: each snapshot would add one

Row = dict[str, float]


class Metrics:
    """Writes the file anew with its rows before `first_step`, and then adds to it."""

    def __init__(self, folder: RunFolder, first_step: int) -> None:
        self._folder = folder
        self._write([row for row in read_metrics(folder) if row["decisions"] < first_step])

    def add(self, decisions: int, seconds: float, scalars: Mapping[str, float]) -> None:
        row, path = _row(decisions, seconds, scalars), self._folder.metrics
        if not row.keys() <= set(self._columns):
            return self._write([*read_metrics(self._folder), row])
        # On Windows a spreadsheet may hold the file. The row then comes from the events, later.
        with suppress(PermissionError), naming(path), path.open("ab") as file:
            file.write(self._lines([row]))

    def _write(self, rows: list[Row]) -> None:
        tags = sorted({tag for row in rows for tag in row} - {"decisions", "seconds"})
        self._columns = ["decisions", "seconds", *tags, "format_version"]
        header = {column: column for column in self._columns}
        write_atomically(self._folder.metrics, self._lines([header, *rows]))

    def _lines(self, rows: Iterable[Mapping[str, object]]) -> bytes:
        text = io.StringIO()
        writer = csv.DictWriter(text, self._columns, lineterminator="\n")
        writer.writerows({"format_version": VERSION, **row} for row in rows)
        return text.getvalue().encode(errors="backslashreplace")


def read_metrics(folder: RunFolder) -> list[Row]:
    """Each update's `decisions`, `seconds` and scalars, in order.

    Rows that the file lacks come from the events: the first release wrote only those.
    """
    stored, logged = _stored_rows(folder), read_scalars(folder.logs)
    rows, before, seconds = [], 0, 0.0
    for decisions in sorted(stored.keys() | logged.keys()):
        if decisions in stored:
            rows.append(stored[decisions])
        else:
            took = (decisions - before) / logged[decisions].get(SPEED, np.inf)
            rows.append(_row(decisions, seconds + took, logged[decisions]))
        before, seconds = decisions, rows[-1]["seconds"]
    return rows


def _row(decisions: int, seconds: float, scalars: Mapping[str, float]) -> Row:
    """With the digits that the events keep, so that a row is the same from either source."""
    return {"decisions": decisions, "seconds": round(seconds, 6)} | {
        tag: float(str(np.float32(value)))
        for tag, value in scalars.items()
        if not tag.startswith(MEMBERS)
    }


def _stored_rows(folder: RunFolder) -> dict[int, Row]:
    """None of a file that is missing, or that another program saved in a form of its own."""
    rows, version = {}, 1
    try:
        text = folder.metrics.read_text("utf-8-sig")
        header, *lines = csv.reader(io.StringIO(text[: text.rfind("\n") + 1]))  # whole lines
        for line in filter(any, lines):
            row = {name: float(cell) for name, cell in zip(header, line, strict=True) if cell}
            version, decisions = int(row.pop("format_version")), int(row["decisions"])
            rows[decisions] = row | {"decisions": decisions, "seconds": row["seconds"]}
    except (FileNotFoundError, ValueError, KeyError, OverflowError, csv.Error):
        return {}
    check_version(version, VERSION, folder.metrics.name)
    return rows
