"""What a tournament keeps of earlier results, so that it plays only the pairings that they lack.

A pairing's games depend on its two entrants and on `_SHARED`, and not on who else is entered.
"""

import itertools
import json
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from casino_env import CasinoError, Rules
from casino_env.support.text import quoted_path

from .plan import Plan
from .records import MAX_LINE
from .reports.page import html_report
from .reports.spreadsheet import csv_table
from .request import with_versions
from .results import RECORDS, Played, Results, read_results, settings_of

_SHARED = ("rules", "deals", "matches", "seed", "sequential", "time_limit", "large_chunks")
_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)

Pair = frozenset[str]


class CannotKeep(Exception):
    """Its message says why the earlier pairings must be played again."""


@dataclass(frozen=True)
class Kept:
    played: dict[int, Played] = field(default_factory=dict)  # by the new plan's numbers
    warnings: Sequence[str] = ()
    records: Path | None = None

    def lines(self) -> Generator[bytes, None, None]:
        """The records of these pairings, in their order."""
        yield from (line for _, line in self._records())

    def has_every_record(self) -> bool:
        wanted = [(_pair(one.figures), one.figures["games"]) for one in self.played.values()]
        runs = itertools.groupby(pair for pair, _ in self._records())
        try:
            return wanted == [(pair, sum(1 for _ in run)) for pair, run in runs]
        except (OSError, *_DAMAGE):
            return False

    def _records(self) -> Iterator[tuple[Pair, bytes]]:
        """The file may hold others too: it is replaced a moment before the results are."""
        assert self.records
        pairs = {_pair(one.figures) for one in self.played.values()}
        with self.records.open("rb") as file:
            for line in iter(lambda: file.readline(MAX_LINE), b""):
                if line.strip() and (pair := frozenset(json.loads(line)["players"])) in pairs:
                    yield pair, line.strip() + b"\n"


def keep(path: Path, plan: Plan) -> Kept:
    """The pairings of `plan` that the results in `path` hold. Raises `CannotKeep`."""
    try:
        results = read_whole(path)
    except (CasinoError, OSError):
        raise CannotKeep(f"{quoted_path(path)} can no longer be read") from None
    asked, before = settings_of(plan), settings_in(results)
    if different := differences(asked, before, _SHARED):
        raise CannotKeep(f"this tournament differs from theirs in its {different[0]}")
    if "totals" not in results:
        raise CannotKeep("the version that played them kept no scores by deck, which ratings need")
    same = {
        n: agent["name"] for n, agent in enumerate(asked["agents"]) if agent in before["agents"]
    }
    stored = {(one["bot"], one["opponent"]): n for n, one in enumerate(results["pairings"])}
    try:
        played = {
            number: Played.stored(results, stored[names])
            for number, (a, b) in enumerate(plan.pairings)
            if (names := (same.get(a), same.get(b))) in stored
        }
        kept = Kept(played, [*map(str, results["warnings"])], path.with_name(RECORDS))
    except _DAMAGE:
        raise CannotKeep("their totals are damaged, or of a later version") from None
    if plan.records and not kept.has_every_record():
        raise CannotKeep(f"their {RECORDS} is missing or incomplete")
    return kept


def read_whole(path: Path) -> Results:
    """Results, of which every entry is checked."""
    results = read_results(path)
    try:
        html_report(results), csv_table(results)
    except _DAMAGE:
        message = f"{quoted_path(path)} is damaged. Play it again with another --out."
        raise CasinoError(message) from None
    return results


def settings_in(results: Results) -> dict[str, Any]:
    """As they would be stored today: what was declared since then has its default."""
    settings: dict[str, Any] = {"anchor": None} | with_versions(results["tournament"])
    return settings | {"rules": Rules.load(settings["rules"]).to_dict()}


def differences(
    asked: dict[str, Any], stored: dict[str, Any], keys: Iterable[str] = ()
) -> list[str]:
    return [key for key in keys or asked if asked.get(key) != stored.get(key)]


def _pair(figures: dict[str, Any]) -> Pair:
    return frozenset((figures["bot"], figures["opponent"]))
