"""The tables of a journal, and how the plan of an older one is read."""

import itertools
import json
import os
import sqlite3
from typing import Any

import numpy as np

from casino_env.rules import check_version

from .results import migrate_settings
from .shipped import resolved

VERSION = 3  # of the tables, and of how chunks are cut and measured

TABLES = """
CREATE TABLE IF NOT EXISTS plan (version INTEGER, release TEXT, plan TEXT);
CREATE TABLE IF NOT EXISTS warnings (message TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS chunks (
    pairing INTEGER, first INTEGER, decks INTEGER, by_deck BLOB, by_bot BLOB, forfeits TEXT,
    records BLOB, checksum INTEGER, PRIMARY KEY (pairing, first)
);
"""


def read_plan(database: sqlite3.Connection) -> dict[str, Any] | None:
    """The plan's fields, and its `notes`. None if the writer was stopped before it began."""
    if (row := _first_row(database, "plan")) is None:
        return None
    version, _, text = row
    check_version(version, VERSION, "journal")
    return json.loads(text) if version == VERSION else _from_version_2(json.loads(text), database)


def read_by_bot(data: bytes, columns: int) -> np.ndarray:
    """A chunk's sums for its two bots. Before version 3 they ended without a text bot's counts."""
    sums = np.frombuffer(data, "<f8").reshape(2, -1)
    return np.pad(sums, ((0, 0), (0, columns - sums.shape[1])))


def _from_version_2(plan: dict[str, Any], database: sqlite3.Connection) -> dict[str, Any]:
    """Or from version 1, whose chunks are the same."""
    plan, source = migrate_settings(plan, large_chunks=False), _first_row(database, "source")
    pairs = itertools.combinations(range(len(plan["entrants"])), 2)
    return plan | {
        "entrants": [
            {"name": one["name"], "spec": resolved(one["spec"], 1), "sha256": one["sha256"]}
            for one in plan["entrants"]
        ],
        "pairings": [pair for pair in pairs if pair[0] == 0 or not plan["gauntlet"]],
        "notes": {"source": source and os.fsdecode(source[0])},
    }


def _first_row(database: sqlite3.Connection, table: str) -> Any:
    found = database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone()
    return found and database.execute(f"SELECT * FROM {table}").fetchone()
