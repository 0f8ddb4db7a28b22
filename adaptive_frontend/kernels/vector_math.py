"""Further functions of float32 vectors."""

from typing import Any

from llvmlite import ir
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
