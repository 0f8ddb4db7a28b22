"""Further functions of float32 vectors."""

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
    """Of positive numbers, to within 3e-6. The polynomial is exact at both ends, so no power of two has a step."""
    x = _mantissa(a) - splat(1)
    upper = fma(x, fma(x, fma(x, splat(-0.02584142), splat(0.12179782)), splat(-0.27790524)), splat(0.45754915))
    return fma(x, fma(x, fma(x, upper, splat(-0.71814525)), splat(1.44254494)), _exponent(a))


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
