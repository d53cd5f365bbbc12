"""Finds the user's own code that a module, a script or a command would run, without running it.

Files come in an order that depends on their contents alone.
"""

import ast
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.machinery import all_suffixes
from pathlib import Path

from casino_env import CasinoError
from casino_env.programs.agent import split_command
from casino_env.support.folders import OURS, RESERVED, SITE_FOLDERS
from casino_env.support.importing import module_folder
from casino_env.support.text import exists, to_path

_MAX_SOURCE = 2**23  # bytes; a larger file is not searched for imports
_SCRIPT = re.compile(r"(?i)\.([cm]?js|dll|fsx|go|jar|java|jl|lua|php|pl|py|r|rb|sh|ts|wasm)$")
_SHELL = re.compile(r"(ba|da|k|z)?sh")
_INTERPRETER = re.compile(
    r"(?i)(python|pypy|node|deno|bun|tsx|ruby|perl|php|lua|luajit|julia|java|dotnet|rscript|uv|"
    r"env|(ba|da|k|z)?sh)[\d.]*[tw]?(\.exe)?"
)
_EXECUTABLE = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")  # how such files start
_JS_IMPORT = re.compile(r"""\b(?:require\s*\(|import\s*\(?|from)\s*["'](\.\.?/[^"'\n]*)["']""")
_JS_ENDINGS = ("", ".js", ".mjs", ".cjs", ".ts", ".json", "/index.js", "/index.ts")
_OWN_FOLDER = re.compile(r"\$\(dirname [^)]*\)|\$\{[^}]*\}|\$\w+(?=\"?/)")  # as in "$HERE/bot.py"


def code_files(source: str) -> list[Path]:
    """Of a `.py` file or a module: its own file first, and then all that importing it leads to."""
    if source.endswith(".py"):
        file = to_path(source).resolve()
        return _with_imports([file], [file.parent], RESERVED) if _is_file(file) else []
    folder = module_folder(source)
    files = _module_files(source, [folder], OURS)[::-1]
    if folder.name not in SITE_FOLDERS:
        return _with_imports(files, [folder], RESERVED)
    libraries = {path.name.partition(".")[0] for path in folder.iterdir()}
    return _with_imports(files, [folder], frozenset(libraries - {source.partition(".")[0]}))


def command_files(command: str) -> list[Path]:
    """The programs and scripts that a command starts, and what those import, but no interpreter.

    Other files that it names may be ones that it writes to.
    """
    found: dict[Path, None] = {}
    words = split_command(command)
    if _is_own_program(words[0]):  # whatever its name and its first bytes
        _add_script(Path(words[0]).absolute(), [], found)
    _add_command(words, [Path.cwd()], found)
    return list(found)


def named_files(command: str) -> list[Path]:
    """A command's program, unless it is installed, and the scripts among its arguments."""
    program, *arguments = split_command(command)
    words = [program] * (not is_installed(program)) + list(filter(_SCRIPT.search, arguments))
    return [Path(word) for word in words if _is_file(Path(word))]


def is_installed(program: str) -> bool:
    """Whether a command's program is one of the machine's programs, and not the user's."""
    folder = Path(program).parent
    usual = (*map(Path, os.get_exec_path()), Path(sys.executable).parent)
    return program == Path(program).name or (folder.is_absolute() and folder in usual)


def is_interpreter(program: str) -> bool:
    return _INTERPRETER.fullmatch(Path(program).name) is not None


def _is_own_program(word: str) -> bool:
    return not is_installed(word) and not is_interpreter(word) and _is_file(Path(word))


def _add_command(words: Sequence[str], bases: list[Path], found: dict[Path, None]) -> None:
    """Relative paths start from one of `bases`."""
    roots: list[Path] = []
    interpreter = ""  # the latest, until its script has come
    for before, word in zip(["", *words], words, strict=False):
        key, _, value = word.rpartition("=")
        if key == "PYTHONPATH":
            roots = [base / part for part in value.split(os.pathsep) for base in bases]
        elif before == "cd":
            bases = [base / word for base in bases] + bases
        elif before == "-m" and interpreter:
            folders, interpreter = [*bases, *roots], ""
            files = _module_files(f"{word}.__main__", folders, OURS)[::-1]
            found |= dict.fromkeys(_with_imports(files, folders, OURS))
        elif re.fullmatch(r"-\w*c", before) and _SHELL.fullmatch(interpreter):
            interpreter = ""
            _add_shell_lines(word, bases, found)
        elif re.fullmatch(r"-\w*c", before) and interpreter:
            folders, interpreter = [*bases, *roots], ""
            files = list(_imported(os.fsencode(word), bases[0] / "-c", folders, OURS))
            found |= dict.fromkeys(_with_imports(files, folders, OURS))
        elif is_interpreter(word):
            interpreter = "" if Path(word).name in ("env", "uv") else Path(word).name
        elif not (Path(value).is_absolute() and is_installed(value)):
            is_script = interpreter and (is_interpreter(before) or re.fullmatch(r"-\w+", before))
            endings = ("", "/__main__.py", ".js", "/index.js") if is_script else ("",)
            paths = (base / (value + ending) for base in bases for ending in endings)
            file = next(filter(_is_file, paths), None)
            is_program = file and Path(value).name != value and _is_executable(file)
            if file and (is_script or is_program or _SCRIPT.search(value)):
                interpreter = ""
                _add_script(file, roots, found)


def _add_script(file: Path, roots: list[Path], found: dict[Path, None]) -> None:
    if (file := Path(os.path.normpath(file))) in found:
        return
    found[file] = None
    text, folder = _read(file).decode(errors="replace"), file.resolve().parent
    kind = text.partition("\n")[0] if text.startswith("#!") else ""
    if file.suffix == ".py" or "python" in kind or not (kind or file.suffix):
        found |= dict.fromkeys(_with_imports([file], [folder, *roots], OURS))
    elif file.suffix == ".sh" or kind.rstrip().endswith("sh") or "sh " in kind:
        _add_shell_lines(text, [Path.cwd(), folder], found)
    elif file.suffix in (".js", ".mjs", ".cjs", ".ts") or "node" in kind:
        for name in _JS_IMPORT.findall(text):
            paths = (folder / (name + ending) for ending in _JS_ENDINGS)
            if imported := next(filter(_is_file, paths), None):
                _add_script(imported, roots, found)


def _add_shell_lines(text: str, bases: list[Path], found: dict[Path, None]) -> None:
    words: list[str] = []
    for line in _OWN_FOLDER.sub(".", text.replace("\\\n", " ")).splitlines():
        with suppress(CasinoError):  # an empty line, or a quote that goes on in the next
            words += split_command(re.sub(r"(^|\s)#.*|[;&|()]", " ", line))
    _add_command(words, bases, found)


def _with_imports(start: Iterable[Path], roots: list[Path], others: frozenset[str]) -> list[Path]:
    """`others` are the names that are never looked for in `roots`."""
    files, roots = list(start), list(roots)
    for file in files:  # which grows
        for imported in _imported(_read(file), file, roots, others):
            if imported not in files:
                files.append(imported)
    return files


def _imported(
    source: bytes, file: Path, roots: list[Path], others: frozenset[str]
) -> Iterator[Path]:
    """This adds to `roots` the folders that the code may put on sys.path."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):  # compiled, or importing it says why
        return
    if any(isinstance(node, ast.Attribute) and _is_sys_path(node) for node in nodes):
        names = [text for text in map(_text, nodes) if text and not Path(text).is_absolute()]
        near = (base / name for base in file.parents[:2] for name in (".", *names))
        folders = (Path(os.path.normpath(path)) for path in near if exists(path))
        roots += [folder for folder in folders if not SITE_FOLDERS & set(folder.parts)]
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name, roots, others)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(file.parents):
            where = ([file.parents[node.level - 1]], frozenset[str]()) if node.level else None
            for alias in node.names:
                name = f"{node.module or ''}.{alias.name}".lstrip(".")
                yield from _module_files(name, *where or (roots, others))
        elif isinstance(node, ast.Call) and node.args and _is_import_call(node):
            yield from _module_files(_text(node.args[0]), roots, others)


def _is_sys_path(node: ast.Attribute) -> bool:
    return node.attr == "path" and getattr(node.value, "id", None) == "sys"


def _is_import_call(node: ast.Call) -> bool:
    name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
    return name in ("import_module", "__import__")


def _text(node: ast.AST) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _module_files(name: str, roots: list[Path], others: frozenset[str]) -> list[Path]:
    """The files that importing a dotted name would run, in the first of `roots` that has any."""
    if name.partition(".")[0] in others or not re.fullmatch(r"[\w-]+(\.[\w*-]+)*", name):
        return []
    for folder in roots:
        files: list[Path] = []
        for part in name.split("."):
            stems = (f"{part}/__init__", part)
            paths = (folder / (stem + suffix) for stem in stems for suffix in all_suffixes())
            files += list(filter(_is_file, paths))[:1]
            folder /= part
        if files:
            return files
    return []


def _is_file(path: Path) -> bool:
    return exists(path) and path.is_file()


def _read(file: Path) -> bytes:
    with suppress(OSError):
        if file.stat().st_size <= _MAX_SOURCE:
            return file.read_bytes()
    return b""


def _is_executable(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as opened:
        return opened.read(4).startswith(_EXECUTABLE)
    return False
