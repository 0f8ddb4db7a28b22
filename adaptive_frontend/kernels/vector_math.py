"""Further functions of float32 vectors."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .jit import helper
from .vectors import WIDTH, Vector, fma, splat, vector

_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)


def _chooser(comparison: str) -> Any:
    """Gives `a` where `a comparison b` holds, and otherwise `b`, also where `a` is NaN. It is one instruction."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, *args), *args)

    return intrinsic(lambda _, a, b: (vector(vector, vector), generate))


maximum, minimum = _chooser(">"), _chooser("<")


@intrinsic
def _exponent(_: Any, a: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        biased = builder.lshr(builder.bitcast(args[0], _INTEGERS), _INTEGERS([23] * WIDTH))
        return builder.sitofp(builder.sub(biased, _INTEGERS([127] * WIDTH)), _FLOATS)

    return vector(vector), generate


@intrinsic
def _mantissa(_: Any, a: Any) -> Any:
    """From 1 to 2."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fraction = builder.and_(builder.bitcast(args[0], _INTEGERS), _INTEGERS([0x007FFFFF] * WIDTH))
        return builder.bitcast(builder.or_(fraction, _INTEGERS([0x3F800000] * WIDTH)), _FLOATS)

    return vector(vector), generate


@helper
def log2(a: Vector) -> Vector:
    """Of positive numbers, to about 0.001. The cubic is exact at both ends, so there is no step at a power of two."""
    x = _mantissa(a) - splat(1)
    return fma(x, fma(x, fma(x, splat(0.1563861), splat(-0.5772507)), splat(1.4208646)), _exponent(a))


@helper
def precise_log2(a: Vector) -> Vector:
    """Of positive numbers, to the precision of a float32, by the series of 2·atanh((m − 1) / (m + 1)) = ln m."""
    ratio = (_mantissa(a) - splat(1)) / (_mantissa(a) + splat(1))
    series = splat(0)
    for power in range(11, 0, -2):
        series = fma(series, ratio * ratio, splat(2 / math.log(2) / power))
    return fma(series, ratio, _exponent(a))


@intrinsic
def _split_power(_: Any, a: Any) -> Any:
    """2 to the whole part of `a`, and its fraction. Adding the bias first makes cutting the fraction round down."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        biased = builder.fptosi(builder.fadd(args[0], _FLOATS([127.0] * WIDTH)), _INTEGERS)
        whole = builder.sitofp(builder.sub(biased, _INTEGERS([127] * WIDTH)), _FLOATS)
        power = builder.bitcast(builder.shl(biased, _INTEGERS([23] * WIDTH)), _FLOATS)
        return context.make_tuple(builder, signature.return_type, [power, builder.fsub(args[0], whole)])

    return types.UniTuple(vector, 2)(vector), generate


@helper
def exp2(a: Vector) -> Vector:
    """Of numbers within ±126, to two parts in ten million. It is exact at whole numbers."""
    power, x = _split_power(a)
    upper = fma(x, fma(x, splat(0.0018671301), splat(0.0090170304)), splat(0.055799913))
    return power * fma(x, fma(x, fma(x, upper, splat(0.24016445)), splat(0.69315131)), splat(1))
