"""What `train` is asked for, with the checks that need no torch: its import is slow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from casino_env import CasinoError
from casino_env.support.text import exists, quoted_path, to_int, to_path

from .run.config import find_config, load_config
from .run.folder import RunFolder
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
    ) -> "Request":
        if isinstance(out, str) and not out.strip():
            raise CasinoError("--out is empty. Name a folder, or leave it out.")
        folder = None if out is None else to_path(out)
        if not resume and exists(RunFolder(to_path(config)).sweep):
            raise CasinoError(f"{quoted_path(config)} is a sweep. Add --resume to go on with it.")
        request = cls(
            _folder_to_resume(str(config), folder) if resume else find_config(str(config)),
            folder,
            overrides,
            resume,
            None if seeds is None else to_int(seeds, "--seeds", 1, MAX_RUNS),
            vary,
            None if workers is None else to_int(workers, "--workers", 1, MAX_RUNS),
            ray,
        )
        request._check(team)
        return request

    @property
    def is_sweep(self) -> bool:
        if self.resume:
            return exists(RunFolder(self.source).sweep)
        return bool(self.seeds or self.vary)

    def _check(self, team: Team) -> None:
        if self.is_sweep:
            if team.size > 1:
                raise CasinoError("A sweep starts its own processes. Run it without torchrun.")
        elif self.resume and (self.seeds or self.vary):
            raise CasinoError(
                f"{quoted_path(self.source)} is a single run. Leave out --seeds and --vary, or "
                "name a sweep's folder."
            )
        elif self.workers or self.ray is not None:
            raise CasinoError("--workers and --ray are for a sweep. Start one with --seeds N.")
        else:
            config = RunFolder(self.source).config if self.resume else self.source
            load_config(config, self.overrides)
        if self.out is not None and not self.resume and team.leads:
            RunFolder.check_unused(self.out)


def _folder_to_resume(config: str, out: Path | None) -> Path:
    """The one that is named: itself, by its stored config, or by the original config."""
    named = to_path(config)
    if exists(RunFolder(named.parent).checkpoint) and named == RunFolder(named.parent).config:
        named = named.parent
    if not RunFolder(named).is_resumable:
        return RunFolder.to_resume(find_config(config).stem, out).path
    if out is None or out.resolve() == named.resolve():
        return named
    raise CasinoError("A run is resumed in its own folder. Leave out --out.")
