"""Makes machine code once for each kernel, and not once for each function in it.

Left to itself, Numba gives every function a copy of all that it calls, then optimises that and
makes machine code of it. Here an inner function stays LLVM code until a kernel links it in, which
more than halves the time to compile.
"""

from typing import Any

from numba.core import codegen, compiler

from . import progress
from .interrupts import handle_signals

_MANGLED = "_ZN"  # how the names of compiled Python functions start, unlike the runtime's


class _InnerLibrary(codegen.JITCodeLibrary):
    """One function's LLVM code, without its callees'."""

    def finalize(self) -> None:
        self._finalized = True


class _KernelLibrary(codegen.JITCodeLibrary):
    def finalize(self) -> None:
        needed: list[Any] = list(dict.fromkeys(self._linking_libraries))  # type: ignore[has-type]
        for library in needed:  # which grows meanwhile
            if isinstance(library, _InnerLibrary):
                needed += [x for x in dict.fromkeys(library._linking_libraries) if x not in needed]
        self._linking_libraries = needed
        super().finalize()

    def _optimize_final_module(self) -> None:
        """The callees become the kernel's own, so LLVM may change how they are called."""
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr" and function.name.startswith(_MANGLED):
                function.linkage = "internal"
        super()._optimize_final_module()


class InnerCompiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.library = _InnerLibrary(state.targetctx.codegen(), function.__qualname__)
        state.flags.no_compile = True
        with progress.compiling(function):
            result = super().compile_extra(function)
        # Callers look a function up by its entry point. Having none, it goes by its library.
        state.targetctx.insert_user_function(result.library, result.fndesc, [result.library])
        handle_signals()
        return result._replace(entry_point=result.library)


class KernelCompiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with progress.compiling(function):
            return super().compile_extra(function)
