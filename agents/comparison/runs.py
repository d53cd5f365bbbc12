"""Finds the runs in the folders that a user names, and loads those that can be compared."""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from casino_env import CasinoError, CasinoWarning
from casino_env.support.text import exists, quoted_path, to_float, to_int, to_path

from ..network.model_file import load_model
from ..network.players import PolicyAgent
from ..storage.files import sha256_of
from ..support.shell import command
from ..training.request import MAX_RUNS
from ..training.run.config import Config
from ..training.run.folder import RunFolder
from ..training.run.overrides import load_config
from ..training.sweeps.plan import read_plan

MAX_DEPTH, MAX_SNAPSHOTS = 3, 20


@dataclass(frozen=True)
class Player:
    """A run's model, or one of its snapshots."""

    agent: PolicyAgent
    decisions: int
    seconds: float
    sha256: str


@dataclass(frozen=True, eq=False)
class Run:
    folder: RunFolder
    config: Config
    player: Player


def read_runs(folders: Sequence[str], trust: bool) -> list[Run]:
    """The finished runs, with a warning for each of the others. A lone run may be unfinished."""
    found, runs, problems = _find(folders), [], []
    for folder in found:
        try:
            runs.append(_read(folder, trust, alone=len(found) == 1))
        except CasinoError as error:
            problems.append(f"{quoted_path(folder.path)} is left out. {error}")
    if not runs:
        raise CasinoError(f"No run can be compared. {problems[0]}")
    for problem in problems:
        warn(problem)
    return runs


def read_snapshots(run: Run, trust: bool) -> list[Player]:
    """Those from before its model: at most `MAX_SNAPSHOTS`, evenly spread, ending with the last."""
    paths = sorted(run.folder.snapshots.glob("[0-9]*.safetensors"))
    paths = [p for p in paths if p.stem.isdecimal() and int(p.stem) < run.player.decisions]
    players, stride = [], math.ceil(len(paths) / MAX_SNAPSHOTS) or 1
    for path in paths[::-stride][::-1]:
        try:
            players.append(_player(path, trust))
        except CasinoError as error:
            warn(f"A snapshot is left out. {error}")
    return players


def warn(message: str) -> None:
    warnings.warn(message, CasinoWarning, stacklevel=2)


def _find(folders: Sequence[str]) -> list[RunFolder]:
    """Each run once, where it is first named."""
    found: dict[Path, RunFolder] = {}
    for folder in map(to_path, folders):
        if not exists(folder) or not folder.is_dir():
            raise CasinoError(
                f"There is no folder {quoted_path(folder)}. Name a run, or a folder of runs."
            )
        run = None
        for run in _runs_in(folder, MAX_DEPTH):
            found.setdefault(run.path.resolve(), run)
            if len(found) > MAX_RUNS:
                raise CasinoError(f"There are over {MAX_RUNS:,} runs here. Name fewer folders.")
        if run is None:
            raise CasinoError(
                f"{quoted_path(folder)} holds no run, down to {MAX_DEPTH} levels. A run is a "
                "folder with a config.yaml, as `casino train` makes."
            )
    return list(found.values())


def _runs_in(path: Path, depth: int) -> Iterator[RunFolder]:
    if exists(RunFolder(path).config):
        yield RunFolder(path)
    elif depth:
        inside = [p for p in path.iterdir() if p.is_dir() and not p.name.startswith(".")]
        order = {folder: place for place, folder in enumerate(_planned(RunFolder(path)))}
        for folder in sorted(inside, key=lambda p: (order.get(p, len(order)), _natural(p))):
            yield from _runs_in(folder, depth - 1)


def _planned(sweep: RunFolder) -> list[Path]:
    """A sweep's runs in the order of `--vary`, so that its first value is the reference."""
    if not exists(sweep.sweep):
        return []
    try:
        return [folder.path for folder, _ in read_plan(sweep).runs(sweep)]
    except CasinoError:
        warn(f"{quoted_path(sweep.sweep)} cannot be read, so its runs are taken by their names.")
        return []


def _natural(path: Path) -> list[str | float]:
    """Sorts seed-2 before seed-10."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", path.name)
    return [float(part) if place % 2 else part for place, part in enumerate(parts)]


def _read(folder: RunFolder, trust: bool, alone: bool) -> Run:
    config = load_config(folder.config)[0]
    if (code := config.network.custom) and not trust:
        raise CasinoError(
            f"It needs the code in {quoted_path(code)}. If you trust it, add --trust."
        )
    resume = f"To finish it: {command('casino', 'train', folder.path, '--resume')}"
    if not exists(folder.model):
        raise CasinoError(f"It has no model, so it failed or has not started. {resume}")
    player, budget = _player(folder.model, trust), config.budget
    spent = max(
        player.decisions / budget.decisions if budget.decisions else 0,
        player.seconds / budget.seconds if budget.seconds else 0,
    )
    if spent < 1:
        state = f"is running, was stopped or failed, at {int(100 * spent)}% of its budget. {resume}"
        if not alone:
            raise CasinoError(f"It {state}")
        warn(f"{quoted_path(folder.path)} {state}")
    return Run(folder, config, player)


def _player(path: Path, trust: bool) -> Player:
    model = load_model(path, trust)
    decisions = to_int(model.training.get("decisions"), "The model's decisions")
    seconds = to_float(model.training.get("seconds"), "The model's seconds")
    return Player(PolicyAgent(model.policy), decisions, seconds, sha256_of(path))
