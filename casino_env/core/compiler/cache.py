"""Keeps compiled kernels on disk, in place of Numba's own cache.

Each file holds one kernel for one signature and processor, is named by a hash of all that its code
depends on, and starts with a checksum. There is no index, so processes and machines can share the
folder without locks, and reading it needs no right to write. A file's time of change is that of its
last use.
"""

import atexit
import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import re
import sys
import time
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
from numba.core.runtime import rtsys

from . import progress
from .sources import sources_digest

_CHECKSUM_SIZE = hashlib.sha256().digest_size
_SETTINGS = ("OPT", "BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "SLP_VECTORIZE")
_OUR_FILE = re.compile(r"[\w.<>]+(-[0-9a-f]{16}){2}\.(nbc|[0-9a-f]{32})")  # a kernel or a draft
_HOUR, _MONTH = 3600, 30 * 24 * 3600


def cache_folder() -> Path:
    chosen = os.environ.get("CASINO_CACHE_DIR")
    return Path(os.path.expanduser(chosen or platformdirs.user_cache_dir("casino-env", False)))  # noqa: PTH111


def remove_unused(folder: Path) -> None:
    """Delete the kernels that have not been used for a month, where that is allowed.

    Those as recent as the folder's last addition stay, since nothing has replaced them: a
    container image that was compiled long ago keeps all of its kernels.
    """
    with contextlib.suppress(OSError), os.scandir(folder) as files:
        oldest = min(time.time() - _MONTH, folder.stat().st_mtime - _HOUR)
        for file in files:
            with contextlib.suppress(OSError):
                ours = _OUR_FILE.fullmatch(file.name) and file.is_file(follow_symlinks=False)
                if ours and file.stat().st_mtime < oldest:
                    Path(file).unlink()


@functools.cache
def _tidy_at_exit(folder: Path) -> None:
    """Not sooner: by then this program has marked the kernels that it needs."""
    atexit.register(remove_unused, folder.absolute())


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
        rtsys.initialize(context)  # `context.refresh()` would also import all that compiling needs
        path = self._path(signature)
        _tidy_at_exit(path.parent)
        with contextlib.suppress(OSError):
            os.utime(path)
        try:
            stored = path.read_bytes()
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
                f"casino-env: cannot write to {path.parent} ({error.strerror}), so the next start "
                "will compile again. Set CASINO_CACHE_DIR to a folder that can be written."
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
        return f"{function.__module__.rpartition('.')[2]}.{function.__name__}-{_digest(repr(key))}"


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
