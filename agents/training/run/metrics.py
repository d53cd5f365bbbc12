"""A run's `metrics.csv`: a row for each update, with a column for each of TensorBoard's curves."""

import csv
import io
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ...storage.files import naming, write_atomically
from ...storage.runs import METRICS_VERSION, Row, metrics_row, read_metrics

# The columns and curves that the run itself fills.
RESERVED = re.compile(
    r"(decisions|seconds|format_version)$"
    r"|(margin|won|margin_against|margin_with|exploitability|league|league_members|speed|play)/"
)


class Metrics:
    """Writes the file anew with its rows before `first_step`, and then adds to it."""

    def __init__(self, path: Path, first_step: int) -> None:
        self._path, self._unwritten = path, list[Row]()
        self._write([row for row in read_metrics(path) if row["decisions"] < first_step])

    def add(self, decisions: int, seconds: float, scalars: Mapping[str, float]) -> None:
        self._unwritten.append(metrics_row(decisions, seconds, scalars))
        with suppress(PermissionError):  # on Windows a spreadsheet may hold the file for a while
            if all(row.keys() <= set(self._columns) for row in self._unwritten):
                with naming(self._path), self._path.open("ab") as file:
                    file.write(self._lines(self._unwritten))
            else:
                self._write([*read_metrics(self._path), *self._unwritten])
            self._unwritten = []

    def sync(self) -> None:
        """Put the rows on the disk, so that a checkpoint is never ahead of them."""
        with suppress(PermissionError), naming(self._path), self._path.open("ab") as file:
            os.fsync(file.fileno())

    def _write(self, rows: list[Row]) -> None:
        tags = sorted({tag for row in rows for tag in row} - {"decisions", "seconds"})
        self._columns = ["decisions", "seconds", *tags, "format_version"]
        header = {column: column for column in self._columns}
        write_atomically(self._path, self._lines([header, *rows]))

    def _lines(self, rows: Iterable[Mapping[str, object]]) -> bytes:
        text = io.StringIO()
        writer = csv.DictWriter(text, self._columns, lineterminator="\n")
        writer.writerows({"format_version": METRICS_VERSION, **row} for row in rows)
        return text.getvalue().encode(errors="backslashreplace")
