"""comparison.json, and the lineup by which it and its journal say what is played."""

from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import Field

from casino_env import CasinoError
from casino_env.support.text import quoted_path

from ..support.settings import RulesField, Settings, real, whole
from ..text.spec import TIME_LIMIT
from .files import read_json
from .results import DAMAGE
from .trust import trust_flag

FORMAT, VERSION = "casino-comparison", 2
JSON = "comparison.json"
MAX_DEALS, MAX_BASELINES = 1_000_000, 8
TIME_LIMITS = 0.01, 86_400
FIX = "Compare its runs again, by their folders."

Comparison: TypeAlias = dict[str, Any]


class Lineup(Settings):
    """All that fixes a comparison's games. Each player comes with its SHA-256."""

    groups: Annotated[list[Annotated[dict[str, str], Field(min_length=1)]], Field(min_length=1)]
    snapshots: list[str]
    baselines: Annotated[dict[str, str | None], Field(min_length=1, max_length=MAX_BASELINES)]
    rules: RulesField
    deals: Annotated[int, whole(1, 2 * MAX_DEALS)]  # after rounding up to whole decks
    seed: Annotated[int, whole(0, 2**64 - 1)]
    gauntlet: bool
    time_limit: Annotated[float, real(*TIME_LIMITS)]
    reply_limit: Annotated[float, real(*TIME_LIMITS)] = TIME_LIMIT

    @classmethod
    def stored(cls, data: Any, path: Path) -> "Lineup":
        try:
            if isinstance(data["rules"], dict):  # as text they could name any file
                return cls.parse(data)
        except DAMAGE:
            pass
        raise CasinoError(f"{quoted_path(path)} is damaged. {FIX}")


def read_comparison(path: Path) -> Comparison:
    """In the newest format."""
    comparison = read_json(path, FORMAT, VERSION, {"groups": list}, FIX)
    try:
        return _from_version_1(comparison, path) if comparison["version"] == 1 else comparison
    except DAMAGE:
        raise CasinoError(f"{quoted_path(path)} is damaged. {FIX}") from None


def _from_version_1(old: Comparison, path: Path) -> Comparison:
    """It had no forfeits and no exploitability, and its arguments named folders that can grow."""
    baselines, flags = dict.fromkeys(old["groups"][0]["baselines"]), old["arguments"]
    lineup = {
        "groups": [{run["folder"]: run["sha256"] for run in g["runs"]} for g in old["groups"]],
        "snapshots": [snapshot["sha256"] for snapshot in old["snapshots"]],
        "baselines": baselines,
        **{key: old[key] for key in ("rules", "deals", "seed")},
        "gauntlet": "--gauntlet" in flags,
        "time_limit": 10.0,
    }
    return old | {
        "version": VERSION,
        "arguments": [str(path), *(["--trust"] if "--trust" in flags else trust_flag(baselines))],
        "lineup": lineup,
        "groups": [group | {"exploitability": None} for group in old["groups"]],
        "ranking": [],
        "forfeited": [],
        "text": {},
        "forfeits": [],
    }
