"""report.html: the answer first, and then the evidence."""

from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path
from statistics import fmean

from ...arena.reports import markup
from ...arena.reports.markup import escaped, note
from ...arena.reports.wording import margin, signed
from ...support.shell import command, for_shell
from ..curves import AXES
from ..groups import spelled
from ..results import Comparison
from . import wording
from .charts import Axis, Line, interval_plot, legend, line_charts

_ACROSS = {"decisions": "decisions", "seconds": "seconds of training"}


def html_report(comparison: Comparison) -> str:
    sections = (_answers, _snapshots, _head_to_head, _baselines, _curves, _settings, _provenance)
    parts = [
        note(f"{wording.headline(comparison)}. {wording.interval_note(comparison)}"),
        *markup.warning_box(comparison["warnings"]),
        *(part for section in sections for part in section(comparison)),
    ]
    style = resources.files(__package__).joinpath("comparison.css").read_text("utf-8")
    return markup.document("Casino comparison", parts, style)


def _answers(comparison: Comparison) -> Iterator[str]:
    titles = wording.titles(comparison)
    if pairings := wording.against_reference(comparison):
        ends = [n for p in pairings for n in (*p["margin"].values(), *p["by_seed"]) if n]
        axis = Axis([0, *ends] if ends else [-1, 1])
        yield "<h2>Did the change help?</h2>"
        yield f"<p>Against <b><bdi>{escaped(titles[pairings[0]['opponent']])}</bdi></b></p>"
        for pairing in pairings:
            yield (
                f'<section class="answer {pairing["verdict"]}"><div>'
                f"<h3><bdi>{escaped(titles[pairing['group']])}</bdi></h3>"
                f"<p><b>{wording.VERDICTS[pairing['verdict']]}.</b> "
                f"{escaped(wording.answer(pairing))}</p></div>"
                f"{interval_plot(axis, pairing['margin'], pairing['by_seed'])}</section>"
            )
        yield note("The dot is the margin, the bar its interval, and each ring one seed's margin.")
    yield from map(note, wording.caveats(comparison))


def _snapshots(comparison: Comparison) -> Iterator[str]:
    if not comparison["snapshots"]:
        return
    steps, charts = wording.strength_over_time(comparison), []
    at = [step["decisions"] for step in steps]
    for opponent in steps[0]["margins"]:
        found = [step["margins"][opponent] for step in steps]
        ends = (
            [m["value"] if m[end] is None else m[end] for m in found]
            for end in ("value", "low", "high")
        )
        charts.append(
            line_charts(f"Margin against {opponent}", {"decisions": [Line(0, at, *ends)]})
        )
    yield "<h2>Strength of the snapshots</h2>"
    yield note("Each played the same new decks. The band is the interval over those decks.")
    yield f'<div class="charts">{"".join(charts)}</div>'


def _head_to_head(comparison: Comparison) -> Iterator[str]:
    if not comparison["pairings"]:
        return
    titles, rows = wording.titles(comparison), []
    for pairing in comparison["pairings"]:
        name = f"{titles[pairing['group']]}, against {pairing['opponent']}"
        seeds, verdict = str(len(pairing["by_seed"])), wording.VERDICTS[pairing["verdict"]]
        rows.append([name, verdict, margin(pairing["margin"]), seeds, wording.probability(pairing)])
    yield "<h2>Head to head</h2>"
    yield note(f"Runs with the same seed play each other. {wording.PROBABILITY_NOTE}")
    yield _table("Setting", ["Verdict", "Margin", "Seeds", "P(improvement)"], rows)


def _baselines(comparison: Comparison) -> Iterator[str]:
    groups, titles, rows = comparison["groups"], wording.titles(comparison), []
    for group in groups:
        runs = group["runs"]
        costs = (f"{fmean(run[axis] for run in runs):,.0f}" for axis in AXES)
        margins = (margin(found["margin"]) for found in group["baselines"].values())
        rows.append([titles[group["label"]], str(len(runs)), *costs, *margins])
    yield "<h2>Against the baselines</h2>"
    yield note("The decisions and seconds are the mean for a run's training.")
    yield _table("Setting", ["Seeds", "Decisions", "Seconds", *groups[0]["baselines"]], rows)


def _curves(comparison: Comparison) -> Iterator[str]:
    groups = comparison["groups"]
    if specs := dict.fromkeys(spec for group in groups for spec in group["curves"]):
        yield "<h2>Learning curves</h2>"
        yield note(
            "As the runs logged them, on a few decks of their own. A line is the mean of a "
            "setting's seeds, and its band reaches from the lowest seed to the highest. Both end "
            "where the shortest of those runs does."
        )
        yield legend(wording.titles(comparison).values())
    for spec in specs:
        panels = {
            _ACROSS[axis]: [
                Line(number, *(band[key] for key in ("at", "mean", "lowest", "highest")))
                for number, group in enumerate(groups)
                if (band := group["curves"].get(spec, {}).get(axis))
            ]
            for axis in AXES
        }
        yield f'<div class="charts">{line_charts(f"Margin against {spec}", panels)}</div>'


def _settings(comparison: Comparison) -> Iterator[str]:
    titles = wording.titles(comparison)
    yield "<h2>Settings and runs</h2>"
    for group in comparison["groups"]:
        baselines = group["baselines"]
        rows = [
            [run["folder"], str(run["seed"]), run["sha256"][:12]]
            + [signed(found["by_seed"][place], 2) for found in baselines.values()]
            for place, run in enumerate(group["runs"])
        ]
        yield f"<details><summary><bdi>{escaped(titles[group['label']])}</bdi></summary>"
        settings = group["settings"].items()
        yield markup.bullets(f"{k}={spelled(value)}" for k, value in settings if value is not None)
        yield _table("Run", ["Seed", "Model's SHA-256", *baselines], rows)
        yield "</details>"


def _provenance(comparison: Comparison) -> Iterator[str]:
    yield "<h2>To reproduce</h2>"
    yield markup.commands(
        for_shell("cd", Path.cwd()), command("casino", "compare", *comparison["arguments"])
    )
    listed = ", ".join(f"{name}={version}" for name, version in comparison["versions"].items())
    yield note(f"Versions: {listed}.")


def _table(first: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    body = (markup.row_name(name) + markup.cells(texts, headings) for name, *texts in rows)
    return markup.table(markup.heads([first], headings), body)
