"""Finds the runs in the folders that a user names, and reads those that can be compared."""

import math
import re
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from casino_env import CasinoError, CasinoWarning
from casino_env.support.text import exists, quoted_path, to_float, to_int, to_path

from ..storage.files import kinds_in, sha256_of
from ..storage.models import read_model
from ..storage.runs import read_result
from ..storage.trust import trust_flag
from ..support.shell import command
from ..training.request import MAX_RUNS
from ..training.run.config import Config
from ..training.run.folder import RunFolder
from ..training.run.overrides import load_config
from ..training.sweeps.plan import read_plan

MAX_DEPTH, MAX_SNAPSHOTS = 3, 20
WAYS = {"as_it_plays": "as it plays", "sampled": "sampled"}  # in which a model can be exploited


@dataclass(frozen=True, eq=False)
class Player:
    """A run's model, or one of its snapshots."""

    path: Path
    played: Path  # the same, or a copy of it
    code: tuple[str, ...]  # that its network needs
    decisions: int
    seconds: float
    sha256: str

    @property
    def spec(self) -> str:
        """Check that its code is trusted first."""
        options = f":trust=true,network={self.code[0]}" if self.code else ""
        return f"{self.played.absolute()}{options}"


@dataclass(frozen=True, eq=False)
class Run:
    folder: RunFolder
    config: Config
    player: Player
    exploitability: dict[str, float] | None  # by each of WAYS, under its own rules


def read_runs(folders: Sequence[str]) -> list[Run]:
    """The finished runs, with a warning for each of the others. A lone run may be unfinished."""
    found, runs, problems = _find(folders), [], []
    for folder in found:
        try:
            runs.append(_read(folder, partly=len(found) == 1))
        except CasinoError as error:
            problems.append(f"{quoted_path(folder.path)} is left out. {error}")
    if not runs:
        raise CasinoError(f"No run can be compared. {problems[0]}")
    for problem in problems:
        warn(problem)
    return runs


def reread_runs(folders: Sequence[str]) -> list[Run]:
    """Those of an earlier comparison, of which none may be left out."""
    runs = []
    for path in map(to_path, folders):
        if not exists(RunFolder(path).config):
            raise CasinoError(
                f"There is no run {quoted_path(path)}. Go to the folder in which the comparison "
                "was made, or put the run back."
            )
        try:
            runs.append(_read(RunFolder(path), partly=True))
        except CasinoError as error:
            raise CasinoError(f"{quoted_path(path)} cannot be compared. {error}") from None
    return runs


def read_snapshots(run: Run) -> list[Player]:
    """Those from before its model: at most `MAX_SNAPSHOTS`, evenly spread, ending with the last."""
    paths = list(run.folder.snapshots_until(run.player.decisions - 1).values())
    players, stride = [], math.ceil(len(paths) / MAX_SNAPSHOTS) or 1
    for path in paths[::-stride][::-1]:
        try:
            players.append(_player(path))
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


def _read(folder: RunFolder, partly: bool) -> Run:
    """With `partly`, it may be unfinished."""
    config = load_config(folder.config)[0]
    trust = trust_flag(config.specs(), config.code().values())
    words: list[object] = ["train", folder.path]
    if "exploit" in kinds_in(folder.path):
        words = ["exploit", *list(config.evaluation.baselines.values())[:1], "--out", folder.path]
    resume = f"To finish it: {command('casino', *words, '--resume', *trust)}"
    if not exists(folder.model):
        raise CasinoError(f"It has no model, so it failed or has not started. {resume}")
    player = _player(folder.model)
    if (spent := config.budget.spent(player.decisions, player.seconds)) < 1:
        state = f"is running, was stopped or failed, at {int(100 * spent)}% of its budget. {resume}"
        if not partly:
            raise CasinoError(f"It {state}")
        warn(f"{quoted_path(folder.path)} {state}")
        player = _held_still(player)
    return Run(folder, config, player, _exploitability(folder, player))


def _exploitability(folder: RunFolder, player: Player) -> dict[str, float] | None:
    try:
        result = read_result(folder.result)
        if not result or result["decisions"] != player.decisions:
            return None
        if not isinstance(found := result.get("exploitability"), dict):
            return None
        return {way: to_float(found.get(way), "Its exploitability", -1) for way in WAYS}
    except CasinoError as error:  # the model can still play
        warn(f"The result of {quoted_path(folder.path)} is not used. {error}")
        return None


def _player(path: Path) -> Player:
    model = read_model(path)
    decisions = to_int(model.training.get("decisions"), "The model's decisions")
    seconds = to_float(model.training.get("seconds"), "The model's seconds")
    return Player(path, path, model.code, decisions, seconds, sha256_of(path))


def _held_still(player: Player) -> Player:
    """A run that is training replaces its model at every checkpoint, so a copy plays for it."""
    folder = tempfile.mkdtemp(prefix="casino-compare-")
    copy = _player(Path(shutil.copy(player.path, folder)))
    copy = replace(copy, path=player.path, code=player.code)
    weakref.finalize(copy, shutil.rmtree, folder, ignore_errors=True)
    return copy
