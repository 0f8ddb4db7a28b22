"""The private names of numba that we rely on. tests/kernels/test_numba_internals.py fails if one changes."""

from typing import Any

#: Compiler options that leave out numba's runtime: a kernel cannot allocate, and arrays cost no reference counting.
WITHOUT_RUNTIME = {"_nrt": False}


def llvm_value(structure: Any) -> Any:
    """The LLVM value of an array that an intrinsic has filled in."""
    return structure._getvalue()
