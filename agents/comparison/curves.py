"""A group's learning curves: the margins and exploitability that it logged, on the same points."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from ..storage.runs import read_metrics
from .groups import Group
from .runs import warn

AXES = ("decisions", "seconds")
MARGIN, EXPLOITABILITY = "margin/", "exploitability/"
_MAX_POINTS = 200


def learning_curves(group: Group) -> dict[str, Any]:
    """By tag and axis: the points `at`, and the seeds' `mean`, `lowest` and `highest`.

    `low` and `high` are the mean's 95% interval, which for one seed has no width.
    """
    logged: dict[str, list[list[dict[str, float]]]] = {}  # by tag and run, the rows that have it
    for run in group.runs:
        rows = read_metrics(run.folder.metrics)
        rows = [row for row in rows if row["decisions"] <= run.player.decisions]
        tags = {tag for row in rows for tag in row if tag.startswith((MARGIN, EXPLOITABILITY))}
        for tag in sorted(tags):
            points = [
                row for row in rows if np.isfinite([row.get(tag, np.nan), row["seconds"]]).all()
            ]
            if len(points) > 1:
                logged.setdefault(tag, []).append(points)
    if (most := max(map(len, logged.values()), default=0)) < len(group.runs):
        warn(
            f"{group.label} has learning curves for {most} of its {len(group.runs)} runs. A run "
            "needs evaluation.times above 0, and its metrics.csv or logs/."
        )
    return {
        tag: {"runs": len(runs)}
        | {
            axis: _band([np.array([(r[axis], r[tag]) for r in rows]).T for rows in runs])
            for axis in AXES
        }
        for tag, runs in logged.items()
    }


def _band(curves: list[np.ndarray]) -> dict[str, list[float]]:
    """From each run's (2, points), over the stretch that all of them cover."""
    start, end = max(x[0] for x, _ in curves), min(x[-1] for x, _ in curves)
    at = np.unique(np.concatenate([x for x, _ in curves]).clip(start, end))
    if len(at) > _MAX_POINTS:
        at = np.linspace(start, end, _MAX_POINTS)
    seeds = np.array([np.interp(at, x, y) for x, y in curves])
    band = {"at": at, "mean": seeds.mean(0), "lowest": seeds.min(0), "highest": seeds.max(0)}
    spread = seeds.std(0, ddof=1) / len(seeds) ** 0.5 if len(seeds) > 1 else 0
    half = stdtrit(max(len(seeds) - 1, 1), 0.975) * spread
    band |= {"low": band["mean"] - half, "high": band["mean"] + half}
    return {key: numbers.round(6).tolist() for key, numbers in band.items()}
