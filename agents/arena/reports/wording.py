"""What the terminal, the CSV and the HTML report all say about results, in plain text."""

from collections.abc import Iterator
from typing import Any

from casino_env import Rules

from ..results import Results
from ..statistics.sequential import EQUAL, STRONGER, WEAKER

# The columns in which points are shown, and the engine's categories that each adds up.
SOURCES = {
    "cards": ("cards",),
    "spades": ("spades",),
    "aces": ("aces",),
    "casinos": ("little_casino", "big_casino"),
    "sweeps": ("sweeps",),
    "last capture": ("last_capture",),
}

Interval = dict[str, float]
Pairing = dict[str, Any]


def unit(results: Results) -> tuple[str, str]:
    return ("match", "matches") if "matches" in results["tournament"] else ("deal", "deals")


def headline(results: Results) -> str:
    settings, games = results["tournament"], unit(results)[1]
    kind = "Gauntlet" if settings["gauntlet"] else "Round robin"
    most = "at most " if settings["sequential"] else ""
    return (
        f"{kind} under {Rules.load(settings['rules'])}, {most}{settings[games]:,} {games} a "
        f"pairing, seed {settings['seed']}"
    )


def sources(results: Results) -> list[str]:
    scored = results["tournament"]["rules"]["last_capture_points"]
    return [source for source in SOURCES if source != "last capture" or scored]


def points_from(bot: dict[str, Any], source: str) -> float:
    return sum(bot["points_per_deal"][category] for category in SOURCES[source])


def both_ways(results: Results) -> dict[tuple[str, str], Pairing]:
    """Each pairing from each bot's side, by rank of the bot and then of its opponent."""
    found = {}
    for pairing in results["pairings"]:
        found[pairing["bot"], pairing["opponent"]] = pairing
        found[pairing["opponent"], pairing["bot"]] = _reversed(pairing)
    names = [bot["name"] for bot in results["bots"]]
    return {(a, b): found[a, b] for a in names for b in names if (a, b) in found}


def one_way(results: Results) -> list[Pairing]:
    """Each pairing once: from the challenger's side in a gauntlet, else the higher rated bot's."""
    rank = {bot["name"]: place for place, bot in enumerate(results["bots"])}
    if results["tournament"]["gauntlet"]:
        rank[results["pairings"][0]["bot"]] = -1
    return [pairing for (a, b), pairing in both_ways(results).items() if rank[a] < rank[b]]


def half_width(interval: Interval) -> float:
    """The longer arm, for an interval that is not symmetric."""
    return max(interval["high"] - interval["value"], interval["value"] - interval["low"])


def signed(number: float, digits: int = 0) -> str:
    return f"{number:+.{digits}f}" if round(number, digits) else f"{0:.{digits}f}"


def percent(interval: Interval) -> str:
    return f"{100 * interval['value']:.1f} ±{100 * half_width(interval):.1f}"


def margin(interval: Interval) -> str:
    return f"{signed(interval['value'], 2)} ±{half_width(interval):.2f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    scale, name = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.{int(seconds * scale < 10)}f} {name}"


ENDGAME_NOTE = "Endgame loss is the margin thrown away a deal, by the exact solver."


def endgame_loss(bot: dict[str, Any]) -> str:
    return f"{bot['endgame']['thrown_away_per_deal']:.2f}" if bot["endgame"] else "-"


def verdicts(results: Results) -> Iterator[str]:
    for pairing in one_way(results) if results["tournament"]["sequential"] else ():
        a, b, elo = pairing["bot"], pairing["opponent"], results["tournament"]["sequential"]["elo"]
        sentence = {
            STRONGER: f"{a} is stronger than {b}",
            WEAKER: f"{a} is weaker than {b}",
            EQUAL: f"{a} and {b} are within {elo:g} Elo of each other",
        }.get(pairing["sequential"]["verdict"], f"{a} against {b} is undecided")
        yield f"{sentence}, after {pairing['games']:,} {unit(results)[1]}."


def forfeit_counts(bot: dict[str, Any]) -> str:
    return ", ".join(f"{kind} {count:,}" for kind, count in bot["forfeits"].items() if count)


def _reversed(pairing: Pairing) -> Pairing:
    def mirror(interval: Interval, total: float) -> Interval:
        ends = {"value": "value", "low": "high", "high": "low"}
        return {end: round(total - interval[other], 6) for end, other in ends.items()}

    if test := pairing["sequential"]:
        verdict = {STRONGER: WEAKER, WEAKER: STRONGER}.get(test["verdict"], test["verdict"])
        test = {"verdict": verdict, "score": mirror(test["score"], 1)}
    return pairing | {
        "bot": pairing["opponent"],
        "opponent": pairing["bot"],
        "win": pairing["loss"],
        "loss": pairing["win"],
        "score": mirror(pairing["score"], 1),
        "margin": mirror(pairing["margin"], 0),
        "paired_margin": mirror(pairing["paired_margin"], 0),
        "sequential": test,
    }
