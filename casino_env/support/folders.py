"""Gives the code in a user's folder the modules beside it, whatever else has been loaded.

A module has its own name, unless that means another: an installed one, or another folder's. It then
goes in a package that is private to its folder. Either way the folder's code finds it by its own
name, since that code has an `__import__` of its own.
"""

import builtins
import functools
import importlib
import os
import re
import secrets
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

OURS = frozenset({"casino_env", "casino_agents"})  # a checkout may be the bot's folder
RESERVED = OURS | sys.stdlib_module_names | {"__main__"}  # importing these never means a helper
SITE_FOLDERS = frozenset({"site-packages", "dist-packages"})
_PRIVATE = re.compile(r"casino_bot_[0-9a-f]{12}(\.|$)")

folders: dict[Path, "Folder"] = {}
_owners: dict[str, "Folder"] = {}  # by the name of a top module or package in sys.modules


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.entry = f"{path}{os.sep}"  # in sys.path; unlike one that the user puts there
        self.sources: dict[Path, bytes] = {}
        self.files: dict[str, Path] = {}  # those that were named by their paths
        self.builtins = vars(builtins) | {"__import__": self._import}
        self._package = f"casino_bot_{secrets.token_hex(6)}"
        self._names: dict[str, str] = {}  # of its top modules, in sys.modules
        self._meanings: dict[str, str | None] = {}  # of the names that its code has imported
        self._earlier_path = set(sys.path)
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(
            import_module=self.import_module, __getattr__=functools.partial(getattr, importlib)
        )

    @classmethod
    def at(cls, path: Path) -> "Folder":
        folder = folders.get(path) or folders.setdefault(path, cls(path))
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        if folder.entry not in sys.path:  # for libraries, and for processes that the code starts
            sys.path.append(folder.entry)
        return folder

    def refresh(self) -> None:
        """Forget every module if one has been edited, since the others may hold parts of it."""
        for root in self._roots():
            sys.path_importer_cache.pop(root, None)
        self._meanings.clear()
        if all(file.is_file() and file.read_bytes() == was for file, was in self.sources.items()):
            return
        for name in [name for name in list(sys.modules) if owner(name) is self]:
            del sys.modules[name]
        self.sources.clear()
        self._names.clear()
        importlib.invalidate_caches()

    def import_file(self, file: Path) -> ModuleType:
        hidden = "." in file.stem or (file.with_suffix("") / "__init__.py").is_file()
        top = file.name.replace(".", "_") if hidden else file.stem
        self.files[top] = file
        return importlib.import_module(self._names.get(top) or self._claim(top, file))

    def import_module(self, name: str, package: str | None = None) -> ModuleType:
        top = name.partition(".")[0]
        own = top and self._meaning(top)
        with in_front(self) if own in _front.names else nullcontext():
            return importlib.import_module(own + name[len(top) :] if own else name, package)

    def has(self, top: str) -> bool:
        return bool(PathFinder.find_spec(top, self._roots()) and self._meaning(top))

    def find(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """How to load one of its modules."""
        if file := self.files.get(own_name(name)):
            spec = spec_from_file_location(name, file)
        else:
            spec = PathFinder.find_spec(name, path if "." in own_name(name) else self._roots())
        if spec and spec.origin is None:  # a namespace package would follow sys.path elsewhere
            spec.submodule_search_locations = list(spec.submodule_search_locations or ())
        elif spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or not (own := self._meaning(top)):
            module = builtins.__import__(name, globals, locals, fromlist, level)
            return self._importlib if module is importlib else module
        if fromlist == [] and own != top and top in _owners:  # from C, which reads sys.modules next
            if _front.folder is self:
                return importlib.import_module(name)
            raise ImportError(
                f"{top!r} is also a module of {_owners[top].path}, and a pickle cannot tell the "
                "two apart. Load the pickle in __init__, or rename one."
            )
        with in_front(self) if own in _front.names else nullcontext():
            module = builtins.__import__(own + name[len(top) :], globals, locals, fromlist)
            return module if fromlist else sys.modules[own]

    def _meaning(self, top: str) -> str | None:
        """The name in sys.modules of the folder's own module; None if `top` means another."""
        if top in RESERVED:
            return None
        if top not in self._meanings:
            self._meanings[top] = self._look_up(top)
        return self._meanings[top]

    def _look_up(self, top: str) -> str | None:
        if (own := PathFinder.find_spec(top, self._roots())) is None:
            others = [folder.entry for folder in folders.values() if folder is not self]
            if (top in _owners or PathFinder.find_spec(top, others)) and not installed(top):
                raise ModuleNotFoundError(f"No module named {top!r}", name=top)
            return None
        place, other = place_of(own), installed(top)
        rival = other and other.origin and place_of(other) != place
        if rival and (own.origin is None or _imports_its_namesake(place)):
            return None
        if top in self._names:
            return self._names[top]
        loaded = getattr(sys.modules.get(top), "__spec__", None)
        if loaded and top not in _owners and place_of(loaded) == place:
            return None  # the user's program has imported it, and they share it
        return self._claim(top, place)

    def _claim(self, top: str, place: Path) -> str:
        other = installed(top)
        free = top not in sys.modules and (other is None or place_of(other) == place)
        name = top if free and _owners.setdefault(top, self) is self else f"{self._package}.{top}"
        _owners[name], self._names[top] = self, name
        return name

    def _roots(self) -> list[str]:
        """The folder, and those in it that its code has put on sys.path."""
        ours = self._earlier_path | {folder.entry for folder in folders.values()}
        added = (Path(entry).resolve() for entry in sys.path if entry not in ours)
        inside = (p for p in added if self.path in p.parents and not SITE_FOLDERS & set(p.parts))
        return [str(self.path), *map(str, inside)]


class _Front:
    """Lends one folder the `names` that other folders took first. It is also their loader."""

    def __init__(self) -> None:
        self.folder: Folder | None = None
        self.names: set[str] = set()
        self.lock = threading.RLock()
        self._displaced: dict[str, ModuleType] = {}

    def give(self, folder: Folder | None, names: set[str]) -> None:
        self._take_out()
        sys.modules.update(self._displaced)
        self.folder, self.names = folder, names
        self._displaced = self._take_out()

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert self.folder
        sys.modules[module.__name__] = self.folder.import_module(module.__name__)

    def _take_out(self) -> dict[str, ModuleType]:
        lent = [name for name in list(sys.modules) if name.partition(".")[0] in self.names]
        return {name: sys.modules.pop(name) for name in lent}


_front = _Front()


@contextmanager
def in_front(folder: Folder | None) -> Iterator[None]:
    """Libraries too then get the folder's modules by their own names, as `torch.load` needs to."""
    others = [top for top, other in list(_owners.items()) if other is not folder and "." not in top]
    names = set(filter(folder.has, others) if folder else ())
    if not (names or _front.names):
        yield
        return
    with _front.lock:
        before = _front.folder, _front.names
        _front.give(folder, names)
        try:
            yield
        finally:
            _front.give(*before)


def owner(module: str) -> Folder | None:
    """The folder that a module, by its name in sys.modules, was loaded from."""
    return _owners.get(".".join(module.split(".")[: 2 if _PRIVATE.match(module) else 1]))


def own_name(module: str) -> str:
    """What its folder's code calls a module."""
    return module.partition(".")[2] if _PRIVATE.match(module) else module


def installed(top: str) -> ModuleSpec | None:
    """What a name means where no user's folder has been loaded. This imports nothing."""
    entries = {folder.entry for folder in folders.values()}
    path = [entry for entry in sys.path if entry not in entries]
    finders = (
        finder for finder in sys.meta_path if finder is not _Finder and hasattr(finder, "find_spec")
    )
    found = (finder.find_spec(top, path if finder is PathFinder else None) for finder in finders)
    spec = next(filter(None, found), None)
    if spec and spec.origin is None:  # as in `Folder.find`
        spec.submodule_search_locations = list(spec.submodule_search_locations or ())
    return spec


def place_of(spec: ModuleSpec) -> Path:
    """A module's file, or a package's folder."""
    return Path(next(iter(spec.submodule_search_locations or ()), spec.origin or "")).resolve()


@functools.lru_cache(1024)
def compiled(source: bytes, file: str) -> CodeType:
    return compile(source, file, "exec", dont_inherit=True)


def _imports_its_namesake(place: Path) -> bool:
    """As a bot in torch.py does. In its folder, `import torch` then means the library."""
    name = re.escape(os.fsencode(place.stem))
    statement = rb"(?m)^\s*(from\s+|import\s+([^#\n]*,\s*)?)%s\b" % name
    return place.is_file() and re.search(statement, place.read_bytes()) is not None


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] in _front.names:
            return ModuleSpec(name, _front)  # type: ignore[arg-type]
        if folder := owner(name):
            return folder.find(name, path)
        # A private package; or an earlier process's module in one, which Numba's cache asks for.
        return ModuleSpec(name, None, is_package=True) if _PRIVATE.match(name) else None


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        """Not through cached bytecode, which misses an edit of the same size within a second."""
        folder, file = owner(self.name), Path(self.path)
        assert folder
        folder.sources[file] = source = file.read_bytes()
        vars(module)["__builtins__"] = folder.builtins
        exec(compiled(source, self.path), vars(module))
