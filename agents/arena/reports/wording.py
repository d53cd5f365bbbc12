"""What the terminal, the CSV and the HTML report all say about results, in plain text."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from casino_env import Rules
from casino_env.core.rules.layout import MAX_DEALS

from ...storage.trust import trust_flag
from ...support.shell import command
from ..results import RESULTS, Results
from ..statistics.estimates import FEWEST_DECKS
from ..statistics.sequential import EQUAL, STRONGER, WEAKER

Interval = dict[str, Any]  # `value`, `low` and `high`, each a number or None
Pairing = dict[str, Any]
Bot = dict[str, Any]
Row = dict[str, str]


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


def span(interval: Interval, digits: int = 0) -> str:
    ends = interval["low"], interval["high"]
    return "-" if None in ends else " to ".join(signed(end, digits) for end in ends)


def decimals(numbers: Mapping[str, float]) -> Row:
    return {heading: f"{number:.2f}" for heading, number in numbers.items()}


def margin_note(rules: Mapping[str, Any], game: str = "deal") -> str:
    note = f"A margin is one player's points a {game} less the other's."
    if (sides := Rules.load(rules).sides) > 2:
        note += (
            f" With {sides} sides, each in turn sits alone against copies of the other, and the "
            "copies count by their mean."
        )
    return note


def forfeits(bot: Bot) -> int:
    return sum(bot["forfeits"].values())


def forfeited(bot: Bot) -> str:
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in bot["forfeits"].items() if count)
    return f"{bot['name']} forfeited {forfeits(bot):,} ({kinds})"


def calls(bots: Sequence[Bot]) -> list[str]:
    """A line for each language model."""
    return [
        "{name}: calls {calls:,}, of which retries {retries:,}; illegal replies "
        "{illegal_replies:,}, failed calls {failed_calls:,}, random moves {random_moves:,}. "
        "Prompt version {prompt_version}.".format(name=bot["name"], **bot["text"])
        for bot in bots
        if bot.get("text")
    ]


def forfeit_warnings(bots: Sequence[Bot], kept: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """They come before all else. `kept` has the first few forfeits of each of `bots`."""
    if any(map(forfeits, bots)):
        yield "Forfeits change these margins heavily: one costs all of a deal's points."
    for bot in filter(forfeits, bots):
        first = next((one for one in kept if one["bot"] == bot["name"]), {"error": "not kept"})
        by = f", by {first['player']}" if "player" in first else ""
        yield f"{forfeited(bot)}. The first{by}: {first['error']}"


# A tournament's own words.

# The columns in which points are shown, and the engine's categories that each adds up.
_SOURCES = {
    "cards": ("cards",),
    "spades": ("spades",),
    "aces": ("aces",),
    "casinos": ("little_casino", "big_casino"),
    "sweeps": ("sweeps",),
    "last capture": ("last_capture",),
}
ENDGAME_NOTE = (
    "Endgame loss is the margin thrown away a deal, by the exact solver, in the deals that it "
    "judged. Where some moves of their last hands were too large for it, the share that it solved "
    "is in brackets."
)


def unit(results: Results) -> tuple[str, str]:
    return ("match", "matches") if "matches" in results["tournament"] else ("deal", "deals")


def headline(results: Results) -> str:
    settings, games = results["tournament"], unit(results)[1]
    kind = "Gauntlet" if settings["gauntlet"] else "Round robin"
    kind += " of teams" * settings["partners"]
    most = "at most " if settings["sequential"] else ""
    return (
        f"{kind} under {Rules.load(settings['rules'])}, {most}{settings[games]:,} {games} a "
        f"pairing, seed {settings['seed']}"
    )


def reproduce(results: Results, folder: Path) -> str:
    specs = [agent["agent"] for agent in results["tournament"]["agents"]]
    return command("casino", "evaluate", folder / RESULTS, *trust_flag(specs))


def points(results: Results) -> list[dict[str, float]]:
    """Each bot's points a deal from each source, and their total."""
    scored, sheet = results["tournament"]["rules"]["last_capture_points"], []
    for bot in results["bots"]:
        own = {
            source: sum(bot["points_per_deal"][category] for category in categories)
            for source, categories in _SOURCES.items()
            if source != "last capture" or scored
        }
        sheet.append(own | {"total": sum(own.values())})
    return sheet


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


def in_brief(results: Results, pairing: Pairing) -> Row:
    """How a pairing's games ended."""
    row = {f"{outcome} %": percent(pairing[outcome]) for outcome in ("win", "draw", "loss")}
    if _unfinished(results):
        del row["draw %"]  # a match to a target has none
        row["unfinished"] = f"{pairing['unfinished']:,} of {pairing['games']:,}"
    return row | {"margin": margin(pairing["margin"])}


def in_full(results: Results, pairing: Pairing) -> Row:
    factor = pairing["variance_reduction"]
    return {
        unit(results)[1]: f"{pairing['games']:,}",
        **in_brief(results, pairing),
        "uncorrected": margin(pairing["paired_margin"]),
        "factor": f"{factor:.2f}" if factor else "-",
    }


def cautions(results: Results) -> Iterator[str]:
    """What a reader must know before the figures."""
    pairings = results["pairings"]
    yield from forfeit_warnings(results["bots"], results["forfeits"])
    if count := _unfinished(results):
        yield (
            f"{count:,} of {sum(pairing['games'] for pairing in pairings):,} matches were stopped "
            f"unfinished after {MAX_DEALS} deals. Scores and ratings leave them out, and margins "
            "count their points so far. Lower the target, or play single deals."
        )
    if any(pairing["margin"]["low"] is None for pairing in pairings):
        yield (
            f"Too few decks for some intervals: one needs at least {FEWEST_DECKS}. "
            f"Play more {unit(results)[1]}."
        )


def _unfinished(results: Results) -> int:
    return sum(pairing["unfinished"] for pairing in results["pairings"])


def elo_scale(results: Results) -> str:
    if (anchor := results["tournament"]["anchor"]) is None:
        return "Elo has a mean of zero."
    return f"Elo is anchored at {anchor} = 0, and each interval is that of the lead over it."


def rating(results: Results, bot: Bot) -> Row:
    elo, is_anchor = bot["elo"], bot["name"] == results["tournament"]["anchor"]
    loss, share, judged, played = endgame(bot).values()
    lost = "-" if loss is None else f"{loss:.2f}"
    if share and share < 1:
        lost = f"≥ {lost} ({math.floor(round(100 * share, 4))}%)"
    row = {
        "Elo": "-" if elo["value"] is None else signed(elo["value"]),
        "interval": "anchor" if is_anchor else span(elo),
        "time/move": _duration(results["timing"]["seconds_per_move"][bot["name"]]),
    }
    if results["tournament"]["partners"]:  # the solver is for two players, and names are long
        return row
    deals = f"{judged:,} of {played:,}" if judged and played else str(judged or "-")
    return row | {"endgame loss": lost, "deals judged": deals}


def nash(results: Results) -> list[Row]:
    """By rating, the heavier first. Empty unless everyone played everyone."""
    bots = [bot for bot in results["bots"] if bot["nash_weight"] is not None]
    scale, digits = (100, 1) if unit(results)[0] == "match" else (1, 2)
    return [
        {
            "Nash averaging": bot["name"],
            "weight": f"{bot['nash_weight']:.1%}",
            "rating": signed(scale * bot["nash_rating"], digits),
        }
        for bot in sorted(
            bots, key=lambda bot: (-round(bot["nash_rating"], 4), -bot["nash_weight"])
        )
    ]


def nash_note(results: Results) -> str:
    payoff = "its score less 50%" if unit(results)[0] == "match" else "its margin"
    return (
        f"The weights are the mix that no bot beats, and a bot's rating is {payoff} against that "
        "mix. A copy of a bot changes no rating. Bots that are nearly level may swap their weights "
        "with another seed."
    )


def cycles(results: Results) -> list[str]:
    return [" beats ".join([*names, names[0]]) for names in results["cycles"]]


def partners(results: Results) -> list[Row]:
    return [
        {
            "partners": team["team"],
            "margin": margin(team["margin"]),
            "synergy": margin(team["synergy"]) if team["synergy"] else "-",
        }
        for team in results["partners"]
    ]


def by_partners(results: Results) -> dict[tuple[str, str], dict[str, Any]]:
    """Each team from each of its bots' sides, in the order in which those were entered."""
    teams = {frozenset(team["players"]): team for team in results["partners"]}
    names = [agent["name"] for agent in results["tournament"]["agents"]]
    return {(a, b): teams[frozenset((a, b))] for a in names for b in names}


def partners_note(results: Results) -> str:
    is_gauntlet = results["tournament"]["gauntlet"]
    field = results["pairings"][0]["bot"] if is_gauntlet else "all teams alike"
    return (
        f"A team's margin is in points a {unit(results)[0]}, against {field}. Its synergy is how "
        "far that is above the mean of its two bots' margins, each with its own copy as partner."
    )


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    scale, name = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.{int(seconds * scale < 10)}f} {name}"


def endgame(bot: Bot) -> dict[str, Any]:
    """The loss, if any move was judged; the share that was; and in how many deals, of how many."""
    if not (found := bot["endgame"]):
        return dict.fromkeys(("loss", "share_judged", "deals_judged", "deals"))
    return {
        "loss": found["thrown_away_per_deal"] if found["share_judged"] else None,
        "share_judged": found["share_judged"],
        "deals_judged": found["deals"],
        "deals": found["of_deals"],
    }


def sequential_note(results: Results) -> str:
    rate = results["tournament"]["sequential"]["error_rate"]
    return (
        f"The sequential test's error rate is {100 * rate:g}% for each pairing. Stopping early "
        "tends to overstate the differences in the tables."
    )


def verdicts(results: Results) -> Iterator[str]:
    for pairing in one_way(results) if results["tournament"]["sequential"] else ():
        a, b, elo = pairing["bot"], pairing["opponent"], results["tournament"]["sequential"]["elo"]
        sentence = {
            STRONGER: f"{a} is stronger than {b}",
            WEAKER: f"{a} is weaker than {b}",
            EQUAL: f"{a} and {b} are within {elo:g} Elo of each other",
        }.get(pairing["sequential"]["verdict"], f"{a} against {b} is undecided")
        yield f"{sentence}, after {pairing['games']:,} {unit(results)[1]}."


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
