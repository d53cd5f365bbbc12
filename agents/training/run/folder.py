"""The folder of a training run. A run is never overwritten, and has one writer at a time."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from casino_env import CasinoError
from casino_env.support.text import exists, quoted_path

from ...storage.files import PARTIAL, claim_new_folder, write_atomically

RUNS = Path("runs")
_LOCK = ".lock"
_ORIGIN = ".origin"  # the name of the config that the run was started from


def _is_scrap(path: Path) -> bool:
    """Whether a run may have left this before it had written its config."""
    return path.name in (_LOCK, _ORIGIN) or path.match(PARTIAL)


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
        self.metrics = path / "metrics.csv"
        self.result = path / "result.json"
        self.sweep = path / "sweep.json"

    @property
    def is_resumable(self) -> bool:
        return exists(self.config) or exists(self.sweep)

    @classmethod
    @contextmanager
    def claimed(cls, name: str, out: Path | None) -> Iterator["RunFolder"]:
        """Holds the lock of `out`, which must be unused, or else of a new folder under `runs/`."""
        if out is not None:
            cls.check_unused(out)
            out.mkdir(parents=True, exist_ok=True)
        folder = cls(out or claim_new_folder(RUNS / name))
        with folder.locked():
            cls.check_unused(folder.path)  # another run may have come first
            folder.remove_partial_files()
            with writing("start again"):
                write_atomically(folder.path / _ORIGIN, os.fsencode(name))
            yield folder

    @staticmethod
    def check_unused(out: Path) -> None:
        if exists(out) and (not out.is_dir() or not all(map(_is_scrap, out.iterdir()))):
            resume = ", or add --resume to go on with it" if RunFolder(out).is_resumable else ""
            raise CasinoError(f"{quoted_path(out)} is in use. Choose another --out{resume}.")

    @classmethod
    def to_resume(cls, name: str, out: Path | None) -> "RunFolder":
        """`out`, or else the newest run under `runs/` of the config with that name."""
        if out is None:
            origins = sorted(RUNS.glob(f"*/{_ORIGIN}"), key=lambda path: path.stat().st_mtime_ns)
            own = [path.parent for path in origins if path.read_bytes() == os.fsencode(name)]
            out = own[-1] if own else RUNS / name
        if not cls(out).is_resumable:
            raise CasinoError(
                f"There is no run to resume in {quoted_path(out)}. Name its folder with --out, or "
                "leave out --resume."
            )
        return cls(out)

    def remove_partial_files(self) -> None:
        """Those that a killed run was writing. Only for the holder of the lock."""
        for folder in (self.path, self.snapshots, self.logs):
            for path in folder.glob(PARTIAL):
                path.unlink()

    def snapshot(self, decisions: int) -> Path:
        self.snapshots.mkdir(exist_ok=True)
        return self.snapshots / f"{decisions:012}.safetensors"

    def write_config(self, text: str) -> None:
        """A result holds only for the settings that it was reached with."""
        if not exists(self.config) or self.config.read_bytes() != text.encode():
            self.result.unlink(missing_ok=True)
            write_atomically(self.config, text.encode())

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = filelock.FileLock(self.path / _LOCK)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise CasinoError(
                f"Another run is writing to {quoted_path(self.path)}. Stop it, or wait for it."
            ) from None
        try:
            yield
        finally:
            lock.release()
