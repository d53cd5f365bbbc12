"""What a user asks to have compared."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from casino_env import CasinoError, Rules
from casino_env.specs import parse_spec
from casino_env.support.text import exists, quoted_path, to_float, to_int, to_path

from ..storage.comparisons import MAX_BASELINES, MAX_DEALS, TIME_LIMITS, Lineup, read_comparison
from ..storage.shipped import resolved
from ..storage.trust import Trust
from ..text.spec import TIME_LIMIT

DEFAULTS = {
    "baselines": ("random", "greedy"),
    "rules": None,  # the runs' own
    "deals": 2000,  # for each pair of players, over all seatings
    "gauntlet": False,  # whether the groups play only the first, and not each other
    "time_limit": 10.0,
    "reply_limit": TIME_LIMIT,
}


@dataclass(frozen=True)
class Request:
    """It names `folders`, or else the very players of an `earlier` lineup, which `source` holds."""

    folders: Sequence[str]
    given: dict[str, Any]  # the settings that flags gave
    trust: Trust
    earlier: Lineup | None = None
    source: Path | None = None
    seed: int = field(default_factory=lambda: secrets.randbits(52))  # unless another is named

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        *,
        baselines: Sequence[str] | None = None,
        rules: str | None = None,
        deals: str | None = None,
        seed: str | None = None,
        gauntlet: bool = False,
        time_limit: str | None = None,
        trust: bool = False,
    ) -> Self:
        """From the command's arguments, as they were typed."""
        if not all(name.strip() for name in names):
            raise CasinoError("A folder's name is empty. Name a run, or a folder of runs.")
        specs = tuple(dict.fromkeys(resolved(spec.strip()) for spec in baselines or ()))
        if len(specs) > MAX_BASELINES:
            raise CasinoError(f"Give at most {MAX_BASELINES} baselines.")
        for spec in specs:
            parse_spec(spec)
        flags: dict[str, Any] = {
            "baselines": specs or None,
            "rules": None if rules is None else Rules.load(rules),
            "deals": None if deals is None else to_int(deals, "deals", 1, MAX_DEALS),
            "seed": None if seed is None else to_int(seed, "seed", 0, 2**64 - 1),
            "gauntlet": gauntlet or None,
        }
        if time_limit is not None:
            limit = to_float(time_limit, "time limit", *TIME_LIMITS)
            flags |= {"time_limit": limit, "reply_limit": limit}
        given = {key: value for key, value in flags.items() if value is not None}
        request = cls(names, given, Trust.of(trust, specs))
        files = [path for path in map(to_path, names) if exists(path) and path.is_file()]
        if not files or files[0].suffix != ".json":
            return request
        if len(names) > 1:
            raise CasinoError(f"Give {quoted_path(files[0])} alone: it names its own runs.")
        lineup = Lineup.stored(read_comparison(files[0]).get("lineup"), files[0])
        return request.repeating(lineup, files[0])

    def repeating(self, lineup: Lineup, source: Path) -> Self:
        """With the players of a stored lineup, and its settings where no flag gives another."""
        return replace(self, folders=(), earlier=lineup, source=source)

    @property
    def names_players(self) -> bool:
        return bool(self.folders or self.earlier)

    @property
    def settings(self) -> dict[str, Any]:
        stored = {key: getattr(self.earlier, key) for key in (*DEFAULTS, "seed") if self.earlier}
        return DEFAULTS | {"seed": self.seed} | stored | self.given
