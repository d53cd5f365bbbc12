"""Imports what a user names as `module:Name` or `path/to/file.py:Name`, and optional extras."""

import importlib
import importlib.util
import inspect
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import CasinoError
from .folders import OURS, Folder, in_front, installed, own_name, place_of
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


def module_folder(name: str) -> Path:
    """The folder that a dotted name is imported from. This imports nothing."""
    top, here = name.partition(".")[0], Path.cwd()
    spec = installed(top)
    if spec is None or (spec.origin is None and (exists(here / top) or exists(here / f"{top}.py"))):
        return here  # the `casino` command looks there too, as `python script.py` would
    return place_of(spec).parent


def source_of(kind: type) -> str | None:
    """What `import_object` takes to get a class again: its module in a package, or its file."""
    module = sys.modules.get(kind.__module__)
    file, spec = getattr(module, "__file__", None) or "", getattr(module, "__spec__", None)
    if not (file.endswith(".py") and exists(Path(file)) and kind.__qualname__ == kind.__name__):
        return None
    return own_name(spec.name) if spec and own_name(spec.parent) else file


def _import(name: str) -> ModuleType:
    if name.partition(".")[0] in OURS:
        return importlib.import_module(name)
    folder = Folder.at(Path.cwd())
    if module_folder(name) != folder.path:
        return importlib.import_module(name)
    with in_front(folder):
        folder.refresh()
        return folder.import_module(name)


def _import_file(path: Path) -> ModuleType:
    if not exists(path):
        raise CasinoError(f"There is no file {quoted_path(path)}. Check the path.")
    path = path.resolve()
    folder = Folder.at(path.parent)
    with in_front(folder):
        folder.refresh()
        return folder.import_file(path)
