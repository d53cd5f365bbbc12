"""The folder of a training run. A run is never overwritten, and has one writer at a time."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from casino_env import CasinoError
from casino_env.support.text import exists, quoted_path

from ...storage.files import (
    LOCK,
    PARTIAL,
    check_folder,
    claim_new_folder,
    kinds_in,
    locked,
    sha256_of,
    write_atomically,
)
from ...storage.runs import METRICS, Origin
from .config import ready_configs

RUNS = Path("runs")
ORIGIN, EXPLOIT = ".origin", "exploit"


def _is_scrap(path: Path) -> bool:
    """Whether a run may have left this before it had written its config."""
    return path.name in (LOCK, ORIGIN) or path.match(PARTIAL)


@contextmanager
def writing(then: str = "add --resume: the last checkpoint is kept") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Put that right"
        raise CasinoError(
            f"Cannot write {quoted_path(error.filename)}: {error.strerror}. {fix}, and {then}."
        ) from None


class RunFolder:
    """A sweep's folder is one too, with `sweep` and its runs' folders in place of the rest."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.model = path / "model.safetensors"
        self.checkpoint = path / "checkpoint.safetensors"
        self.snapshots = path / "snapshots"
        self.logs = path / "logs"
        self.metrics = path / METRICS
        self.result = path / "result.json"
        self.sweep = path / "sweep.json"

    @property
    def is_resumable(self) -> bool:
        """A folder that only holds a `config.yaml` is the user's own."""
        is_ours = {"run", "sweep", EXPLOIT} & set(kinds_in(self.path))
        return bool(is_ours) and (exists(self.config) or exists(self.sweep))

    @property
    def origin(self) -> Origin | None:
        return Origin.read(self.path / ORIGIN)

    @classmethod
    @contextmanager
    def claimed(cls, config: Path | None, out: Path | None) -> Iterator["RunFolder"]:
        """Holds the lock of `out`, which must be unused, or else of a new folder under `runs/`.

        Only `casino exploit` has no `config`.
        """
        name = config.stem if config else EXPLOIT
        if out is not None:
            cls.check_unused(out)
        folder = cls(out or claim_new_folder(RUNS / name))
        with folder.locked():
            cls.check_unused(folder.path)  # another run may have come first
            origin = Origin(EXPLOIT, name)
            if config:
                origin = Origin("train", name, folder.places_of(config), sha256_of(config))
            with writing("start again"):
                origin.write(folder.path / ORIGIN)
            yield folder

    @staticmethod
    def check_unused(out: Path) -> None:
        if not exists(out):
            check_folder(out, "run")  # it may lie under a file
        elif not out.is_dir() or not all(map(_is_scrap, out.iterdir())):
            resume = ", or add --resume to go on with it" if RunFolder(out).is_resumable else ""
            raise CasinoError(f"{quoted_path(out)} is in use. Choose another --out{resume}.")

    @classmethod
    def newest_first(cls, command: str, name: str) -> list["RunFolder"]:
        """Those under `runs/` that a command made from a config of this name."""
        origins = sorted(RUNS.glob(f"*/{ORIGIN}"), key=lambda path: -path.stat().st_mtime_ns)
        found = [(cls(path.parent), Origin.read(path)) for path in origins]
        return [
            f for f, o in found if o and (o.command, o.name) == (command, name) and f.is_resumable
        ]

    @classmethod
    def of_exploit(cls, out: Path | None) -> "RunFolder":
        """The one to resume: `out`, or else the newest."""
        folder = cls(out) if out else [*cls.newest_first(EXPLOIT, EXPLOIT), cls(RUNS / EXPLOIT)][0]
        check_folder(folder.path, EXPLOIT)
        return folder.resumable()

    def resumable(self) -> "RunFolder":
        if not self.is_resumable:
            raise CasinoError(
                f"There is no run to resume in {quoted_path(self.path)}. Name its folder with "
                "--out, or leave out --resume."
            )
        return self

    def places_of(self, config: Path) -> tuple[str, ...]:
        """What identifies a config, also after a move along with this folder, or an upgrade."""
        config = config.resolve()
        if config in map(Path.resolve, ready_configs().values()):
            return ("ready",)
        with suppress(ValueError):  # on Windows, no way leads to another drive
            return str(config), Path(os.path.relpath(config, self.path.resolve())).as_posix()
        return (str(config),)

    def snapshot(self, decisions: int) -> Path:
        self.snapshots.mkdir(exist_ok=True)
        return self.snapshots / f"{decisions:012}.safetensors"

    def snapshots_until(self, decisions: int) -> dict[int, Path]:
        made = sorted(self.snapshots.glob("[0-9]*.safetensors"))
        return {int(p.stem): p for p in made if p.stem.isdecimal() and int(p.stem) <= decisions}

    def write_config(self, text: str) -> None:
        """A result holds only for the settings that it was reached with."""
        if not exists(self.config) or self.config.read_bytes() != text.encode():
            self.result.unlink(missing_ok=True)
            write_atomically(self.config, text.encode())

    @contextmanager
    def locked(self) -> Iterator[None]:
        with locked(self.path):
            for path in (*self.snapshots.glob(PARTIAL), *self.logs.rglob(PARTIAL)):
                path.unlink()
            yield
