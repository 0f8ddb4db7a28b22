"""Users' gain rules: plain functions, compiled so that the kernel can call them by address."""

import ctypes
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numba
import numpy as np

from ..checks import whole_number
from ..kernels.packing import float64s_at
from ..kernels.processor import BANDWIDTHS, CENTRES, GAINS_SO_FAR, LEVELS, RESULT, RULE_SIGNATURE, SPEECH


class BankView(NamedTuple):
    """What a rule may read besides the levels and β. The arrays have one value for each band."""

    centres_hz: np.ndarray
    bandwidths_hz: np.ndarray  # −10 dB, at the current β
    speech_db: np.ndarray  # what each band reads, at the current β, on speech at 65 dB SPL
    gains_db: np.ndarray  # the sum of the rules before this one
    step_seconds: float  # between calls
    time_seconds: float
    ear: int  # 0 for mono or left, 1 for right


def _adapter(function: Any, doubles_at: Any, write: Any) -> Callable[..., None]:
    """From the kernel's addresses to a rule's arguments; the same code serves numba and plain Python."""

    def call(exchange: int, state: int, bands: int, rows: int, ear: int, beta: float, step: float, time: float) -> None:
        io = doubles_at(exchange, (RESULT + 1, bands))
        bank = BankView(io[CENTRES], io[BANDWIDTHS], io[SPEECH], io[GAINS_SO_FAR], step, time, ear)
        write(io[RESULT], function(io[LEVELS], beta, doubles_at(state, (rows, bands)), bank))

    return call


def _write(result: np.ndarray, gains_db: Any) -> None:
    result[:] = gains_db + 0.0  # None, from a forgotten return, must not become NaN


def _python_doubles_at(address: int, shape: tuple[int, int]) -> np.ndarray:
    return np.asarray((ctypes.c_double * shape[1] * shape[0]).from_address(address))


_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 5, *[ctypes.c_double] * 3)


@dataclass(frozen=True, eq=False)
class GainRule:
    """A function `(levels_db, beta, state, bank)` that returns each band's gain in dB, or one for all.

    It is called about every millisecond for each ear. `state` is `(state_rows, bands)`, starts at zero and
    is the rule's own. `bank` is a `BankView`. A plain function stands for `GainRule(function)`; with
    `compiled=False` it runs in Python, may use anything, and works offline only.
    """

    function: Callable[..., Any]
    state_rows: int = 8
    compiled: bool = True

    def __post_init__(self) -> None:
        whole_number("state_rows", self.state_rows, 1, 10_000)
        try:
            inspect.signature(self.function).bind(*range(4))
        except TypeError:
            raise ValueError(f"gain_rule {self.name} must be a function of (levels_db, beta, state, bank)") from None

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", repr(self.function))

    @cached_property
    def native(self) -> Any:
        """The rule as a C function. An exception inside it, such as an index out of range, becomes a status."""
        jit = numba.njit(error_model="numpy", boundscheck=True)
        try:
            rule = jit(getattr(self.function, "py_func", self.function))
            call = jit(_adapter(rule, float64s_at, jit(_write)))

            def guarded(a: int, b: int, c: int, d: int, e: int, f: float, g: float, h: float) -> int:
                try:
                    call(a, b, c, d, e, f, g, h)
                except Exception:
                    return 1
                return 0

            return numba.cfunc(RULE_SIGNATURE)(guarded)
        except Exception as error:  # numba has no common base for what it refuses
            raise ValueError(
                f"gain_rule {self.name} cannot be compiled: {_cause(error)}\n"
                "A compiled rule returns the gains, and uses numbers, numpy arrays and functions under @numba.njit. "
                "For offline use only, GainRule(function, compiled=False) or --python-rule runs any Python."
            ) from None

    def callback(self, errors: list[BaseException]) -> Any:
        """A ctypes function for the kernel. What a Python rule raises is added to `errors`."""
        if self.compiled:
            return self.native.ctypes
        call = _adapter(self.function, _python_doubles_at, _write)

        def guarded(*arguments: Any) -> int:
            try:
                if not errors:
                    call(*arguments)
            except BaseException as error:
                errors.append(error)
            return len(errors)

        return _Callback(guarded)


def _cause(error: Exception) -> str:
    """The lines of numba's report that say what and where."""
    lines = [line.strip() for line in re.sub(r"\x1b\[\d+m", "", str(error)).splitlines()]
    what = [line for line in lines if line and not line.startswith(("Failed in", "During:"))]
    where = next((line for line in lines if line.startswith("File ")), "")
    if "rules.py" in where and "none" in str(error):
        return "it must return the gains in dB"
    return " ".join([*what[:1], *(line for line in what[1:3] if line.startswith(">>>")), where]).rstrip(": ")


def as_rules(gain_rule: Any) -> tuple[GainRule, ...]:
    """None, one rule, or a chain of them."""
    chain = () if gain_rule is None else gain_rule if isinstance(gain_rule, list | tuple) else [gain_rule]
    return tuple(rule if isinstance(rule, GainRule) else GainRule(rule) for rule in chain)
