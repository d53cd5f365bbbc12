"""Packs what specs name and what their code imports, for nodes that do not have those files.

The archive mirrors the user's file system, current folder included, so relative paths mean on a
node what they mean here. Only absolute ones in specs are rewritten.
"""

import json
import os
import shlex
import zipfile
from collections.abc import Iterable
from pathlib import Path

from casino_env.programs.agent import split_command
from casino_env.specs import EXEC, parse_spec, with_members
from casino_env.support.importing import module_folder
from casino_env.support.text import describe_options, quoted_path, to_path

from ...text.spec import functions
from ..hosting.host import users_part
from ..identity import file_at, network_code
from ..references import code_files, command_files, is_installed, is_interpreter
from .actor import EXECUTABLES
from .address import ClusterError

FOLDER = "casino-files"  # the mirror's name in the archive
MAX_BYTES = 400 * 2**20  # Ray takes 512 MB
_ROOT = "\0"  # stands for the mirror's path, which only the node knows


class Packer:
    """A method that takes a text notes the files that it names, and returns it for a node."""

    def __init__(self) -> None:
        self.files: dict[str, Path] = {}
        self.folder = on_a_node(Path.cwd())

    def spec(self, text: str) -> str:
        spec = parse_spec(text)
        if spec.members:
            return with_members(text, self.spec)
        if spec.is_program:
            return f"{EXEC}:{self.command(spec.options['command'])}"
        options = dict(spec.options)
        for key, value in spec.options.items():
            if (spec.name, key) == ("search", "model"):
                options[key] = self.spec(value)
            elif key in functions(spec):
                options[key] = self.code(value)
            elif key in ("path", "normalize") or users_part(text) == spec:
                options[key] = self.path(value)
        if spec.source is not None:
            words = [self.code(f"{spec.source}:{spec.name}")]
        else:
            words = [spec.name, options.pop("path", "")]
            if spec.name == "model" and (custom := network_code(spec)):
                options.pop("trust", None)  # implied; and inside `search:` there is room for one
                options["network"] = self.code(custom)
        return ":".join(filter(None, [*words, describe_options(options)]))

    def command(self, text: str) -> str:
        self.add(command_files(text))
        program, *arguments = split_command(text)
        program = program if is_installed(program) else self._word(program)
        return shlex.join([program, *map(self._word, arguments)])

    def _word(self, word: str) -> str:
        """An interpreter, as in a virtual environment, works only where it is installed."""
        if is_interpreter(word) and not is_installed(word) and file_at(word):
            return str(Path(word).absolute())
        if Path(word).is_absolute() and is_installed(word):
            return word
        flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
        return flag + equals + self.path(value)

    def path(self, text: str) -> str:
        if (file := file_at(text)) is None:
            return text
        self.add([file])
        path = to_path(text)
        return on_a_node(path) if path.is_absolute() or ".." in path.parts else text

    def code(self, text: str) -> str:
        """`file.py:name`, or `module:name`; a module outside the current folder is not sent."""
        source, _, name = text.rpartition(":")
        if source.endswith(".py") or module_folder(source) == Path.cwd():
            self.add(code_files(source))
        return f"{on_a_node(to_path(source).resolve())}:{name}" if source.endswith(".py") else text

    def add(self, files: Iterable[Path]) -> None:
        self.files |= {_mirrored(file): file for file in files}

    def write(self, archive: Path) -> None:
        sizes = {file: file.stat().st_size for file in self.files.values()}
        if sum(sizes.values()) > MAX_BYTES:
            largest = max(sizes, key=sizes.__getitem__)
            raise ClusterError(
                f"The files come to over {MAX_BYTES // 2**20} MB, the most that can be sent to "
                f"Ray; the largest is {quoted_path(largest)}. Send fewer or smaller files."
            )
        with zipfile.ZipFile(archive, "w") as zipped:
            zipped.writestr(zipfile.ZipInfo(f"{self.folder.replace(_ROOT, FOLDER)}/.keep"), "")
            for name, file in sorted(self.files.items()):
                zipped.writestr(zipfile.ZipInfo(FOLDER + name), file.read_bytes())
            if marked := [FOLDER + n for n, file in self.files.items() if os.access(file, os.X_OK)]:
                zipped.writestr(zipfile.ZipInfo(EXECUTABLES), json.dumps(sorted(marked)))


class Mirror:
    """The files on a node. Making one moves this process to the user's current `folder` there."""

    def __init__(self, folder: str) -> None:
        self.root = str(Path(FOLDER).resolve())
        os.chdir(self.locate(folder))

    def locate(self, text: str) -> str:
        """A text from a `Packer` or from `on_a_node`, with this node's paths."""
        return text.replace(_ROOT, self.root)

    def hide(self, text: str) -> str:
        """A message, with the user's own paths."""
        return text.replace(self.root, "")


def on_a_node(path: Path) -> str:
    return _ROOT + _mirrored(path)


def _mirrored(path: Path) -> str:
    parts = Path(os.path.normpath(path.absolute())).parts[1:]
    return "".join(f"/{part}" for part in parts)
