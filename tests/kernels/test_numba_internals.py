"""If one of these fails after an upgrade of numba, mend kernels/numba_internals.py."""

import numba
import numpy as np
import pytest
from numba.core import cgutils

from adaptive_frontend.kernels.numba_internals import WITHOUT_RUNTIME, HelperCompiler, compile_once_for_all_constants


def test_numba_still_has_the_option_that_leaves_out_its_runtime():
    assert numba.njit(**WITHOUT_RUNTIME)(lambda x: x[0])(np.ones(1)) == 1
    with pytest.raises(numba.NumbaError, match="NRT required but not enabled"):
        numba.njit(**WITHOUT_RUNTIME)(lambda: np.zeros(3))()


def test_numba_still_gives_the_llvm_value_of_a_structure():
    assert hasattr(cgutils.ValueStructProxy, "_getvalue"), "numba renamed the method that llvm_value calls"


def test_a_helper_still_gets_no_machine_code_of_its_own():
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    double = numba.njit(pipeline_class=HelperCompiler, **options)(lambda x: 2 * x)
    assert numba.njit(lambda x: double(x) + 1)(3) == 7
    assert "define available_externally" in double.inspect_llvm(double.signatures[0])


def test_a_helper_is_still_compiled_once_for_all_constants():
    double = compile_once_for_all_constants(numba.njit(lambda x: 2 * x))
    assert numba.njit(lambda: double(3) + double(4))() == 14
    assert len(double.signatures) == 1
