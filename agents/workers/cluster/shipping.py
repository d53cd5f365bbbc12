"""Packs the files that a tournament's bots are made from, for nodes that do not have them.

The archive mirrors the user's file system, current folder included, so relative paths mean on a
node what they mean here. Only absolute ones in specs are rewritten.
"""

import json
import os
import shlex
import warnings
import zipfile
from pathlib import Path
from typing import NamedTuple

from casino_env import CasinoError, CasinoWarning
from casino_env.programs.agent import split_command
from casino_env.specs import EXEC, load, parse_spec
from casino_env.support.text import describe_options, exists, quoted_path, to_path

from ...arena.plan import Plan
from ..hosting.programs import is_installed
from .actor import EXECUTABLES
from .references import module_files, references

FOLDER = "casino-files"  # the mirror's name in the archive
ROOT = "\0"  # stands for the mirror's path, which only the node knows
MAX_BYTES = 400 * 2**20  # Ray takes 512 MB


class Shipment(NamedTuple):
    plan: Plan
    specs: list[str]  # of its entrants, on a node
    folder: str  # the current one, on a node


def pack(plan: Plan, archive: Path) -> Shipment:
    """Write a zip file for Ray to unpack on each node."""
    packer = Packer()
    specs = [packer.spec(entrant.spec, entrant.hosted) for entrant in plan.entrants]
    packer.write(archive)
    return Shipment(plan, specs, ROOT + mirrored(Path.cwd()))


class Packer:
    """A method that takes a text notes the files that it names, and returns it for a node."""

    def __init__(self) -> None:
        self.files: dict[str, Path] = {}

    def spec(self, text: str, is_users: bool = False) -> str:
        spec = parse_spec(text)
        if spec.is_program:
            return f"{EXEC}:{self.command(spec.options['command'])}"
        options = dict(spec.options)
        for key, value in spec.options.items():
            if (spec.name, key) == ("search", "model"):
                options[key] = self.spec(value, is_users)
            elif key == "path" or is_users:
                options[key] = self.path(value)
        if spec.source is not None:
            words = [self.code(spec.source), spec.name]
        else:
            words = [spec.name, options.pop("path", "")]
            if spec.name == "model" and (custom := _custom_network(text)):
                source, _, name = custom.rpartition(":")
                options.pop("trust", None)  # implied; and inside `search:` there is room for one
                options["network"] = f"{self.code(source)}:{name}"
        return ":".join(filter(None, [*words, describe_options(options)]))

    def command(self, text: str) -> str:
        """Each file that a word names, but for installed programs."""
        program, *arguments = split_command(text)
        program = program if is_installed(program) else self.path(program)
        return shlex.join([program, *map(self._argument, arguments)])

    def _argument(self, word: str) -> str:
        if Path(word).is_absolute() and is_installed(word):
            return word
        flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
        is_python = value.endswith(".py") and exists(Path(value))
        return flag + equals + (self.code(value) if is_python else self.path(value))

    def path(self, text: str) -> str:
        path = to_path(text)
        if not text or not self._add(path):
            return text
        return ROOT + mirrored(path) if path.is_absolute() or ".." in path.parts else text

    def code(self, source: str) -> str:
        """A `.py` file, or a module; one that is not in the current folder must be installed."""
        if source.endswith(".py"):
            file = to_path(source).resolve()
            modules, paths = references([file], file.parent)
            source = ROOT + mirrored(file)
        else:
            modules, paths = references(module_files(source, Path.cwd()), Path.cwd())
        for path in modules | paths:
            self._add(path)
        return source

    def write(self, archive: Path) -> None:
        sizes = {file: file.stat().st_size for file in self.files.values()}
        if sum(sizes.values()) > MAX_BYTES:
            largest = max(sizes, key=sizes.__getitem__)
            raise CasinoError(
                f"The bots' files come to over {MAX_BYTES // 2**20} MB, the most that can be sent "
                f"to Ray; the largest is {quoted_path(largest)}. Enter fewer or smaller bots."
            )
        with zipfile.ZipFile(archive, "w") as zipped:
            zipped.writestr(zipfile.ZipInfo(f"{FOLDER}{mirrored(Path.cwd())}/.keep"), "")
            for name, file in sorted(self.files.items()):
                zipped.writestr(zipfile.ZipInfo(FOLDER + name), file.read_bytes())
            if marked := [FOLDER + n for n, file in self.files.items() if os.access(file, os.X_OK)]:
                zipped.writestr(zipfile.ZipInfo(EXECUTABLES), json.dumps(sorted(marked)))

    def _add(self, path: Path) -> bool:
        """A file, a run folder's model, or the file that Stable-Baselines3 saves for this path."""
        for file in (path, path / "model.safetensors", Path(f"{path}.zip")):
            if exists(file) and file.is_file():
                self.files[mirrored(file)] = file
                return True
        return False


def mirrored(path: Path) -> str:
    parts = Path(os.path.normpath(path.absolute())).parts[1:]
    return "".join(f"/{part}" for part in parts)


def _custom_network(spec: str) -> str | None:
    if not parse_spec(spec).options.keys() & {"trust", "network"}:
        return None
    with warnings.catch_warnings(action="ignore", category=CasinoWarning):
        return load(spec).policy.settings.custom  # type: ignore[attr-defined]
