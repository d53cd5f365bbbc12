"""Makes machine code once for each kernel, and not once for each function in it.

Left to itself, Numba gives every function a copy of all that it calls, then optimises that and
makes machine code of it. Here an inner function stays LLVM code until a kernel links it in, which
more than halves the time to compile.
"""

from typing import Any

from llvmlite import binding as llvm
from numba.core import codegen, compiler, compiler_machinery, config, postproc

from . import progress
from .interrupts import handle_signals

_MANGLED = "_ZN"  # how the names of compiled Python functions start, unlike the runtime's
# Numba's passes for what an inner function cannot have: `with`, closures and arithmetic on arrays.
_NEEDLESS = {
    "with_lifting",
    "inline_closure_likes",
    "make_function_op_code_to_jit_function",
    "nopython_rewrites",
    "inline_overloads",
    "inline_inlinables",
    "dead_branch_prune",
    "annotate_types",
}


class _InnerLibrary(codegen.JITCodeLibrary):
    """One function's LLVM code, without its callees'."""

    def _optimize_functions(self, module: Any) -> None:
        """The kernel's passes do that anyway."""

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
        if any(function.name == "NRT_incref" for function in self._final_module.functions):
            super()._optimize_final_module()
        else:  # Numba would first run passes that only serve to count fewer references
            tuning = llvm.create_pipeline_tuning_options(speed_level=int(config.OPT))
            tuning.loop_vectorization = bool(config.LOOP_VECTORIZE)
            tuning.slp_vectorization = bool(config.SLP_VECTORIZE)
            builder = llvm.create_pass_builder(self._codegen._tm, tuning)
            builder.getModulePassManager().run(self._final_module, builder)


class _InnerPasses(compiler_machinery.PassManager):
    def _runPass(self, index: int, step: Any, state: Any) -> None:
        """Without the events and self-checks of Numba's own, which take as long as most passes."""
        if step.name() in _NEEDLESS:
            return
        if step.run_pass(state) and compiler_machinery._pass_registry.get(type(step)).mutates_CFG:
            postproc.PostProcessor(state.func_ir).run()


class InnerCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        pipeline = _InnerPasses("inner")
        pipeline.passes = super().define_pipelines()[0].passes
        pipeline.finalize()
        return [pipeline]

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
