"""Writes files so that a crash or an earlier run never costs the user anything."""

import hashlib
import itertools
import json
import os
import re
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import filelock

from casino_env.errors import CasinoError, CasinoWarning
from casino_env.rules import check_version
from casino_env.support.text import exists, quoted_path, to_path

PARTIAL = ".*.partial"  # the names of files that are being written, or whose writer was killed
_IN_USE = (5, 32)  # Windows' errors for a file that is open: access denied, and sharing violation
_WAITS = (0.01, 0.03, 0.1, 0.3, 0.6, 1.0, 0.0)  # seconds, after each try
_MAX_JSON_BYTES = 2**28
LOCK = ".lock"
# The files that show whose a folder is. An exploit's folder is also a run's.
_MARKS = {
    "sweep": ("sweep.json",),
    "exploit": ("exploit.json",),
    "run": (".origin", "checkpoint.safetensors"),
    "tournament": ("results.json", "journal.sqlite"),
    "comparison": ("comparison.json", "comparison.sqlite"),
    "benchmark": ("benchmark.json",),
}
_BY_EXPLOIT = re.compile(rb'\Aexploit\Z|^  "command": "exploit"', re.MULTILINE)  # as in runs.Origin
_spares: set[Path] = set()


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Make an OSError name this file: a failed write names none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


@contextmanager
def writing_atomically(path: Path) -> Iterator[BinaryIO]:
    """Replace a file in one step: a reader, or a crash, finds the old content or the new.

    Windows cannot replace a file that is open. If a reader holds on to it, the new content goes
    beside it with a warning, until a later write succeeds.
    """
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with naming(path):
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            _replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    with writing_atomically(path) as file:
        file.write(data)


def _replace(partial: Path, path: Path) -> None:
    spare = path.with_name(f"{path.name}.new")
    for wait in _WAITS:
        try:
            partial.replace(path)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE:
                raise
            time.sleep(wait)
        else:
            if spare in _spares:
                with suppress(OSError):
                    spare.unlink()
            return
    partial.replace(spare)
    _spares.add(spare)
    warnings.warn(
        f"Another program has {quoted_path(path)} open, so its new content is in "
        f"{quoted_path(spare.name)}. Close that program, and rename the file if it stays.",
        CasinoWarning,
        stacklevel=5,
    )


def write_json(path: Path, data: Mapping[str, Any]) -> None:
    write_atomically(path, f"{json.dumps(data, indent=2)}\n".encode())


def read_json(
    path: Path, kind: str, newest: int, sections: Mapping[str, type], fix: str
) -> dict[str, Any]:
    """A file whose `format` is `kind`, with a `version` that we know and with these sections."""
    data = None
    if path.stat().st_size <= _MAX_JSON_BYTES and path.is_file():  # a pipe would never end
        with suppress(ValueError, RecursionError):
            data = json.loads(path.read_bytes())
    if isinstance(data, dict) and data.get("format") == kind:
        check_version(data.get("version"), newest, path.name)
        if all(isinstance(data.get(key), wanted) for key, wanted in sections.items()):
            return data
    raise CasinoError(f"{quoted_path(path)} is damaged. {fix}")


def out_folder(out: str | os.PathLike[str] | None) -> Path | None:
    if isinstance(out, str) and not out.strip():
        raise CasinoError("--out is empty. Name a folder, or leave it out.")
    return None if out is None else to_path(os.fspath(out) if isinstance(out, os.PathLike) else out)


def claim_new_folder(base: Path) -> Path:
    """Make `base`, or else the first of `base-2`, `base-3`, ... that does not exist."""
    base.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        folder = base if number == 1 else base.with_name(f"{base.name}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def kinds_in(folder: Path) -> list[str]:
    """The commands' work that a folder holds: the keys of `_MARKS`."""
    kinds = {kind for kind, marks in _MARKS.items() if any(exists(folder / m) for m in marks)}
    # Users have files called config.yaml too, so one counts only with a model, or in a sweep.
    beside = (folder / "model.safetensors", folder.absolute().parent / "sweep.json")
    if exists(folder / "config.yaml") and any(map(exists, beside)):
        kinds.add("run")
    if exists(folder / ".origin") and _BY_EXPLOIT.search((folder / ".origin").read_bytes()):
        kinds.add("exploit")
    if kinds & {"sweep", "exploit"}:
        kinds.discard("run")
    return sorted(kinds)


def check_folder(folder: Path, kind: str) -> None:
    """Refuse to write this `kind` of work where a file is, or another command's work."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if exists(path))
    if not nearest.is_dir():
        raise CasinoError(f"{quoted_path(nearest)} is a file. Give --out a folder.")
    if (kinds := kinds_in(folder)) and kind not in kinds:
        held = f"{'an' if kinds[0] == 'exploit' else 'a'} {kinds[0]}"
        raise CasinoError(f"{quoted_path(folder)} holds {held}. Choose another --out.")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the one writer of a folder. It is made, and cleared of what a killed writer left."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise CasinoError(
            f"Another command is running in {quoted_path(folder)}. Wait for it, or choose another "
            "--out."
        ) from None
    with held:
        for path in folder.glob(PARTIAL):
            path.unlink()
        yield


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
