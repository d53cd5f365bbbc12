"""What a tournament keeps of earlier results, so that it plays only the pairings that they lack.

A pairing's games depend on its two entrants and on `_SHARED`, and not on who else is entered.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from casino_env import CasinoError
from casino_env.support.text import quoted_path

from ..storage.results import DAMAGE, Results, read_results
from .plan import Plan, every_team, team_name
from .record_file import holds_every_game
from .reports.page import html_report
from .reports.spreadsheet import csv_table, partners_table
from .results import RECORDS, Played, rated, rounded, settings_of

_SHARED = (
    "rules",
    "deals",
    "matches",
    "seed",
    "partners",
    "sequential",
    "time_limit",
    "reply_limit",
    "bot_decks",
)


class CannotKeep(Exception):
    """Its message says why the earlier pairings must be played again."""


@dataclass(frozen=True)
class Kept:
    played: dict[int, Played] = field(default_factory=dict)  # by the new plan's numbers
    warnings: Sequence[str] = ()
    why_not: str | None = None  # if there were results to keep


def keep(path: Path | None, plan: Plan) -> Kept:
    """The pairings of `plan` that the results in `path` hold, with their records if it has any."""
    if path is None:
        return Kept()
    try:
        results = read_whole(path)
    except (CasinoError, OSError):
        return Kept(why_not=f"{quoted_path(path)} can no longer be read")
    try:
        played = _played(results, plan)
    except CannotKeep as why:
        return Kept(why_not=str(why))
    if plan.records and not holds_every_game(path.with_name(RECORDS), played.values()):
        return Kept(why_not=f"their {RECORDS} is missing or incomplete")
    return Kept(played, [*map(str, results["warnings"])])


def anchored(results: Results, plan: Plan) -> Results:
    """The results of `plan`, from those that differ only in their anchor."""
    try:
        played = _played(results, plan)
        return rated(results, plan, [played[number] for number in range(len(plan.pairings))])
    except CannotKeep as why:
        if plan.anchor == results["tournament"].get("anchor"):
            return results
        message = (
            f"The ratings are only shifted, and their intervals are wider for it, since {why}."
        )
    except DAMAGE:
        raise CasinoError("These results lack some of their pairings. Play them again.") from None
    zero = next(bot["elo"] for bot in results["bots"] if bot["name"] == plan.anchor)

    def lead(elo: dict[str, Any]) -> dict[str, Any]:
        """Its interval holds the lead however the two ratings go together."""
        less = zero if elo is zero else zero | {"low": zero["high"], "high": zero["low"]}
        return {k: None if None in (v, less[k]) else rounded(v - less[k]) for k, v in elo.items()}

    return results | {
        "tournament": results["tournament"] | {"anchor": plan.anchor},
        "warnings": list(dict.fromkeys([*results["warnings"], message])),
        "bots": [bot | {"elo": lead(bot["elo"])} for bot in results["bots"]],
    }


def read_whole(path: Path) -> Results:
    """Results, of which every entry is checked."""
    results = read_results(path)
    try:
        html_report(results), csv_table(results)
        names = [agent["name"] for agent in results["tournament"]["agents"]]
        if results["tournament"]["partners"]:
            partners_table(results)
            names = [team_name(names[n] for n in team) for team in every_team(len(names))]
        if sorted(names) != sorted(bot["name"] for bot in results["bots"]):
            raise ValueError("The bots are not the agents.")
    except DAMAGE:
        message = f"{quoted_path(path)} is damaged. Play it again with another --out."
        raise CasinoError(message) from None
    return results


def differences(
    asked: dict[str, Any], stored: dict[str, Any], keys: Iterable[str] = ()
) -> list[str]:
    return [key for key in keys or asked if asked.get(key) != stored.get(key)]


def _played(results: Results, plan: Plan) -> dict[int, Played]:
    """Raises `CannotKeep`."""
    asked, before = settings_of(plan), results["tournament"]
    if different := differences(asked, before, _SHARED):
        raise CannotKeep(f"this tournament differs from theirs in its {different[0]}")
    if "totals" not in results:
        raise CannotKeep("the results hold no scores by deck, which ratings need")
    same = {
        agent["name"]
        for agent in asked["agents"]
        if agent in before["agents"] or agent | {"sha256": None} in before["agents"]
    }
    stored = {(one["bot"], one["opponent"]): n for n, one in enumerate(results["pairings"])}
    try:
        return {
            number: Played.stored(results, stored[names])
            for number in range(len(plan.pairings))
            if (names := plan.names(number)) in stored
            and same.issuperset(plan.entrants[n].name for n in plan.members(number))
        }
    except DAMAGE:
        raise CannotKeep("their totals are damaged, or of a later version") from None
