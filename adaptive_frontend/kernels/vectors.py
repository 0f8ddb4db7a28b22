"""Explicit float32 vectors for numba: LLVM maps them to the registers of any CPU.

Indices are flat, into C-contiguous float32 arrays, and are not bounds-checked. Vectors have + − * /.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from .jit import helper

# Bands are grouped by LANES on every CPU, so results agree; a group is LANES // WIDTH vectors.
LANES = 16
WIDTH = 16 if not config.CPU_NAME and binding.get_host_cpu_features().get("avx512f") else 8

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{WIDTH}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _VectorType) -> None:
        super().__init__(manager, numba_type, _VECTOR)


vector = _VectorType()
Vector = Any  # for annotations


def aligned_zeros(*shape: int) -> np.ndarray:
    """float32 zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    raw = np.zeros(size + 16, np.float32)
    skip = -raw.ctypes.data % 64 // 4
    return raw[skip : skip + size].reshape(shape)


def whole_vectors(count: float) -> int:
    """`count` rounded up to a multiple of LANES."""
    return math.ceil(count / LANES) * LANES


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Of the vector in the array `args[0]` at the index `args[1]`."""
    assert signature.args[0].dtype == types.float32 and signature.args[0].layout == "C"
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, result: Any, args: Any, **options: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args, **options)


def _broadcast(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return vector(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(array, types.intp, vector), generate


@intrinsic
def store_first(_: Any, array: Any, index: Any, value: Any, count: Any) -> Any:
    """Store only the first `count` lanes; `count` may lie outside 0 to WIDTH."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        with builder.if_else(builder.icmp_signed(">=", args[3], args[3].type(WIDTH))) as (whole, part):
            with whole:
                builder.store(args[2], address, align=4)
            with part:
                mask = builder.icmp_signed("<", _INDICES(list(range(WIDTH))), _broadcast(builder, args[3]))
                masked = [args[2], address, ir.IntType(32)(4), mask]
                _call(builder, f"llvm.masked.store.v{WIDTH}f32.p0", ir.VoidType(), masked)

    return types.void(array, types.intp, vector, types.int32), generate


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """`value` in every lane."""
    return vector(types.float32), lambda context, builder, signature, args: _broadcast(builder, args[0])


@intrinsic
def splat_at(_: Any, array: Any, index: Any) -> Any:
    """`array.flat[index]` in every lane, without the test for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, args), ir.FloatType().as_pointer())
        return _broadcast(builder, builder.load(address))

    return vector(array, types.intp), generate


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{WIDTH}f32", _VECTOR, args)

    return vector(vector, vector, vector), generate


@intrinsic
def sqrt(_: Any, a: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, f"llvm.sqrt.v{WIDTH}f32", _VECTOR, args)

    return vector(vector), generate


@intrinsic
def total(_: Any, a: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name, start = f"llvm.vector.reduce.fadd.v{WIDTH}f32", ir.FloatType()(-0.0)
        return _call(builder, name, ir.FloatType(), [start, args[0]], fastmath=("reassoc",))

    return types.float32(vector), generate


def _of_two(emit: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def operation(_: Any, a: Any, b: Any) -> Any:
        return vector(vector, vector), lambda context, builder, signature, args: emit(builder, *args)

    return operation


def _shuffle(lanes: Any) -> Any:
    """Picks these lanes from two vectors laid end to end."""
    return _of_two(lambda builder, a, b: builder.shuffle_vector(a, b, _INDICES([int(i) for i in lanes])))


_PAIRS = np.arange(2 * WIDTH).reshape(2, WIDTH).T.ravel()
first_reversed = _shuffle(range(WIDTH - 1, -1, -1))
even_lanes = _shuffle(range(0, 2 * WIDTH, 2))
odd_lanes = _shuffle(range(1, 2 * WIDTH, 2))
_interleave_low = _shuffle(_PAIRS[:WIDTH])
_interleave_high = _shuffle(_PAIRS[WIDTH:])


def _define_operator(symbol: Any, instruction: str) -> None:
    operation = _of_two(lambda builder, a, b: getattr(builder, instruction)(a, b))

    def select(a, b):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (numba compares the signatures)
        return (lambda a, b: operation(a, b)) if a == b == vector else None

    overload(symbol, jit_options={"forceinline": True})(select)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@helper
def store_complex(array: np.ndarray, index: int, real: Vector, imaginary: Vector, count: int) -> None:
    """Store the first `count` lanes as pairs of real and imaginary parts."""
    store_first(array, index, _interleave_low(real, imaginary), 2 * count)
    store_first(array, index + WIDTH, _interleave_high(real, imaginary), 2 * count - WIDTH)
