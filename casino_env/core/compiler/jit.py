"""The decorators that compile the engine, and the cache that they keep.

`@kernel` is for functions that Python calls: cached on disk, free of the GIL, allowed to allocate.
`@inner` is for functions that only compiled code calls: they cannot allocate, and having no Python
wrapper makes them much quicker to compile. `@lean_kernel` and `@inlined` are their forms for the
hottest code.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event, types
from numba.core.ccallback import CFunc
from numba.core.types.misc import unliteral

from . import progress
from .cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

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
        self._function, self._dtype, self._cache = function, dtype, KernelCache(function)
        self._compiled: list[Any] = []

    @property
    def address(self) -> int:
        """Good in this process only."""
        if not self._compiled:
            signature = (numba.from_dtype(self._dtype),), types.void
            callback: Any = CFunc(self._function, signature, {}, {"error_model": "numpy"})
            callback._cache = self._cache
            callback.compile()
            self._compiled.append(callback)
        return self._compiled[0].address


def _kernel(function: F, **options: Any) -> F:
    _CompileNotice.watch(function)
    dispatcher: Any = _compiled(function, nogil=True, **options)
    dispatcher._cache = KernelCache(function)
    return dispatcher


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


class _CompileNotice(event.Listener):
    """Says once why the program pauses, when a kernel is not in the cache."""

    instance: "_CompileNotice | None" = None

    def __init__(self) -> None:
        self.functions: set[Callable[..., Any]] = set()

    @classmethod
    def watch(cls, function: Callable[..., Any]) -> None:
        if cls.instance is None:
            cls.instance = cls()
            event.register("numba:compile", cls.instance)
        cls.instance.functions.add(function)

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func in self.functions:
            progress.say_once("compiling the engine, which is kept for later starts.")

    def on_end(self, compilation: Any) -> None:
        pass
