"""The versions of what a run stores beside its config and its models."""

import csv
import io
import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from casino_env import CasinoError
from casino_env.rules import check_version
from casino_env.support.text import exists, quoted_path, to_float, to_int
from casino_env.support.yaml_files import read_settings

from . import configs
from .files import read_json, write_json
from .models import EXTRA, ModelFile, code_nearby, read_model, way_to

CHECKPOINT_VERSION, GAMES_VERSION, METRICS_VERSION = 3, 1, 1
RESULT_FORMAT, RESULT_VERSION = "casino-env-run", 2
SWEEP_FORMAT, SWEEP_VERSION = "casino-env-sweep", 1
EXPLOIT_FORMAT, EXPLOIT_VERSION = "casino-env-exploit", 3
ORIGIN_FORMAT, ORIGIN_VERSION = "casino-env-origin", 2

METRICS = "metrics.csv"
SPEED = "speed/decisions_per_second"
MEMBERS = "league_members/"  # these curves get no columns: each snapshot would add one
STATE, GAMES = "state.", "games."  # the prefixes of a checkpoint's further tensors

Row = dict[str, float]


@dataclass
class Progress:
    decisions: int = 0
    updates: int = 0
    seconds: float = 0.0


class Checkpoint(NamedTuple):
    """A model file that also holds the algorithm's state and the games in progress."""

    model: ModelFile
    progress: Progress
    config: dict[str, Any]  # that its last update was made with
    seating: dict[str, Any] | None  # the settings that its games depend on
    nearby: dict[str, str]  # by a config's name for some code, the copy that came along with this

    def tensors(self, load: Callable[[bytes], dict[str, Any]]) -> tuple[dict[str, Any], ...]:
        """The algorithm's state and the games, by the `load` of safetensors.torch."""
        stored = {name.removeprefix(EXTRA): t for name, t in load(self.model.data).items()}
        if "checkpoint_version" not in self.model.training:
            # Before version 3 the state was PPO's, had no prefix, and left out the network.
            stored |= {
                STATE + n.replace("magnet.network.", "magnet."): t for n, t in stored.items()
            }
        return tuple(
            {n.removeprefix(prefix): t for n, t in stored.items() if n.startswith(prefix)}
            for prefix in (STATE, GAMES)
        )


def checkpoint_facts(
    path: Path, config: dict[str, Any], seating: dict[str, Any] | None, code: Iterable[str]
) -> dict[str, Any]:
    versions = {"checkpoint_version": CHECKPOINT_VERSION, "games_version": GAMES_VERSION}
    return versions | {
        "config": config,
        "seating": seating,
        "code": {n: way_to(n, path) for n in code},
    }


def read_checkpoint(path: Path) -> Checkpoint:
    model = read_model(path)
    facts = model.training
    check_version(facts.get("checkpoint_version", 2), CHECKPOINT_VERSION, "checkpoint")
    check_version(facts.get("games_version", 1), GAMES_VERSION, "checkpoint")
    progress = Progress(
        to_int(facts.get("decisions"), "The checkpoint's decisions"),
        to_int(facts.get("updates"), "The checkpoint's updates"),
        to_float(facts.get("seconds"), "The checkpoint's seconds"),
    )
    try:
        if "checkpoint_version" not in facts:
            return _older_checkpoint(model, progress)
        nearby = {name: code_nearby(name, path, way) for name, way in facts["code"].items()}
        config = configs.migrated(facts["config"])
        return Checkpoint(model, progress, config, facts["seating"], nearby)
    except (LookupError, TypeError, AttributeError):
        raise CasinoError(f"{quoted_path(path)} is damaged.") from None


def _older_checkpoint(model: ModelFile, progress: Progress) -> Checkpoint:
    """Before version 3 it held no config, and its seating had the opponents' names."""
    if seating := model.training.get("seating"):
        opponents = [[s.strip().lower() == "self", share] for s, share in seating["opponents"]]
        seating = seating | {"opponents": opponents}
    folder = model.path.parent
    result = read_result(folder / "result.json") or {}
    config = result.get("config") or configs.migrated(read_settings(folder / "config.yaml").data)
    nearby = {model.stored_code: model.code[0]} if model.stored_code else {}
    return Checkpoint(model, progress, config, seating, nearby)


def read_result(path: Path) -> dict[str, Any] | None:
    """None for a run that has none."""
    if not exists(path):
        return None
    sections = {"config": dict, "decisions": int, "seconds": float, "margins": dict}
    fix = "Delete it, and resume the run to write it again."
    result = read_json(path, RESULT_FORMAT, RESULT_VERSION, sections, fix)
    return {"exploitability": None} | result | {"config": configs.migrated(result["config"])}


def metrics_row(decisions: int, seconds: float, scalars: Mapping[str, float]) -> Row:
    """With the digits that TensorBoard keeps."""
    return {"decisions": decisions, "seconds": round(seconds, 6)} | {
        tag: float(str(np.float32(value)))
        for tag, value in scalars.items()
        if not tag.startswith(MEMBERS)
    }


def read_metrics(table: Path) -> list[Row]:
    """Each update's `decisions`, `seconds` and scalars, in order."""
    rows, version = [], METRICS_VERSION
    try:
        text = table.read_text("utf-8-sig")
        header, *lines = csv.reader(io.StringIO(text[: text.rfind("\n") + 1]))  # whole lines
        for line in filter(any, lines):
            row = {name: float(cell) for name, cell in zip(header, line, strict=True) if cell}
            version = int(row.pop("format_version"))
            rows.append(row | {"decisions": int(row["decisions"]), "seconds": row["seconds"]})
    except (FileNotFoundError, ValueError, KeyError, OverflowError, csv.Error):
        return _rows_from_events(table.with_name("logs"))
    check_version(version, METRICS_VERSION, table.name)
    return sorted(rows, key=lambda row: row["decisions"])


def _rows_from_events(logs: Path) -> list[Row]:
    """Runs of config version 1 had no table."""
    if not any(logs.glob("events.*.casino")):
        return []
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events, by_step = EventAccumulator(str(logs), {"scalars": 0}).Reload(), dict[int, Row]()
    for tag in events.Tags()["scalars"]:
        for event in events.Scalars(tag):
            by_step.setdefault(event.step, {})[tag] = event.value
    steps = sorted(by_step)
    seconds = np.cumsum(np.diff(steps, prepend=0) / [by_step[s].get(SPEED, np.inf) for s in steps])
    return [metrics_row(s, float(t), by_step[s]) for s, t in zip(steps, seconds, strict=True)]


@dataclass(frozen=True)
class Origin:
    """Which command and which config made a run's or a sweep's folder."""

    command: str
    name: str  # the config's, without its folder and suffix
    places: tuple[str, ...] = ()  # the config's paths: absolute and from the folder; or "ready"
    sha256: str | None = None

    def write(self, path: Path) -> None:
        write_json(path, {"format": ORIGIN_FORMAT, "version": ORIGIN_VERSION} | asdict(self))

    @classmethod
    def read(cls, path: Path) -> "Origin | None":
        if not exists(path):
            return None
        if not (data := path.read_bytes()).startswith(b"{"):  # version 1 is the name alone
            return cls("exploit" if data == b"exploit" else "train", os.fsdecode(data))
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            fields = json.loads(data)
            return cls(fields["command"], fields["name"], tuple(fields["places"]), fields["sha256"])
        return None
