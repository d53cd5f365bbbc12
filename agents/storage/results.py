"""results.json and a tournament's settings: their versions, and how older ones are read."""

from pathlib import Path
from typing import Any, TypeAlias

from casino_env import CasinoError, Rules
from casino_env.support.text import quoted_path, to_bool, to_path

from .files import read_json
from .shipped import resolved

FORMAT, VERSION = "casino-results", 2
SETTINGS_VERSION = 1
RESULTS = "results.json"
# What reading a file that is not as we wrote it may raise.
DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
_SECTIONS = {"tournament": dict, "bots": list, "pairings": list, "forfeits": list, "timing": dict}
_FIX = "It is not a tournament's whole results."

Results: TypeAlias = dict[str, Any]


def read_results(path: str | Path) -> Results:
    """What a tournament found. Nothing that the file names is loaded.

    Args:
        path: A `results.json`, or the folder that holds one.

    Returns:
        Its JSON: `bots` best first, `pairings`, `unseparated`, `cycles`, `partners`, `forfeits`,
            `warnings`, `timing`, `versions` and the `tournament`'s settings. Each estimate is a
            dict of `value`, `low` and `high`; the last two are None if too few decks were played.

    Raises:
        CasinoError: The file holds no results, is damaged, or is of a newer format.
        OSError: The file cannot be read.
    """
    path = to_path(path)
    path = path / RESULTS if path.is_dir() else path
    results = read_json(path, FORMAT, VERSION, _SECTIONS, _FIX)
    try:
        settings = results["tournament"]
        rules = Rules.load(dict(settings["rules"]))
        settings["rules"] = rules.to_dict()  # with the options that were added since
        _fill_in_populations(results)
        return _from_version_1(results, rules) if results["version"] == 1 else results
    except CasinoError as error:
        raise CasinoError(f"{quoted_path(path)}: {error}") from None
    except DAMAGE:
        raise CasinoError(f"{quoted_path(path)} is damaged. {_FIX}") from None


def migrate_settings(settings: dict[str, Any], large_chunks: bool = True) -> dict[str, Any]:
    """`bot_decks` for `large_chunks`. A bot's own randomness depends on how its decks are cut."""
    settings = dict(settings)
    large = to_bool(settings.pop("large_chunks", large_chunks), "large_chunks")
    return {"bot_decks": None if large else 32} | settings


def _fill_in_populations(results: Results) -> None:
    """Earlier results have no partners, and were not searched for cycles or an equilibrium."""
    results["tournament"].setdefault("partners", False)
    for key in ("cycles", "partners"):
        results.setdefault(key, [])
    for bot in results["bots"]:
        for key in ("nash_weight", "nash_rating"):
            bot.setdefault(key, None)


def _from_version_1(results: Results, rules: Rules) -> Results:
    """d7039ed wrote no `totals`, which cannot be made up for, and less of the rest than a7b676b."""
    settings = migrate_settings({"anchor": None} | results["tournament"], large_chunks=False)
    for agent in settings["agents"]:
        agent["agent"] = resolved(agent["agent"], 1)
    warnings, pairings = results.setdefault("warnings", []), results["pairings"]
    if "matches" in settings and rules.target and any(p["draw"]["value"] for p in pairings):
        warnings.append("These results count unfinished matches as draws. Play them again.")
    for pairing in pairings:
        pairing.setdefault("unfinished", 0)
    for bot in results["bots"]:
        if endgame := bot["endgame"]:
            share = round(endgame["moves_per_deal"] / rules.hand_size, 6)
            endgame.setdefault("share_judged", share)
            endgame["of_deals"] = _deals_of(bot["name"], results) if "totals" in results else None
    return results | {"version": VERSION, "tournament": settings}


def _deals_of(name: str, results: Results) -> int:
    return sum(
        int(sums.split()[1])
        for pairing, totals in zip(results["pairings"], results["totals"]["pairings"], strict=True)
        for player, sums in zip((pairing["bot"], pairing["opponent"]), totals["sums"], strict=True)
        if player == name
    )
