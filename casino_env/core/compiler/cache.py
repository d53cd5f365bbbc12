"""Keeps compiled kernels on disk, in place of Numba's own cache.

Each file holds one kernel for one signature and processor, is named by a hash of all that its code
depends on, and starts with a checksum. There is no index, so processes and machines can share the
folder without locks, and reading it needs no right to write.
"""

import contextlib
import hashlib
import inspect
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.registry import cpu_target

from . import progress
from .sources import sources_digest

_CHECKSUM_SIZE = hashlib.sha256().digest_size
_SETTINGS = ("OPT", "BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "SLP_VECTORIZE")


def cache_folder() -> Path:
    chosen = os.environ.get("CASINO_CACHE_DIR")
    return Path(os.path.expanduser(chosen or platformdirs.user_cache_dir("casino-env", False)))  # noqa: PTH111


class KernelCache(caching.NullCache):
    """One function's part of the cache. Numba calls `load_overload` and `save_overload`."""

    declared: ClassVar[list["KernelCache"]] = []  # those of every kernel that has been imported

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.declared.append(self)
        # Now, and not at the first call: by then the files may differ from what was imported.
        self._sources = _sources(function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled function; None if its file is missing or damaged."""
        context.refresh()
        try:
            stored = self._path(signature).read_bytes()
        except OSError:
            return None
        checksum, payload = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
        if hashlib.sha256(payload).digest() != checksum:
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._sources is None or result.library.has_dynamic_globals:  # addresses are baked in
            return
        path = self._path(signature)
        payload = serialize.dumps(result._reduce())
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
            draft.replace(path)
        except OSError as error:
            with contextlib.suppress(OSError):
                draft.unlink()
            if isinstance(error, PermissionError) and os.name == "nt" and os.access(path, os.W_OK):
                return  # another process wrote it too, and somebody is reading that
            progress.say_once(
                f"cannot write to {path.parent} ({error.strerror}), so the next start will compile "
                "again. Set CASINO_CACHE_DIR to a folder that can be written."
            )

    def is_filled(self) -> bool:
        """Whether the function is there for this machine, with any signature."""
        return any(cache_folder().glob(f"{self._stem()}-*.nbc"))

    def _path(self, signature: Any) -> Path:
        return cache_folder() / f"{self._stem()}-{_digest(str(signature))}.nbc"

    def _stem(self) -> str:
        function = self.function
        key = (
            self._sources,
            (function.__module__, function.__qualname__, function.__code__.co_firstlineno),
            cpu_target.target_context.codegen().magic_tuple(),  # system, processor and features
            (sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__),
            [str(getattr(numba.config, name)) for name in _SETTINGS],
        )
        return f"{progress.short_name(function)}-{_digest(repr(key))}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _sources(function: Callable[..., Any]) -> bytes | None:
    """None if no file says all that a function does, as in a notebook or for a closure."""
    if function.__closure__:
        return None
    try:
        return sources_digest(function.__module__, Path(inspect.getfile(function)).absolute())
    except OSError:
        return None
