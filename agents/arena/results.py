"""results.json: everything that a tournament found, and all that is needed to play it again."""

import dataclasses
import itertools
import json
import platform
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from casino_env import CasinoError
from casino_env.core.rules.layout import ENCODING_VERSION
from casino_env.core.rules.scoring import CATEGORIES
from casino_env.rules import RULES_VERSION, check_version
from casino_env.support.text import printable, quoted_path, to_path

from .chunks import DEALS, JUDGED_DEALS, JUDGED_MOVES, MOVES, POINTS, SECONDS, THROWN_AWAY
from .hosting.hosted import FAULT_KINDS
from .plan import Plan
from .statistics.estimates import Estimate
from .statistics.ratings import rate
from .tally import Tally

FORMAT, VERSION = "casino-results", 1
RESULTS = "results.json"
_MAX_BYTES = 256 * 2**20
_SECTIONS = {"tournament": dict, "bots": list, "pairings": list, "forfeits": list, "timing": dict}

Results: TypeAlias = dict[str, Any]


def summarise(plan: Plan, tallies: Sequence[Tally]) -> Results:
    """The results of a plan, from a tally for each of its pairings.

    Only `timing` and `versions` differ between two runs of one plan.
    """
    names = [entrant.name for entrant in plan.entrants]
    ratings = rate(plan.pairings, np.array([tally.wins for tally in tallies]), plan.seed)
    totals = np.zeros((len(names), POINTS + len(CATEGORIES)))
    for pair, tally in zip(plan.pairings, tallies, strict=True):
        totals[list(pair)] += tally.by_bot
    order = sorted(range(len(names)), key=lambda bot: -round(ratings.elo[bot].value, 4))
    return {
        "format": FORMAT,
        "version": VERSION,
        "tournament": settings_of(plan),
        "versions": _versions(),
        "bots": [_bot(names[bot], ratings.elo[bot], totals[bot], tallies) for bot in order],
        "unseparated": [
            [names[a], names[b]]
            for a, b in itertools.combinations(order, 2)
            if (min(a, b), max(a, b)) in ratings.unseparated
        ],
        "pairings": [
            {"bot": names[a], "opponent": names[b]} | _pairing(tally)
            for (a, b), tally in zip(plan.pairings, tallies, strict=True)
        ],
        "forfeits": [forfeit for tally in tallies for forfeit in tally.forfeits],
        "timing": {
            "seconds_per_move": {
                name: float(f"{row[SECONDS] / row[MOVES]:.3g}") if row[MOVES] else None
                for name, row in zip(names, totals, strict=True)
            }
        },
    }


def settings_of(plan: Plan) -> dict[str, Any]:
    """A plan as the settings of a tournament file."""
    return {
        "version": 1,
        "agents": [{"name": e.name, "agent": e.spec, "sha256": e.sha256} for e in plan.entrants],
        "rules": plan.rules.to_dict(),
        plan.unit: plan.games,
        "seed": plan.seed,
        "gauntlet": plan.gauntlet,
        "sequential": plan.sequential and dataclasses.asdict(plan.sequential),
        "time_limit": plan.time_limit,
        "records": plan.records,
    }


def read_results(path: str | Path) -> Results:
    """What a tournament found.

    Args:
        path: A `results.json`, or the folder that holds one.

    Returns:
        Its JSON: `bots` best first, `pairings`, `unseparated`, `forfeits`, `timing`, `versions`
            and the `tournament`'s settings. Each estimate is a dict of `value`, `low` and `high`.

    Raises:
        CasinoError: The file holds no results, is damaged, or is of a newer format.
        OSError: The file cannot be read.
    """
    path = to_path(path)
    path = path / RESULTS if path.is_dir() else path
    with path.open("rb") as file:
        text = file.read(_MAX_BYTES)
    try:
        results = json.loads(text)
    except (ValueError, RecursionError):
        results = None
    if not isinstance(results, dict) or results.get("format") != FORMAT:
        raise CasinoError(f"{quoted_path(path)} is not a tournament's results, or it is cut short.")
    try:
        check_version(results.get("version"), VERSION, "results")
    except CasinoError as error:
        raise CasinoError(f"{printable(path)}: {error}") from None
    for key, kind in _SECTIONS.items():
        if not isinstance(results.get(key), kind):
            raise CasinoError(f"{quoted_path(path)} is damaged: it lacks its '{key}'.")
    return results


def release() -> str:
    """The installed version of casino-env."""
    return metadata.version("casino-env")


def _bot(name: str, elo: Estimate, totals: Any, tallies: Sequence[Tally]) -> dict[str, Any]:
    points = totals[POINTS:] / max(totals[DEALS], 1)
    return {
        "name": name,
        "elo": _estimate(elo),
        "points_per_deal": dict(zip(CATEGORIES, map(_rounded, points), strict=True)),
        "endgame": _endgame(totals) if totals[JUDGED_DEALS] else None,
        "forfeits": {kind: sum(t.faults[name, kind] for t in tallies) for kind in FAULT_KINDS},
    }


def _endgame(totals: Any) -> dict[str, float]:
    deals = totals[JUDGED_DEALS]
    return {
        "deals": int(deals),
        "moves_per_deal": _rounded(totals[JUDGED_MOVES] / deals),
        "thrown_away_per_deal": _rounded(totals[THROWN_AWAY] / deals),
    }


def _pairing(tally: Tally) -> dict[str, Any]:
    factor, test = tally.variance_reduction(), tally.test
    return {
        "decks": tally.decks,
        "games": tally.decks * len(tally.plan.seatings),
        **{name: _estimate(estimate) for name, estimate in tally.estimates().items()},
        "variance_reduction": factor and _rounded(factor),
        "sequential": test and {"verdict": test.verdict, "score": _estimate(test.score())},
    }


def _estimate(estimate: Estimate) -> dict[str, float]:
    return {key: _rounded(number) for key, number in estimate._asdict().items()}


def _rounded(number: float) -> float:
    return round(float(number), 6) + 0.0  # adding zero turns -0.0 into 0.0


def _versions() -> dict[str, Any]:
    packages = ["casino-env", "numpy", "numba", "scipy", "torch"]
    return {
        **{name: metadata.version(name) for name in packages},
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "rules": RULES_VERSION,
        "encoding": ENCODING_VERSION,
    }
