"""Gives an unpickled object memory of its own, and the user's code that it was made from."""

import copy
import functools
import io
import pickle
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from .folders import Folder, folders, own_name, owner


class OwnsArrays:
    """A base for objects whose arrays kernels write to.

    Pickle's protocol 5, Ray and joblib hand arrays back read-only, or in memory that the original
    or other processes share.
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: _own(value) for name, value in state.items()})


def _own(value: Any) -> Any:
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(_own, value))
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.names is None:
        return np.array(value, order="C")
    records = np.empty(value.shape, value.dtype)  # as bytes: NumPy copies fields one by one
    records.reshape(-1).view(np.uint8)[:] = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
    return records


class CarriesCode:
    """A base for objects that may hold instances, classes or functions from a user's folder.

    Pickle names those by their module, which in another process is missing or is another folder's.
    Here they go with their folder.
    """

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        reduced = super().__reduce_ex__(2 if folders else protocol)
        if not folders or reduced[1] != (type(self),):  # it has a way of its own
            return reduced
        state = reduced[2] if len(reduced) > 2 else None
        return _blank, (_Parcel(kind=type(self)),), _Parcel(state) if type(state) is dict else state


def _blank(parcel: dict[str, Any]) -> Any:
    return parcel["kind"].__new__(parcel["kind"])


class _Parcel(dict[str, Any]):
    """Copied as a dict is. Pickled apart from the code that it refers to."""

    def __deepcopy__(self, memo: dict[int, Any]) -> dict[str, Any]:
        return copy.deepcopy(dict(self), memo)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        packer = _Packer(data := io.BytesIO())
        packer.dump(dict(self))
        return _unpack, (data.getvalue(), [_Address.of(code) or code for code in packer.code])


class _Packer(pickle.Pickler):
    """Leaves code to the pickler that asked, which may know more: cloudpickle takes a lambda."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.code: dict[Any, int] = {}

    def persistent_id(self, value: Any) -> int | None:
        if not isinstance(value, type | FunctionType | ModuleType):
            return None
        return self.code.setdefault(value, len(self.code))

    def reducer_override(self, value: Any) -> Any:
        inner = type(value) is _Parcel  # of an object within, which may refer back to the outer one
        return (dict, (), None, None, iter(value.items())) if inner else NotImplemented


class _Address(NamedTuple):
    folder: str
    file: str | None
    module: str
    name: str

    @classmethod
    def of(cls, code: Any) -> "_Address | None":
        whole = isinstance(code, ModuleType)
        module, name = (code.__name__, "") if whole else (code.__module__, code.__qualname__)
        if "<" in name or not (folder := owner(module or "")):
            return None
        file = folder.files.get(module := own_name(module))
        return cls(str(folder.path), file.name if file else None, module, name)

    def find(self) -> Any:
        """In the current folder, if the pickle has come from a machine with other folders."""
        folder = Folder.at(Path(self.folder) if Path(self.folder).is_dir() else Path.cwd())
        if self.file and (folder.path / self.file).is_file():
            module = folder.import_file(folder.path / self.file)
        else:
            module = folder.import_module(self.module)
        return functools.reduce(getattr, filter(None, self.name.split(".")), module)


def _unpack(data: bytes, code: list[Any]) -> dict[str, Any]:
    found = [item.find() if isinstance(item, _Address) else item for item in code]

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return found[number]

    return Unpacker(io.BytesIO(data)).load()
