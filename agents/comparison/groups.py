"""Sorts runs into groups that differ only in their seeds, and names each by what sets it apart."""

import json
import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, NamedTuple

from casino_env import CasinoError

from ..support.settings import flattened, typed
from ..training.run.config import Config
from .runs import Run, warn

MAX_GROUPS = 100
_LABELS = [first + last for first in ("", *"ABC") for last in string.ascii_uppercase]
_NAMED_SETTINGS = 3  # in a name; the report's table has them all
_FOLDER = "folder"

Settings = dict[str, Any]


class _Part(NamedTuple):
    settings: Settings  # those that set it apart
    runs: list[Run]


@dataclass(frozen=True)
class Group:
    label: str  # A for the reference, then B to Z, AA and so on
    name: str
    settings: Settings  # those in which the groups differ
    runs: list[Run]  # by seed


def group_runs(runs: Sequence[Run]) -> list[Group]:
    """The groups, in the order of their first runs."""
    parts = [part for alike in _split(runs, _settings) for part in _without_repeats(alike.runs)]
    if len(parts) > MAX_GROUPS:
        raise CasinoError(
            f"These runs have {len(parts)} different settings, and a comparison takes at most "
            f"{MAX_GROUPS}. Name fewer folders."
        )
    own = _differences([_settings(part.runs[0]) | part.settings for part in parts])
    contrasts = [(own[0], own[1:]), *((settings, own[:1]) for settings in own[1:])]
    names = [_name(*contrast, briefly=True) for contrast in contrasts]
    if len(set(names)) < len(names):
        names = [_name(*contrast, briefly=False) for contrast in contrasts]
    groups = []
    for label, name, settings, part in zip(_LABELS, names, own, parts, strict=False):
        by_seed = sorted(part.runs, key=lambda run: run.config.seed)
        groups.append(Group(label, name or f"as in {by_seed[0].folder.path}", settings, by_seed))
    return groups


def spelled(value: Any) -> str:
    """A setting as `--set` takes it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _settings(run: Run) -> Settings:
    """Those that can change what a run learns."""
    config, idle = run.config, {"evaluation", "checkpoint_seconds"}
    if config.budget.time is None:
        idle |= {"threads", "stepping_threads", "device"}
    if not config.has_league:
        idle |= {"league", "snapshot_every"}
    return {k: v for k, v in _all_settings(run).items() if k.partition(".")[0] not in idle}


def _all_settings(run: Run) -> Settings:
    config = run.config
    stored = config.model_dump(mode="json", exclude={"seed", "version"})
    return flattened(stored | typed(config.sections) | {"rules": str(config.rules)})


def _without_repeats(runs: list[Run]) -> list[_Part]:
    """Runs that would be alike, seed and all, were meant to be compared: find what parts them."""
    tells: list[Callable[[Run], Settings]] = [
        lambda run: {},
        _all_settings,
        lambda run: {_FOLDER: str(run.folder.path.parent)},
    ]
    for tell in tells:
        parts = _split(runs, tell)
        if all(len({run.config.seed for run in part.runs}) == len(part.runs) for part in parts):
            return parts
    warn(
        "Some runs in one folder have the same settings and seed, so each is a group of its own. "
        "To compare two versions of the code, keep each version's seeds in a folder."
    )
    return _split(runs, lambda run: {_FOLDER: str(run.folder.path)})


def _split(runs: Sequence[Run], tell: Callable[[Run], Settings]) -> list[_Part]:
    parts: dict[str, _Part] = {}
    for run, settings in zip(runs, _differences(list(map(tell, runs))), strict=True):
        parts.setdefault(json.dumps(settings), _Part(settings, [])).runs.append(run)
    return list(parts.values())


def _differences(settings: Sequence[Settings]) -> list[Settings]:
    """Each with only the keys in which any two differ. A key that one lacks is None there.

    An algorithm's own keys count only among the runs that have its section.
    """
    common = {*Config.model_fields, _FOLDER}
    sections = [common | {key.partition(".")[0] for key in own} for own in settings]
    found: list[Settings] = [{} for _ in settings]
    keys = dict.fromkeys(key for own in settings for key in own)
    for key in sorted(keys, key=lambda key: key != "algorithm"):
        peers = [place for place, own in enumerate(sections) if key.partition(".")[0] in own]
        if len({spelled(settings[place].get(key)) for place in peers}) > 1:
            for place in peers:
                found[place][key] = settings[place].get(key)
    return found


def _name(settings: Settings, others: Sequence[Settings], briefly: bool) -> str:
    """Of many settings it gives only those that none of `others` has, which may be none."""
    keys, most = list(settings), _NAMED_SETTINGS if briefly else len(settings)
    if len(keys) > _NAMED_SETTINGS:
        keys = [key for key in keys if all(settings[key] != other.get(key) for other in others)]
    keys = [key for key in keys if settings[key] is not None] or keys
    if briefly and "algorithm" in settings:
        settings = settings | {"algorithm": PurePath(settings["algorithm"]).name}
    named = ", ".join(f"{key}={spelled(settings[key])}" for key in keys[:most])
    return f"{named} and {len(keys) - most} more" if len(keys) > most else named
