"""What `train` is asked for, with the checks that need no torch: its import is slow."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from casino_env import CasinoError, CasinoWarning
from casino_env.support.text import exists, quoted_path, to_int, to_path

from ..storage.files import kinds_in, sha256_of
from ..storage.trust import Trust
from ..support.shell import command
from ..workers.cluster.address import Cluster
from .run.config import find_config
from .run.folder import RUNS, RunFolder
from .run.overrides import load_config, words_in
from .selfplay.team import Team

MAX_RUNS = 1000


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
        folder, named = out_folder(out), to_path(config)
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


def out_folder(out: str | Path | None) -> Path | None:
    if isinstance(out, str) and not out.strip():
        raise CasinoError("--out is empty. Name a folder, or leave it out.")
    return None if out is None else to_path(out)


def _named_folder(named: Path, out: Path | None) -> RunFolder | None:
    """The run or sweep that is named itself, or by its stored config."""
    beside = RunFolder(named.parent)
    folder = beside if named == beside.config and kinds_in(beside.path) else RunFolder(named)
    if not folder.is_resumable:
        return None
    if out is not None and out.resolve() != folder.path.resolve():
        raise CasinoError("A run is resumed in its own folder. Leave out --out.")
    return folder


def _run_of(config: Path, overrides: Sequence[str], out: Path | None) -> RunFolder:
    """`out`, or else the newest under `runs/`, if this config made it."""
    namesakes = [] if out else RunFolder.newest_first("train", config.stem)
    namesakes = namesakes or [RunFolder(out or RUNS / config.stem).resumable()]
    for folder in namesakes:
        origin = folder.origin
        named_alike = origin is not None and origin.name == config.stem
        if origin and origin.places:
            if named_alike and set(origin.places) & set(folder.places_of(config)):
                if origin.sha256 != sha256_of(config):
                    message = (
                        f"{quoted_path(config)} has changed since it started this run, which goes "
                        "on with its own config.yaml. To change a setting, use --set."
                    )
                    warnings.warn(message, CasinoWarning, stacklevel=2)
                return folder
        elif (named_alike and out) or _trains_alike(folder, config, overrides):
            return folder
    newest = namesakes[0].path
    raise CasinoError(
        f"{quoted_path(newest)} was not made from {quoted_path(config)}, or does not say so. To go "
        f"on with it anyway: {command('casino', 'train', newest, '--resume')}"
    )


def _trains_alike(folder: RunFolder, config: Path, overrides: Sequence[str]) -> bool:
    """For a folder that does not say where its config was."""
    from .run.resuming import MACHINE_KEYS, differences

    if not exists(folder.config):
        return False
    stored, asked = (load_config(path, overrides)[0] for path in (folder.config, config))
    if stored.algorithm != asked.algorithm:  # which is not ours to import
        return False
    return not differences(stored, asked, but=["budget", "evaluation", *MACHINE_KEYS])
