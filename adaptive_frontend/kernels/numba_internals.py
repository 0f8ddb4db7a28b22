"""The private names of numba that we rely on. tests/kernels/test_numba_internals.py fails if one changes."""

from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

#: Compiler options that leave out numba's runtime: a kernel cannot allocate, and arrays cost no reference counting.
WITHOUT_RUNTIME = {"_nrt": False}


def llvm_value(structure: Any) -> Any:
    """The LLVM value of an array that an intrinsic has filled in."""
    return structure._getvalue()


def compile_once_for_all_constants(dispatcher: Any) -> Any:
    """numba would compile a function again for each constant that it is called with. Inlining makes that needless."""
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, keywords: template_for(tuple(map(types.unliteral, args)), keywords)
    return dispatcher


class _HelperLibrary(JITCodeLibrary):
    """Leaves optimising and machine code to the kernel that the helper ends up in."""

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()  # what callers link
        for module, linkage in (self._shared_module, "linkonce_odr"), (self._final_module, "available_externally"):
            for function in module.functions:
                if not function.is_declaration and function.linkage.name in ("external", "linkonce_odr"):
                    function.linkage = linkage


class HelperCompiler(Compiler):
    """A `pipeline_class` for functions that only compiled code calls. It takes a third off the compile time."""

    def compile_extra(self, func: Any) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)
