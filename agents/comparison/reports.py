"""A comparison in the terminal, as report.html and as comparison.csv."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from ..arena.reports.page import render
from ..arena.reports.plots import Axis, Chart, Line, line_charts
from ..arena.reports.spreadsheet import columns, csv_text
from ..arena.reports.terminal import Terminal
from ..arena.reports.wording import Row, forfeit_warnings, margin
from ..storage.comparisons import VERSION, Comparison
from . import wording
from .curves import AXES
from .results import LAST_MODEL
from .runs import WAYS

_ACROSS = {"decisions": "decisions", "seconds": "seconds of training"}
_BAND, _ENDS = ("at", "mean", "lowest", "highest"), ("value", "low", "high")


def print_comparison(comparison: Comparison, terminal: Terminal) -> None:
    """The answer comes last, where the eye is."""
    say, groups, titles = terminal.say, comparison["groups"], wording.titles(comparison)
    for warning in forfeit_warnings(comparison["forfeited"], comparison["forfeits"]):
        say(warning, "bold yellow")
    say(wording.headline(comparison), "bold")
    say(wording.interval_note(comparison), "dim")
    rows = [{"": g["label"], "setting": g["name"], "seeds": str(len(g["runs"]))} for g in groups]
    terminal.table(rows, names=2)
    rows = [
        {"": f"{group['label']} v {spec}", "margin": margin(found["margin"])}
        for group in groups
        for spec, found in group["baselines"].items()
    ]
    for pairing in comparison["pairings"]:
        rows.append({"": "{group} v {opponent}".format_map(pairing)})
        rows[-1]["margin"] = margin(pairing["margin"])
        if pairing["probability_of_improvement"]:
            rows[-1][wording.PROBABILITY] = wording.probability(pairing)
    terminal.table(rows)
    if any(wording.PROBABILITY in row for row in rows):
        say(wording.PROBABILITY_NOTE, "dim")
    if steps := comparison["snapshots"]:
        terminal.table([{"snapshot": f"{s['decisions']:,}"} | _versus(s["margins"]) for s in steps])
    if answers := wording.against_reference(comparison):
        say()
        say(f"Did the change help? Against {titles[groups[0]['label']]}")
    for pairing in answers:
        say()
        say(titles[pairing["group"]], "bold")
        say(f"{wording.VERDICTS[pairing['verdict']]}. {wording.answer(pairing)}")
    for caveat in wording.caveats(comparison):
        say()
        say(caveat, "dim")
    if ranked := wording.ranked(comparison):
        say()
        say("Ranked by exploitability", "bold")
        rows = [
            {"": str(rank), "setting": titles[group["label"]]} | wording.exploitability(group)
            for rank, group in enumerate(ranked, 1)
        ]
        terminal.table(rows, names=2)
        say(wording.RANKING_NOTE, "dim")


def csv_table(comparison: Comparison) -> str:
    """A row for each group and opponent."""
    groups = {group["label"]: group for group in comparison["groups"]}
    ranks = {label: rank for rank, label in enumerate(comparison["ranking"], 1)}

    def row(label: str, opponent: str, setting: str, found: dict[str, Any]) -> dict[str, Any]:
        cells = {"group": label, "setting": groups[label]["name"]}
        cells |= {"opponent": opponent, "opponent_setting": setting}
        cells |= {"seeds": len(found["by_seed"]), "deals": comparison["deals"]}
        for name in ("margin", "probability_of_improvement"):
            cells |= columns(name, found.get(name))
        cells |= {"verdict": found.get("verdict"), "format_version": VERSION}
        exact = groups[label]["exploitability"]
        for way in WAYS:
            cells |= columns(f"exploitability_{way}", exact and exact[way]["mean"])
        return cells | {"exploitability_rank": ranks.get(label)}

    rows = [
        row(pairing["group"], pairing["opponent"], groups[pairing["opponent"]]["name"], pairing)
        for pairing in comparison["pairings"]
    ]
    for label, group in groups.items():
        rows += [row(label, spec, "", found) for spec, found in group["baselines"].items()]
    return csv_text(rows)


def html_report(comparison: Comparison, folder: Path) -> str:
    titles, answers = wording.titles(comparison), wording.against_reference(comparison)
    ranking = [
        (titles[group["label"]], found["mean"], found["by_seed"], wording.exploitability(group))
        for group in wording.ranked(comparison)
        for found in [group["exploitability"]["as_it_plays"]]
    ]
    forfeits = forfeit_warnings(comparison["forfeited"], comparison["forfeits"])
    return render(
        Path(__file__).with_name("report.html.jinja"),
        title="Casino comparison",
        warnings=[*forfeits, *comparison["warnings"]],
        rules=comparison["rules"],
        versions=comparison["versions"],
        comparison=comparison,
        words=wording,
        ranking=ranking,
        ranking_axis=Axis(n for _, mean, seeds, _ in ranking for n in (*mean.values(), *seeds)),
        answers=answers,
        answer_axis=Axis(n for p in answers for n in (*p["margin"].values(), *p["by_seed"])),
        growth=list(_growth(comparison)),
        head_to_head=[
            {
                "setting": f"{titles[pairing['group']]}, against {pairing['opponent']}",
                "verdict": wording.VERDICTS[pairing["verdict"]],
                "margin": margin(pairing["margin"]),
                "seeds": len(pairing["by_seed"]),
                wording.PROBABILITY: wording.probability(pairing),
            }
            for pairing in comparison["pairings"]
        ],
        baselines=[
            {"setting": titles[group["label"]], "seeds": len(group["runs"])}
            | {axis: f"{fmean(run[axis] for run in group['runs']):,.0f}" for axis in AXES}
            | _versus(_margins(group))
            for group in comparison["groups"]
        ],
        curves=list(_curves(comparison["groups"])),
        reproduce=wording.reproduce(comparison, folder.absolute()),
    )


def _margins(group: dict[str, Any]) -> dict[str, Any]:
    return {spec: found["margin"] for spec, found in group["baselines"].items()}


def _versus(margins: dict[str, Any]) -> Row:
    return {f"v {opponent}": margin(found) for opponent, found in margins.items()}


def _growth(comparison: Comparison) -> Iterator[Chart]:
    """A lone run's snapshots and then its last model, which has no margin against itself."""
    group, steps = comparison["groups"][0], comparison["snapshots"]
    last: dict[str, Any] = _margins(group) | {LAST_MODEL: dict.fromkeys(_ENDS, 0.0)}
    at = [step["decisions"] for step in (*steps, group["runs"][0])]
    for opponent in last if steps else ():
        found = [*(step["margins"][opponent] for step in steps), last[opponent]]
        ends = ([m["value"] if m[end] is None else m[end] for m in found] for end in _ENDS)
        yield from line_charts(f"Margin against {opponent}", {"decisions": [Line(0, at, *ends)]})


def _curves(groups: Sequence[dict[str, Any]]) -> Iterator[list[Chart]]:
    plots: dict[str, dict[int, Any]] = {}  # by title, and by the number of each group that has one
    for number, group in enumerate(groups):
        for way, found in (group["exploitability"] or {}).items():
            if found["curve"]:
                plots.setdefault(f"Exploitability, {WAYS[way]}", {})[number] = found["curve"]
        for spec, curve in group["curves"].items():
            plots.setdefault(f"Margin against {spec}", {})[number] = curve
    for title, curves in plots.items():
        panels = {
            across: [Line(n, *(curve[axis][key] for key in _BAND)) for n, curve in curves.items()]
            for axis, across in _ACROSS.items()
        }
        yield line_charts(title, panels)
