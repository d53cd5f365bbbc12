"""What the terminal, the CSV and the HTML report all say about results, in plain text."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from casino_env import Rules
from casino_env.core.rules.layout import MAX_DEALS

from ..results import Results
from ..statistics.estimates import FEWEST_DECKS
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

Interval = dict[str, Any]  # `value`, `low` and `high`, each a number or None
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
        pairing = {"unfinished": 0} | pairing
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


def signed(number: float, digits: int = 0) -> str:
    return f"{number:+.{digits}f}" if round(number, digits) else f"{0:.{digits}f}"


def percent(interval: Interval) -> str:
    return f"{100 * interval['value']:.1f}{_longer_arm(interval, 100, 1)}"


def margin(interval: Interval) -> str:
    return signed(interval["value"], 2) + _longer_arm(interval, 1, 2)


def _longer_arm(interval: Interval, scale: int, digits: int) -> str:
    if interval["low"] is None:
        return ""
    arm = max(interval["high"] - interval["value"], interval["value"] - interval["low"])
    return f" ±{scale * arm:.{digits}f}"


def outcomes(results: Results) -> dict[str, Callable[[Pairing], str]]:
    """The columns that say how a pairing's games ended, by heading."""
    columns: dict[str, Callable[[Pairing], str]] = {
        "win %": lambda pairing: percent(pairing["win"]),
        "draw %": lambda pairing: percent(pairing["draw"]),
        "loss %": lambda pairing: percent(pairing["loss"]),
    }
    if _unfinished(results):
        del columns["draw %"]  # a match to a target has none
        columns["unfinished"] = lambda pairing: f"{pairing['unfinished']:,} of {pairing['games']:,}"
    return columns


def cautions(results: Results) -> Iterator[str]:
    """What a reader must know before the figures."""
    pairings, settings = results["pairings"], results["tournament"]
    if count := _unfinished(results):
        yield (
            f"{count:,} of {sum(pairing['games'] for pairing in pairings):,} matches were stopped "
            f"unfinished after {MAX_DEALS} deals. Scores and ratings leave them out, and margins "
            "count their points so far. Lower the target, or play single deals."
        )
    to_a_target = "matches" in settings and settings["rules"]["target"]
    if to_a_target and any(pairing["draw"]["value"] for pairing in pairings):
        yield "An earlier version counted unfinished matches as draws here. Play it again."
    if any(pairing["margin"]["low"] is None for pairing in pairings):
        yield (
            f"Too few decks for some intervals: one needs at least {FEWEST_DECKS}, and more if all "
            f"give the same. Play more {unit(results)[1]}."
        )


def _unfinished(results: Results) -> int:
    return sum(pairing.get("unfinished", 0) for pairing in results["pairings"])


def elo_scale(results: Results) -> str:
    if (anchor := results["tournament"].get("anchor")) is None:
        return "Elo has a mean of zero."
    return f"Elo is anchored at {anchor} = 0, and each interval is that of the lead over it."


RATING_HEADINGS = ("Elo", "interval", "time/move", "endgame loss", "judged")


def rating(results: Results, bot: dict[str, Any]) -> list[str]:
    """A bot's cells under `RATING_HEADINGS`."""
    elo, (loss, share) = bot["elo"], endgame_loss(results, bot)
    interval = "-" if elo["low"] is None else f"{signed(elo['low'])} to {signed(elo['high'])}"
    return [
        "-" if elo["value"] is None else signed(elo["value"]),
        "anchor" if bot["name"] == results["tournament"].get("anchor") else interval,
        duration(results["timing"]["seconds_per_move"][bot["name"]]),
        "-" if loss is None else f"{'' if share == 1 else '≥ '}{loss:.2f}",
        "-" if share is None else f"{math.floor(round(100 * share, 4))}%",
    ]


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    scale, name = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.{int(seconds * scale < 10)}f} {name}"


ENDGAME_NOTE = (
    "Endgame loss is the margin thrown away a deal, by the exact solver. It covers only the share "
    "of the last hand's moves that were small enough to be judged."
)


def endgame_loss(results: Results, bot: dict[str, Any]) -> tuple[float | None, float | None]:
    """The loss, if any move was judged, and the share that was. Older results store no share."""
    if not (endgame := bot["endgame"]):
        return None, None
    share = round(endgame["moves_per_deal"] / results["tournament"]["rules"]["hand_size"], 6)
    return endgame["thrown_away_per_deal"] if share else None, share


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
        return {
            end: None if interval[other] is None else round(total - interval[other], 6)
            for end, other in ends.items()
        }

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
