"""What `train` is asked for, with the checks that need no torch: its import is slow."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from casino_env import CasinoError, CasinoWarning
from casino_env.support.text import exists, quoted_path, to_bool, to_int, to_path

from ..storage.files import kinds_in, out_folder, sha256_of
from ..storage.trust import Trust
from ..support.shell import command
from ..workers.cluster.address import Cluster
from .run.config import MACHINE_KEYS, find_config
from .run.folder import RUNS, RunFolder
from .run.overrides import load_config, split_assignment, words_in
from .selfplay.team import Team

MAX_RUNS = 1000
_ASIDE = ("budget", "evaluation", *MACHINE_KEYS)  # runs that differ only in these train alike


@dataclass(frozen=True)
class Request:
    source: Path  # a config, or with `resume` the folder to go on with
    out: Path | None
    overrides: Sequence[str]  # each as `key=value`
    resume: bool
    seeds: int | None
    vary: Mapping[str, Sequence[str]]
    workers: int | None
    ray: str | None
    send: Any
    trust: Trust

    @classmethod
    def checked(
        cls,
        config: str | Path,
        team: Team,
        *,
        out: str | Path | None,
        overrides: Sequence[str],
        resume: bool,
        seeds: object,
        vary: Mapping[str, Sequence[str]],
        workers: object,
        ray: str | None,
        send: Any,
        trust: object,
    ) -> "Request":
        folder, named, resume = out_folder(out), to_path(config), to_bool(resume, "resume")
        if not resume and exists(RunFolder(named).sweep):
            raise CasinoError(f"{quoted_path(config)} is a sweep. Add --resume to go on with it.")
        own = words_in([*overrides, *(f"{key}={v}" for key in vary for v in vary[key])])
        if not resume:
            source = find_config(str(config))
        elif stored := _named_folder(named, folder):
            source = stored.path
        else:  # a config that the user passes is their own program
            source = _run_of(path := find_config(str(config)), overrides, folder).path
            passed = load_config(path, overrides)[0]
            own += [*passed.specs(), *passed.code().values()]
        request = cls(
            source,
            folder,
            overrides,
            resume,
            None if seeds is None else to_int(seeds, "--seeds", 1, MAX_RUNS),
            vary,
            None if workers is None else to_int(workers, "--workers", 1, MAX_RUNS),
            ray,
            send,
            Trust.of(trust, own, own),
        )
        request._check(team)
        return request

    @property
    def is_sweep(self) -> bool:
        if self.resume:
            return exists(RunFolder(self.source).sweep)
        return bool(self.seeds or self.vary)

    def _check(self, team: Team) -> None:
        if self.resume and "exploit" in kinds_in(self.source):
            raise CasinoError(
                f"{quoted_path(self.source)} was made by `casino exploit`. Resume it with that, or "
                "start a new run with --set start_from=FOLDER."
            )
        if self.is_sweep:
            if team.size > 1:
                raise CasinoError("A sweep starts its own processes. Run it without torchrun.")
        elif self.resume and (self.seeds or self.vary):
            raise CasinoError(
                f"{quoted_path(self.source)} is a single run. Leave out --seeds and --vary, or "
                "name a sweep's folder."
            )
        elif self.workers or self.ray is not None or Cluster.of(None, self.send):
            raise CasinoError("--workers and --ray are for a sweep. Start one with --seeds N.")
        else:
            config = RunFolder(self.source).config if self.resume else self.source
            load_config(config, self.overrides)
        if self.out is not None and not self.resume and team.leads:
            RunFolder.check_unused(self.out)


def _named_folder(named: Path, out: Path | None) -> RunFolder | None:
    """The run or sweep that is named itself, or by its stored config."""
    beside = RunFolder(named.parent)
    folder = beside if named == beside.config else RunFolder(named)
    if not folder.is_resumable:
        return None
    if out is not None and out.resolve() != folder.path.resolve():
        raise CasinoError("A run is resumed in its own folder. Leave out --out.")
    return folder


def _run_of(config: Path, overrides: Sequence[str], out: Path | None) -> RunFolder:
    """`out`, or else the newest under `runs/`, if this config made it.

    One that was started with these overrides comes before a newer one, which they would change.
    """
    namesakes = [] if out else RunFolder.newest_first("train", config.stem)
    namesakes = namesakes or [RunFolder(out or RUNS / config.stem).resumable()]
    made = [folder for folder in namesakes if _made(config, overrides, folder, named=bool(out))]
    if not made:
        newest = namesakes[0].path
        raise CasinoError(
            f"{quoted_path(newest)} was not made from {quoted_path(config)}, or does not say so. "
            f"To go on with it anyway: {command('casino', 'train', newest, '--resume')}"
        )
    folder = made[0]
    changes_training = any(split_assignment(each)[0][0] not in _ASIDE for each in overrides)
    if changes_training and len(made) > 1 and not exists(folder.sweep):
        unchanged = (run for run in made if _trains_alike(run, config, overrides, already=True))
        folder = next(unchanged, folder)
    if (origin := folder.origin) and origin.places and origin.sha256 != sha256_of(config):
        message = (
            f"{quoted_path(config)} has changed since it started this run, which goes on with its "
            "own config.yaml. To change a setting, use --set."
        )
        warnings.warn(message, CasinoWarning, stacklevel=2)
    return folder


def _made(config: Path, overrides: Sequence[str], folder: RunFolder, named: bool) -> bool:
    """A folder that does not say where its config was is known by its settings, unless `named`."""
    origin = folder.origin
    named_alike = origin is not None and origin.name == config.stem
    if origin and origin.places:
        return named_alike and bool(set(origin.places) & set(folder.places_of(config)))
    return (named_alike and named) or _trains_alike(folder, config, overrides)


def _trains_alike(
    folder: RunFolder, config: Path, overrides: Sequence[str], already: bool = False
) -> bool:
    """Whether a run trains as a config does with the overrides: `already`, or once it has them."""
    from .run.resuming import differences

    asked = load_config(config, overrides)[0]
    with suppress(CasinoError):  # a sweep has no config, and another run may not take these
        stored = load_config(folder.config, () if already else overrides)[0]
        if stored.algorithm == asked.algorithm:  # another is not ours to import
            return not differences(stored, asked, but=_ASIDE)
    return False
