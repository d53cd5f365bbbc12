"""The plan and every finished chunk of a running tournament, in SQLite, so that it can resume."""

import dataclasses
import json
import os
import sqlite3
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from casino_env import CasinoError, Rules
from casino_env.rules import check_version
from casino_env.support.text import quoted_path

from .chunks import Outcome
from .entrants import Entrant
from .plan import Chunk, Plan, SequentialSettings

VERSION = 2  # of the tables, and of how chunks are cut and measured

_TABLES = """
CREATE TABLE IF NOT EXISTS plan (version INTEGER, release TEXT, plan TEXT);
CREATE TABLE IF NOT EXISTS source (path BLOB);
CREATE TABLE IF NOT EXISTS warnings (message TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS chunks (
    pairing INTEGER, first INTEGER, decks INTEGER, by_deck BLOB, by_bot BLOB, forfeits TEXT,
    records BLOB, checksum INTEGER, PRIMARY KEY (pairing, first)
);
"""


class Journal:
    """A chunk is stored whole or not at all, and at most once. Use it in a `with` block."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __enter__(self) -> "Journal":
        try:
            self._database = sqlite3.connect(self.path, isolation_level=None)
            self._database.executescript(_TABLES)
        except sqlite3.Error as error:
            self.__exit__(None, error)
        return self

    def __exit__(self, _: object, error: BaseException | None, *__: object) -> None:
        if hasattr(self, "_database"):
            self._database.close()
        if isinstance(error, sqlite3.Error):
            fix = "Make room on the disk and resume, or if it is damaged, start in a new folder."
            raise CasinoError(f"Cannot use {quoted_path(self.path)}: {error}. {fix}") from None

    def begin(self, plan: Plan, release: str, source: Path | None) -> None:
        """Store the plan, and the results that it adds to, if any.

        `release` is only a note: VERSION says who can resume.
        """
        text = json.dumps(dataclasses.asdict(plan, dict_factory=_stored_fields))
        self._database.execute("BEGIN")
        self._database.execute("INSERT INTO plan VALUES (?, ?, ?)", (VERSION, release, text))
        if source:
            self._database.execute("INSERT INTO source VALUES (?)", (os.fsencode(source),))
        self._database.execute("COMMIT")

    def source(self) -> Path | None:
        row = self._database.execute("SELECT path FROM source").fetchone()
        return row and Path(os.fsdecode(row[0]))

    def add_warnings(self, *messages: str) -> None:
        rows = [(message,) for message in messages]
        self._database.executemany("INSERT OR IGNORE INTO warnings VALUES (?)", rows)

    def warnings(self) -> list[str]:
        rows = self._database.execute("SELECT message FROM warnings ORDER BY rowid")
        return [message for (message,) in rows]

    def plan(self) -> Plan | None:
        """The stored plan; None if the tournament was killed before it began."""
        if (row := self._database.execute("SELECT * FROM plan").fetchone()) is None:
            return None
        check_version(row[0], VERSION, "journal")
        try:
            fields = json.loads(row[2])
            fields["entrants"] = tuple(Entrant(**entrant) for entrant in fields["entrants"])
            fields["rules"] = Rules(**fields["rules"])
            if fields["sequential"]:
                fields["sequential"] = SequentialSettings(**fields["sequential"])
            return Plan(**fields)
        except (ValueError, TypeError, KeyError):
            raise sqlite3.DatabaseError("its plan is damaged") from None

    def add(self, outcome: Outcome) -> None:
        arrays = (array.astype("<f8").tobytes() for array in (outcome.by_deck, outcome.by_bot))
        row = (*outcome.chunk, *arrays, json.dumps(outcome.forfeits), outcome.records)
        self._database.execute(
            "INSERT OR IGNORE INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*row, _checksum(row))
        )

    def get(self, pairing: int, first: int) -> Outcome | None:
        query = "SELECT * FROM chunks WHERE pairing = ? AND first = ?"
        if (row := self._database.execute(query, (pairing, first)).fetchone()) is None:
            return None
        if row[-1] != _checksum(row[:-1]):
            raise sqlite3.DatabaseError("its games are damaged")
        chunk, (by_deck, by_bot, forfeits, records) = Chunk(*row[:3]), row[3:-1]
        return Outcome(
            chunk,
            np.frombuffer(by_deck, "<f8").reshape(chunk.decks, -1),
            np.frombuffer(by_bot, "<f8").reshape(2, -1),
            json.loads(forfeits),
            records,
        )


def _stored_fields(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """A bot's libraries are found again on resuming, and its variables may hold secrets."""
    return {name: value for name, value in fields if name != "libraries"}


def _checksum(row: tuple[Any, ...]) -> int:
    return zlib.crc32(b"".join(v if isinstance(v, bytes) else str(v).encode() for v in row))
