"""benchmark.json: what a benchmark trains, and once it has finished, what it found."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import Field

from casino_env import CasinoError
from casino_env.support.text import quoted_path

from ..support.settings import Flag, Settings, one_of, real, whole
from .comparisons import MAX_DEALS
from .files import read_json

FORMAT, VERSION = "casino-benchmark", 1
JSON = "benchmark.json"
SECONDS = {"mini8": 120, "mini10": 300, "classic": 300}  # of CPU time, for a run of each game
_FIX = "Its runs can still be compared, with `casino compare`."

Benchmark: TypeAlias = dict[str, Any]


class Entry(Settings):
    """Algorithms that were entered together, which are one sweep in each game."""

    algorithms: Annotated[list[str], Field(min_length=1)]
    overrides: list[str] = []  # noqa: RUF012
    dropped: Flag = False  # it has no rows, and keeps its place, by which folders are named


class Plan(Settings):
    entries: Annotated[list[Entry], Field(min_length=1)]
    rules: Annotated[list[Annotated[str, one_of(*SECONDS)]], Field(min_length=1)] = list(SECONDS)  # noqa: RUF012
    seeds: Annotated[int, whole(1, 100)] = 5
    scale: Annotated[float, real(0.0001, 1000)] = 1.0
    deals: Annotated[int, whole(8, MAX_DEALS)] = 2000

    @property
    def kept(self) -> dict[int, Entry]:
        """The entries that have rows, by their numbers from 1 on."""
        return {n: entry for n, entry in enumerate(self.entries, 1) if not entry.dropped}

    @property
    def algorithms(self) -> list[str]:
        return [name for entry in self.kept.values() for name in entry.algorithms]

    def seconds(self, rules: str) -> float:
        return round(SECONDS[rules] * self.scale, 6)


def read_plan(path: Path) -> Plan:
    stored = read_json(path, FORMAT, VERSION, {"plan": dict}, _FIX)
    with suppress(CasinoError):
        if (plan := Plan.parse(stored["plan"])).kept:
            return plan
    raise CasinoError(f"{quoted_path(path)} is damaged. {_FIX}")
