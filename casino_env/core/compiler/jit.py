"""The decorators that compile the engine.

`@kernel` is for functions that Python calls: cached on disk, free of the GIL, allowed to allocate.
`@inner` is for functions that only compiled code calls: they cannot allocate, and are much quicker
to compile. `@lean_kernel` and `@inlined` are their forms for the hottest code.
"""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import types
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral

from .cache import KernelCache
from .interrupts import signals_held
from .linking import InnerCompiler, KernelCompiler

F = TypeVar("F", bound=Callable[..., Any])

if hasattr(os, "register_at_fork"):  # a child would wait for ever for a thread that was compiling
    _lock = global_compiler_lock
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def kernel(function: F) -> F:
    """Compile a function for Python to call."""
    return _Kernel.of(function, nogil=True, _nrt=True)


def lean_kernel(function: F) -> F:
    """A kernel that cannot allocate. It counts no references, which would make threads queue."""
    return _Kernel.of(function, nogil=True, _nrt=False)


def inner(function: F) -> F:
    """Compile a function for compiled code alone to call."""
    return _Inner.of(function, no_cpython_wrapper=True, _nrt=False)


def inlined(function: F) -> F:
    """An inner function that is copied into each caller: quicker to run, and slower to compile."""
    return _Inner.of(function, no_cpython_wrapper=True, _nrt=False, forceinline=True)


class Policy:
    """A function of one record, which kernels call by its address and so need not know.

    It may allocate. It is compiled when its address is first asked for.
    """

    def __init__(self, function: Callable[[Any], None], dtype: np.dtype) -> None:
        self._function, self._dtype, self._cache = function, dtype, KernelCache(function)
        self._compiled: Any = None

    @property
    def address(self) -> int:
        """Good in this process only."""
        if self._compiled is None:
            signature = (numba.from_dtype(self._dtype),), types.void
            options = {"error_model": "numpy"}
            callback: Any = CFunc(self._function, signature, {}, options, KernelCompiler)
            callback._cache = self._cache
            with _compiling():
                callback.compile()
            self._compiled = callback
        return self._compiled.address


@contextmanager
def _compiling() -> Iterator[None]:
    with global_compiler_lock, signals_held():
        collecting = gc.isenabled()
        gc.disable()  # Numba makes millions of objects, and keeps most
        try:
            yield
        except KeyboardInterrupt:
            raise KeyboardInterrupt from None  # without hundreds of Numba's frames
        finally:
            if collecting:
                gc.enable()


class _Compiled(CPUDispatcher):
    @classmethod
    def of(cls, function: F, **options: Any) -> F:
        if numba.config.DISABLE_JIT:
            return function
        common = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        return cls(function, {}, common | options)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba compiles a callee again for every integer width and every constant that it is
        # passed. Widening them all to int64 gives one compilation for each function.
        plain = map(unliteral, args)
        wide = [types.int64 if isinstance(arg, types.Integer) else arg for arg in plain]
        return super().get_call_template(wide, kws)


class _Kernel(_Compiled):
    def __init__(self, function: Callable[..., Any], local_types: Any, options: Any) -> None:
        super().__init__(function, local_types, options, KernelCompiler)
        self._cache = KernelCache(function)

    def compile(self, signature: Any) -> Any:
        with _compiling():
            return super().compile(signature)


class _Inner(_Compiled):
    def __init__(self, function: Callable[..., Any], local_types: Any, options: Any) -> None:
        super().__init__(function, local_types, options, InnerCompiler)

    @property
    def is_pending(self) -> bool:
        return not self.overloads

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result

    def _compile_for_args(self, *args: Any, **kws: Any) -> Any:
        raise TypeError(f"{self.__name__} is an inner function. Call it from a kernel.")
