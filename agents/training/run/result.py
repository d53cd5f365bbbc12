"""A run's `result.json`. It is there only while the run is finished, and describes its model."""

import platform
from collections.abc import Mapping
from importlib import metadata
from typing import TYPE_CHECKING, Any

import llvmlite.binding

from casino_env.support.text import exists

from ...storage.files import read_json, write_json
from ...support.cores import usable_cores
from .folder import RunFolder

if TYPE_CHECKING:
    from ...arena.paired import Margin
    from .learner import Learner

FORMAT, VERSION = "casino-env-run", 1
_SECTIONS = {"config": dict, "decisions": int, "seconds": float, "margins": dict}


def write_result(folder: RunFolder, learner: "Learner", margins: Mapping[str, "Margin"]) -> None:
    packages, progress = ("casino-env", "numpy", "numba", "torch"), learner.progress
    result = {
        "format": FORMAT,
        "version": VERSION,
        "config": learner.config.model_dump(mode="json"),
        "versions": {name: metadata.version(name) for name in packages}
        | {"python": platform.python_version()},
        "hardware": _hardware(learner),
        "decisions": progress.decisions,
        "updates": progress.updates,
        "seconds": round(progress.seconds, 6),
        "margins": {spec: _fields(m, learner.config.rules.sides) for spec, m in margins.items()},
    }
    write_json(folder.result, result)


def read_result(folder: RunFolder) -> dict[str, Any] | None:
    """None for a run that is unfinished, or that the first release finished."""
    if not exists(folder.result):
        return None
    fix = "Delete it, and resume the run to write it again."
    return read_json(folder.result, FORMAT, VERSION, _SECTIONS, fix)


def _fields(margin: "Margin", sides: int) -> dict[str, float | None]:
    mean, half = margin.mean, margin.half_width
    low, high = (None, None) if half is None else (mean - half, mean + half)
    interval = {"margin": mean, "half_width": half, "low": low, "high": high}
    return interval | {"decks": margin.decks, "deals": margin.decks * sides}


def _hardware(learner: "Learner") -> dict[str, Any]:
    import torch

    device = learner.policy.device
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": llvmlite.binding.get_host_cpu_name(),
        "cores": usable_cores(),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
        "threads": max(learner.threads),
        "ranks": learner.team.size,
    }
