"""A plan and each of its finished chunks, in SQLite, so that it can resume."""

import dataclasses
import json
import sqlite3
import warnings
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from casino_env import CasinoError, CasinoWarning, Rules, __version__
from casino_env.support.text import quoted_path

from ..storage.journals import TABLES, VERSION, read_by_bot, read_plan
from ..storage.results import DAMAGE
from .chunks import BOT_COLUMNS, COLUMNS, Outcome
from .entrants import Entrant
from .plan import Chunk, Plan
from .statistics.sequential import SequentialSettings


class JournalError(CasinoError):
    """The disk is full, or the journal is damaged."""


class Journal:
    """A chunk is stored whole or not at all, and at most once. Use it in a `with` block."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __enter__(self) -> "Journal":
        try:
            self._database = sqlite3.connect(self.path, isolation_level=None)
        except sqlite3.Error as error:
            self.__exit__(None, error)
        return self

    def __exit__(self, _: object, error: BaseException | None, *__: object) -> None:
        if hasattr(self, "_database"):
            self._database.close()
        if isinstance(error, sqlite3.Error):
            fix = "Make room on the disk and try again, or if it is damaged, start in a new folder."
            raise JournalError(f"Cannot use {quoted_path(self.path)}: {error}. {fix}") from None

    def begin(self, plan: Plan, notes: Mapping[str, Any]) -> None:
        """Store the plan, and whatever else its command needs to go on with it."""
        fields = {field.name: getattr(plan, field.name) for field in dataclasses.fields(plan)} | {
            "entrants": [
                {"name": e.name, "spec": e.spec, "sha256": e.sha256} for e in plan.entrants
            ],
            "rules": plan.rules.to_dict(),
            "sequential": plan.sequential and dataclasses.asdict(plan.sequential),
            "notes": notes,
        }
        self._database.executescript(TABLES)
        row = (VERSION, __version__, json.dumps(fields))  # VERSION alone says who can resume
        self._database.execute("INSERT INTO plan VALUES (?, ?, ?)", row)

    def plan(self) -> Plan | None:
        """None if it never began. This is data: its entrants are only named, and not entered."""
        return self._begun()[0]

    def notes(self) -> dict[str, Any]:
        return self._begun()[1]

    def _begun(self) -> tuple[Plan | None, dict[str, Any]]:
        try:
            if (fields := read_plan(self._database)) is None:
                return None, {}
            notes, test = dict(fields.pop("notes")), fields["sequential"]
            fields["entrants"] = tuple(
                Entrant(str(e["name"]), str(e["spec"]), sha256=e["sha256"])
                for e in fields["entrants"]
            )
            fields["pairings"] = tuple((a, b) for a, b in fields["pairings"])
            fields["partners"] = tuple((a, b) for a, b in fields.get("partners", ()))
            fields["rules"] = Rules(**fields["rules"])
            fields["sequential"] = SequentialSettings(**test) if test else None
            return Plan(**fields), notes
        except CasinoError:
            raise
        except DAMAGE:
            raise sqlite3.DatabaseError("its plan is damaged") from None

    def add_warnings(self, *messages: str) -> None:
        self._database.executescript(TABLES)
        rows = [(message,) for message in messages]
        self._database.executemany("INSERT OR IGNORE INTO warnings VALUES (?)", rows)

    def warn(self, message: str) -> None:
        self.add_warnings(message)
        warnings.warn(message, CasinoWarning, stacklevel=2)

    def warnings(self) -> list[str]:
        rows = self._database.execute("SELECT message FROM warnings ORDER BY rowid")
        return [str(message) for (message,) in rows]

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
        chunk, (by_deck, by_bot, forfeits, records) = Chunk(*row[:3]), row[3:-1]
        with suppress(*DAMAGE):
            if row[-1] == _checksum(row[:-1]) and chunk.decks > 0:
                return Outcome(
                    chunk,
                    np.frombuffer(by_deck, "<f8").reshape(chunk.decks, COLUMNS),
                    read_by_bot(by_bot, BOT_COLUMNS),
                    json.loads(forfeits),
                    records,
                )
        raise sqlite3.DatabaseError("its games are damaged")


def _checksum(row: tuple[Any, ...]) -> int:
    return zlib.crc32(b"".join(v if isinstance(v, bytes) else str(v).encode() for v in row))
