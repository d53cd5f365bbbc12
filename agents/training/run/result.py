"""A run's `result.json`. It is there only while the run is finished, and describes its model."""

import platform
from collections.abc import Mapping
from importlib import metadata
from typing import Any

import llvmlite.binding
import torch

from ...arena.match import Margin
from ...storage import runs
from ...storage.files import write_json
from ...support.cores import usable_cores
from ..outcome import RunResult
from .folder import RunFolder
from .learner import Learner


def write_result(
    folder: RunFolder,
    learner: Learner,
    margins: Mapping[str, Margin],
    exploitability: Mapping[str, float],
) -> None:
    packages, progress = ("casino-env", "numpy", "numba", "torch"), learner.progress
    result = {
        "format": runs.RESULT_FORMAT,
        "version": runs.RESULT_VERSION,
        "config": learner.settings,
        "versions": {name: metadata.version(name) for name in packages}
        | {"python": platform.python_version()},
        "hardware": _hardware(learner),
        "decisions": progress.decisions,
        "updates": progress.updates,
        "seconds": round(progress.seconds, 6),
        "margins": {name: _fields(margin) for name, margin in margins.items()},
        "exploitability": exploitability or None,
    }
    write_json(folder.result, result)


def stored_result(folder: RunFolder) -> RunResult | None:
    """Of a finished run."""
    if (stored := runs.read_result(folder.result)) is None:
        return None
    margins = {
        spec: Margin(margin["margin"], margin["half_width"], margin["decks"], margin["deals"])
        for spec, margin in stored["margins"].items()
    }
    trained = stored["decisions"], stored["seconds"]
    return RunResult(
        folder.path, stored["config"], True, *trained, margins, stored["exploitability"]
    )


def _fields(margin: Margin) -> dict[str, float | None]:
    mean, half = margin.mean, margin.half_width
    low, high = (None, None) if half is None else (mean - half, mean + half)
    interval = {"margin": mean, "half_width": half, "low": low, "high": high}
    return interval | {"decks": margin.decks, "deals": margin.deals}


def _hardware(learner: Learner) -> dict[str, Any]:
    device = learner.device
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": llvmlite.binding.get_host_cpu_name(),
        "cores": usable_cores(),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
        "threads": max(learner.threads),
        "ranks": learner.team.size,
    }
