"""Imports what a user names as `module:Name` or `path/to/file.py:Name`, and optional extras."""

import hashlib
import importlib
import importlib.util
import inspect
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import CasinoError
from .text import advice, exists, printable, quoted, quoted_path, to_path


class MissingExtra(CasinoError, ImportError):
    """An optional library is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This needs {error.name}, which is not installed. In the casino-env folder, run: "
            f'pip install ".[{extra}]"'
        ) from None


def import_object(source: str, name: str, kind: str = "class") -> Any:
    """A class or a function of a module, or of a `.py` file. This runs the module's code."""
    try:
        module = _import_file(to_path(source)) if source.endswith(".py") else _import(source)
    except CasinoError:
        raise
    except (Exception, SystemExit) as error:
        raise CasinoError(f"Importing {quoted_path(source)} failed: {summary(error)}") from error
    if not callable(getattr(module, name, None)):
        fits = inspect.isclass if kind == "class" else inspect.isfunction
        known = [key for key, value in vars(module).items() if fits(value)]
        raise CasinoError(
            f"{quoted_path(source)} has no {kind} {quoted(name)}. {advice(name, known)}"
        )
    return getattr(module, name)


def summary(error: BaseException) -> str:
    """An error from a user's code, in one safe line."""
    return printable(f"{type(error).__name__}: {error}"[:500])


def is_module(name: str) -> bool:
    """Whether a dotted name starts with something that can be imported."""
    if not all(part.isidentifier() for part in name.split(".")):
        return False
    top = name.partition(".")[0]
    here = exists(Path(f"{top}.py")) or exists(Path(top))
    return here or top in sys.modules or importlib.util.find_spec(top) is not None


def _import(name: str) -> ModuleType:
    # The `casino` command finds a module in the current folder, as `python script.py` would.
    if (here := os.getcwd()) not in sys.path:  # noqa: PTH109
        sys.path.append(here)
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    if not exists(path):
        raise CasinoError(f"There is no file {quoted_path(path)}. Check the path.")
    path = path.resolve()
    source = path.read_bytes()
    name = "casino_bot_" + hashlib.sha256(os.fsencode(path) + source).hexdigest()[:12]
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec
        if str(path.parent) not in sys.path:  # so that it can import the files beside it
            sys.path.append(str(path.parent))
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            # Not through cached bytecode, which misses an edit of the same size within a second.
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
