"""The decorators that compile the engine, and the cache that they keep.

`@kernel` is for functions that Python calls: cached on disk, free of the GIL, allowed to allocate.
`@inner` is for functions that only compiled code calls: they cannot allocate, and having no Python
wrapper makes them much quicker to compile. `@lean_kernel` and `@inlined` are their forms for the
hottest code.
"""

import functools
import hashlib
import inspect
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs
from numba.core import event, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.types.misc import unliteral

F = TypeVar("F", bound=Callable[..., Any])

_CORE = Path(__file__).parents[1]
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function for Python to call."""
    return _kernel(function, _nrt=True)


def lean_kernel(function: F) -> F:
    """A kernel that cannot allocate. It counts no references, which would make threads queue."""
    return _kernel(function, _nrt=False)


def inner(function: F) -> F:
    """Compile a function for compiled code alone to call."""
    return _compiled(function, no_cpython_wrapper=True, _nrt=False)


def inlined(function: F) -> F:
    """An inner function that is copied into each caller: quicker to run, and slower to compile."""
    return _compiled(function, no_cpython_wrapper=True, _nrt=False, forceinline=True)


class Policy:
    """A function of one record, which kernels call by its address and so need not know.

    It may allocate. It is compiled when its address is first asked for.
    """

    def __init__(self, function: Callable[[Any], None], dtype: np.dtype) -> None:
        self._function, self._dtype = function, dtype
        self._compiled: list[Any] = []

    @property
    def address(self) -> int:
        """Good in this process only."""
        if not self._compiled:
            signature = types.void(numba.from_dtype(self._dtype))
            with _caching(self._function) as cache:
                compile_it = numba.cfunc(signature, cache=cache, error_model="numpy")
                self._compiled.append(compile_it(self._function))
        return self._compiled[0].address


def _kernel(function: F, **options: Any) -> F:
    _CompileNotice.watch(function)
    with _caching(function) as cache:
        return _compiled(function, cache=cache, nogil=True, **options)


@contextmanager
def _caching(function: Callable[..., Any]) -> Iterator[bool]:
    """Points Numba at a function's cache folder, and says whether it has one."""
    with global_compiler_lock:
        saved = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = _cache_folder(Path(inspect.getfile(function)).parent)
        try:
            yield bool(numba.config.CACHE_DIR)
        finally:
            numba.config.CACHE_DIR = saved


def _compiled(function: F, **options: Any) -> F:
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    if numba.config.DISABLE_JIT:
        return dispatcher
    # Numba compiles a callee again for every integer width and every constant that it is passed.
    # Widening them all to int64 gives one compilation for each function.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template([_widen(a) for a in args], kws)
    return dispatcher


def _widen(argument: Any) -> Any:
    argument = unliteral(argument)
    return types.int64 if isinstance(argument, types.Integer) else argument


@functools.cache
def _cache_folder(source_folder: Path) -> str:
    """Where the kernels of one source folder are cached; empty if nowhere can be written.

    Numba checks only a kernel's own file for edits, so a caller would keep an edited callee's old
    code. The folder is therefore named by a hash of every source that the kernel may call: the
    core, and the compiled files beside it.
    """
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted({*_CORE.rglob("*.py"), *source_folder.glob("*.py")}):
        source = path.read_bytes()
        if path.is_relative_to(_CORE) or b"compiler.jit" in source:
            digest.update(source)
    root = os.environ.get("CASINO_CACHE_DIR") or platformdirs.user_cache_dir("casino-env", False)
    folder = Path(root).expanduser() / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return ""
    return str(folder)


class _CompileNotice(event.Listener):
    """Says once why the program pauses, when a kernel is not in the cache."""

    instance: "_CompileNotice | None" = None

    def __init__(self) -> None:
        self.functions: set[Callable[..., Any]] = set()
        self.said = False

    @classmethod
    def watch(cls, function: Callable[..., Any]) -> None:
        if cls.instance is None:
            cls.instance = cls()
            event.register("numba:compile", cls.instance)
        cls.instance.functions.add(function)

    def on_start(self, compilation: Any) -> None:
        if self.said or compilation.data["dispatcher"].py_func not in self.functions:
            return
        self.said = True
        note = (
            "this happens once and takes up to a minute"
            if _cache_folder(_CORE)
            else "to keep the result, set CASINO_CACHE_DIR to a folder that can be written"
        )
        print(f"casino-env: compiling the engine; {note}.", file=sys.stderr, flush=True)

    def on_end(self, compilation: Any) -> None:
        pass
