"""Sums up the comparisons of a benchmark's games, as benchmark.json holds them."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from statistics import fmean
from typing import Any

from ..comparison.folder import REPORT
from ..storage.benchmarks import Benchmark
from ..storage.comparisons import Comparison
from ..storage.runs import read_result
from .planning import YARDSTICK, Sweep, is_exact

EXPLOITABILITY, MARGIN = "exploitability", "margin"


def summary(
    sweeps: Mapping[str, Sequence[Sweep]],
    comparisons: Mapping[str, tuple[Comparison, Path]],
    folder: Path,
) -> Benchmark:
    """Both are by the games' rules."""
    games = [_game(sweeps[rules], *found, folder) for rules, found in comparisons.items()]
    runs = [run for own in sweeps.values() for sweep in own for run, _ in sweep.runs]
    results = [read_result(run.result) or {} for run in runs]
    machines = {"{processor}, {system}".format_map(result["hardware"]) for result in results}
    warnings = [text for found, _ in comparisons.values() for text in found["warnings"]]
    if len(machines) > 1:
        warnings.append("The runs trained on different processors, so their times do not compare.")
    return {
        "games": games,
        "processors": sorted(machines),
        "versions": next(iter(comparisons.values()))[0]["versions"],
        "warnings": list(dict.fromkeys(warnings)),
    }


def _game(
    sweeps: Sequence[Sweep], comparison: Comparison, where: Path, folder: Path
) -> dict[str, Any]:
    plan, rules = sweeps[0].plan, sweeps[0].rules
    algorithms = {str(run.path): config.algorithm for s in sweeps for run, config in s.runs}
    rows = [
        _row(algorithms[group["runs"][0]["folder"]], plan.algorithms, group, is_exact(rules))
        for group in comparison["groups"]
    ]
    sign = 1 if is_exact(rules) else -1
    figures = [sign * row["mean"]["value"] for row in rows if row["mean"]]
    for row in rows:
        better = (figure < sign * row["mean"]["value"] for figure in figures)
        row["rank"] = 1 + sum(better) if row["mean"] else None
    return {
        "rules": rules,
        "measure": EXPLOITABILITY if is_exact(rules) else MARGIN,
        "cpu_seconds": plan.seconds(rules),
        "deals": None if is_exact(rules) else comparison["deals"],
        "comparison": (where / REPORT).relative_to(folder).as_posix(),
        "rows": rows,
    }


def _row(algorithm: str, all_of: list[str], group: dict[str, Any], exact: bool) -> dict[str, Any]:
    """A player whose exploitability takes too long to find, as by its history, has no `mean`."""
    short = [PurePath(name).name for name in all_of]
    name = PurePath(algorithm).name
    row: dict[str, Any] = {
        "algorithm": name if short.count(name) == 1 else algorithm,
        "decisions": round(fmean(run["decisions"] for run in group["runs"])),
        "cpu_seconds": round(fmean(run["seconds"] for run in group["runs"]), 3),
        **dict.fromkeys(("mean", "by_seed", "sampled", "curve")),
    }
    curve = None
    if not exact:
        found, curve = group["baselines"][YARDSTICK], group["curves"].get(YARDSTICK)
        row |= {"mean": found["margin"], "by_seed": found["by_seed"]}
    elif ways := group["exploitability"]:
        found, curve = ways["as_it_plays"], ways["as_it_plays"]["curve"]
        row |= {"mean": found["mean"], "by_seed": found["by_seed"]}
        row["sampled"] = ways["sampled"]["mean"]
    return row | {"curve": curve and curve["seconds"]}
