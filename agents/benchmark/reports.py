"""A benchmark in the terminal, as report.html and as benchmark.csv."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from ..arena.reports.page import render
from ..arena.reports.plots import Axis, Chart, Line, LogAxis
from ..arena.reports.spreadsheet import columns, csv_text
from ..arena.reports.terminal import Terminal
from ..arena.reports.wording import Row
from ..comparison.wording import counted
from ..storage.benchmarks import VERSION, Benchmark, Plan
from ..support.shell import command
from .planning import YARDSTICK
from .results import EXPLOITABILITY

Game = dict[str, Any]


def print_benchmark(benchmark: Benchmark, terminal: Terminal) -> None:
    terminal.say(_headline(benchmark), "bold")
    terminal.table(_overview(benchmark))
    for game in benchmark["games"]:
        terminal.say(f"{game['rules']}: {_explanation(game)}", "dim")


def csv_table(benchmark: Benchmark) -> str:
    """A row for each game and algorithm."""
    return csv_text(
        [
            {key: game[key] for key in ("rules", "measure")}
            | {key: row[key] for key in ("algorithm", "rank")}
            | columns("mean", row["mean"])
            | columns("sampled", row["sampled"])
            | {key: row[key] for key in ("cpu_seconds", "decisions")}
            | {"seeds": benchmark["plan"]["seeds"], "format_version": VERSION}
            for game in benchmark["games"]
            for row in game["rows"]
        ]
    )


def html_report(benchmark: Benchmark) -> str:
    games = benchmark["games"]
    return render(
        Path(__file__).with_name("report.html.jinja"),
        title="Casino benchmark",
        warnings=benchmark["warnings"],
        rules={"processors": "; ".join(benchmark["processors"])},
        versions=benchmark["versions"],
        headline=_headline(benchmark),
        overview=_overview(benchmark),
        names=[row["algorithm"] for row in games[0]["rows"]],
        games=[_section(game) for game in games],
        reproduce="\n".join(_commands(Plan.parse(benchmark["plan"]))),
    )


def _headline(benchmark: Benchmark) -> str:
    plan = Plan.parse(benchmark["plan"])
    return (
        f"{counted(len(plan.algorithms), 'algorithm')}, each with {counted(plan.seeds, 'seed')} "
        "and the same CPU time. Means, with 95% intervals."
    )


def _explanation(game: Game) -> str:
    after = f"after {game['cpu_seconds']:g} CPU seconds"
    if game["measure"] == EXPLOITABILITY:
        return f"Exact exploitability {after}, in points a deal. Lower is better."
    return (
        f"The margin against {YARDSTICK} {after}, in points a deal, over {game['deals']:,} deals "
        "for each seed. Higher is better."
    )


def _figure(game: Game, mean: dict[str, Any] | None) -> str:
    if mean is None:
        return "-"
    value = f"{mean['value']:.3f}" if game["measure"] == EXPLOITABILITY else f"{mean['value']:+.2f}"
    digits = len(value.partition(".")[2])
    return value if mean["high"] is None else f"{value} ± {mean['high'] - mean['value']:.{digits}f}"


def _overview(benchmark: Benchmark) -> list[Row]:
    """By the mean of each algorithm's ranks. One that lacks a figure is last in that game."""
    games = benchmark["games"]
    by_algorithm = list(zip(*(game["rows"] for game in games), strict=True))
    by_algorithm.sort(key=lambda rows: fmean(row["rank"] or len(games[0]["rows"]) for row in rows))
    return [
        {"algorithm": rows[0]["algorithm"]}
        | {game["rules"]: _figure(game, row["mean"]) for game, row in zip(games, rows, strict=True)}
        for rows in by_algorithm
    ]


def _section(game: Game) -> dict[str, Any]:
    ranked = sorted((row for row in game["rows"] if row["mean"]), key=lambda row: row["rank"])

    def cells(row: dict[str, Any]) -> Row:
        own = {game["measure"]: _figure(game, row["mean"]), "decisions": f"{row['decisions']:,}"}
        return own | ({"sampled": _figure(game, row["sampled"])} if row["sampled"] else {})

    return {
        "game": game,
        "explanation": _explanation(game),
        "axis": Axis(n for row in ranked for n in (*row["mean"].values(), *row["by_seed"])),
        "ranking": [(row["algorithm"], row["mean"], row["by_seed"], cells(row)) for row in ranked],
        "unranked": [row["algorithm"] for row in game["rows"] if not row["mean"]],
        "charts": list(_charts(game)),
    }


def _charts(game: Game) -> Iterator[Chart]:
    lines = [
        Line(pen, *(row["curve"][key] for key in ("at", "mean", "low", "high")))
        for pen, row in enumerate(game["rows"])
        if row["curve"]
    ]
    if lines:
        x = Axis((at for line in lines for at in line.at), tight=True)
        y = Axis(n for line in lines for n in (*line.low, *line.high))
        if game["measure"] == EXPLOITABILITY:
            y = LogAxis([n for line in lines for n in line.middle])
        yield Chart(
            f"{game['measure'].capitalize()} in {game['rules']}", "CPU seconds", lines, x, y
        )


def _commands(plan: Plan) -> Iterator[str]:
    """One for each entry."""
    flags = ["--rules", ",".join(plan.rules), "--seeds", plan.seeds, "--scale", f"{plan.scale:g}"]
    for number, entry in enumerate(plan.kept.values()):
        words = [*flags, "--deals", plan.deals, "--algorithms", ",".join(entry.algorithms)]
        if number:
            words = ["--resume", *(word for name in entry.algorithms for word in ("--add", name))]
        words += [word for override in entry.overrides for word in ("--set", override)]
        yield command("casino", "benchmark", "--out", "results/again", *words)
