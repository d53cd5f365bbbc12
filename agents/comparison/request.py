"""What a user asks to have compared."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from casino_env import CasinoError, Rules
from casino_env.specs import parse_spec
from casino_env.support.text import to_int

from ..storage.shipped import LATEST, resolved

BASELINES = ("random", "greedy")
DEALS, MAX_DEALS, MAX_BASELINES = 2000, 1_000_000, 8


@dataclass(frozen=True)
class Request:
    folders: tuple[str, ...]
    baselines: tuple[str, ...]
    rules: Rules | None  # None for the runs' own
    deals: int  # for each pair of players, over all seatings
    seed: int
    gauntlet: bool  # whether the groups play only the first, and not each other
    trust: bool

    @classmethod
    def of(
        cls,
        folders: Sequence[str],
        *,
        baselines: Sequence[str] | None = None,
        rules: str | None = None,
        deals: int | str | None = None,
        seed: int | str | None = None,
        gauntlet: bool = False,
        trust: bool = False,
    ) -> Self:
        """From the command's arguments, as they were typed."""
        if not all(folder.strip() for folder in folders):
            raise CasinoError("A folder's name is empty. Name a run, or a folder of runs.")
        specs = tuple(dict.fromkeys(resolved(s.strip(), LATEST) for s in baselines or BASELINES))
        if len(specs) > MAX_BASELINES:
            raise CasinoError(f"Give at most {MAX_BASELINES} baselines.")
        for spec in specs:
            parse_spec(spec)
        return cls(
            tuple(folders),
            specs,
            None if rules is None else Rules.load(rules),
            DEALS if deals is None else to_int(deals, "deals", 1, MAX_DEALS),
            secrets.randbits(52) if seed is None else to_int(seed, "seed", 0, 2**64 - 1),
            gauntlet,
            trust,
        )

    def arguments(self) -> list[str]:
        """Those of `casino compare` that ask for the same games."""
        words = list(self.folders)
        words += ["--deals", str(self.deals), "--seed", str(self.seed)]
        for spec in self.baselines if self.baselines != BASELINES else ():
            words += ["--baseline", spec]
        words += ["--rules", str(self.rules)] if self.rules else []
        return words + ["--gauntlet"] * self.gauntlet + ["--trust"] * self.trust
