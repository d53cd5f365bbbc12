"""Finds the modules and files that a user's code refers to, without running it."""

import ast
from collections.abc import Iterator
from importlib.machinery import all_suffixes
from pathlib import Path

from casino_env.support.text import exists

_OURS = ("casino_env", "casino_agents")  # a checkout may be the bot's folder


def module_files(name: str, folder: Path) -> list[Path]:
    """The files in a folder that importing a dotted name from there would run."""
    files: list[Path] = []
    for part in () if name.partition(".")[0] in _OURS else name.split("."):
        stems = (part, f"{part}/__init__")
        files += [folder / (stem + suffix) for stem in stems for suffix in all_suffixes()]
        folder /= part
    return [file for file in files if exists(file)]


def references(start: list[Path], folder: Path) -> tuple[set[Path], set[Path]]:
    """All the modules that these lead to in a folder, and the paths that their strings may mean."""
    modules, paths, unread = set(start), set[Path](), list(start)
    while unread:
        file = unread.pop()
        for node in _nodes(file):
            found = set(_imported(node, file, folder)) - modules
            modules |= found
            unread += found
            if isinstance(node, ast.Constant) and _is_relative_path(node.value):
                paths |= {base / str(node.value) for base in (file.parent, Path.cwd())}
    return modules, paths


def _nodes(file: Path) -> Iterator[ast.AST]:
    try:
        return ast.walk(ast.parse(file.read_bytes()))
    except (SyntaxError, ValueError):  # compiled, or it fails on a node as it does here
        return iter(())


def _imported(node: ast.AST, file: Path, folder: Path) -> Iterator[Path]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield from module_files(alias.name, folder)
    elif isinstance(node, ast.ImportFrom) and node.level <= len(file.parents):
        base = file.parents[node.level - 1] if node.level else folder
        for alias in node.names:
            yield from module_files(f"{node.module or ''}.{alias.name}".lstrip("."), base)


def _is_relative_path(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) < 256 and not Path(value).is_absolute()
