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
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize

from . import progress
from .sources import sources_digest

_CHECKSUM_SIZE = hashlib.sha256().digest_size
_SETTINGS = ("OPT", "BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "SLP_VECTORIZE")


def cache_folder() -> Path:
    chosen = os.environ.get("CASINO_CACHE_DIR")
    return Path(os.path.expanduser(chosen or platformdirs.user_cache_dir("casino-env", False)))  # noqa: PTH111


class KernelCache(caching.NullCache):
    """One function's part of the cache. Numba calls `load_overload` and `save_overload`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # Now, and not at the first call: by then the files may differ from what was imported.
        self._sources = _sources(function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled function; None if its file is missing or damaged."""
        context.refresh()
        try:
            stored = self._path(signature, context).read_bytes()
        except OSError:
            return None
        checksum, payload = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
        if hashlib.sha256(payload).digest() != checksum:
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._sources is None or result.library.has_dynamic_globals:  # addresses are baked in
            return
        path = self._path(signature, result.target_context)
        payload = serialize.dumps(result._reduce())
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
            draft.replace(path)
        except OSError as error:
            with contextlib.suppress(OSError):
                draft.unlink()
            progress.say_once(
                f"cannot write to {path.parent} ({error.strerror}), so the next start will compile "
                "again. Set CASINO_CACHE_DIR to a folder that can be written."
            )

    def _path(self, signature: Any, context: Any) -> Path:
        function = self._function
        key = (
            self._sources,
            (function.__module__, function.__qualname__, function.__code__.co_firstlineno),
            str(signature),
            context.codegen().magic_tuple(),  # the system, the processor and its features
            (sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__),
            [str(getattr(numba.config, name)) for name in _SETTINGS],
        )
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
        return cache_folder() / f"{progress.short_name(function)}-{digest}.nbc"


def _sources(function: Callable[..., Any]) -> bytes | None:
    """None if no file says all that a function does, as in a notebook or for a closure."""
    if function.__closure__:
        return None
    try:
        return sources_digest(function.__module__, Path(inspect.getfile(function)).absolute())
    except OSError:
        return None
