"""Lays a NamedTuple of arrays out in one block of memory that holds no pointers.

Python, an audio callback and a C program can then all run a kernel from a single address, and a plugin can
embed the block as it is. Fields are `int`, `float`, further NamedTuples, or the array types below.
"""

from collections.abc import Iterator
from typing import Annotated, Any, TypeVar, get_type_hints

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

from .vectors import aligned_zeros

T = TypeVar("T")
Float32x1 = Annotated[np.ndarray, np.float32, 1]
Float32x2 = Annotated[np.ndarray, np.float32, 2]
Float32x3 = Annotated[np.ndarray, np.float32, 3]
Float64x1 = Annotated[np.ndarray, np.float64, 1]
Float64x2 = Annotated[np.ndarray, np.float64, 2]
Float64x3 = Annotated[np.ndarray, np.float64, 3]
Int64x1 = Annotated[np.ndarray, np.int64, 1]
Int64x2 = Annotated[np.ndarray, np.int64, 2]

_ENTRY = 4  # int64s in the header for each field: a number, or an array's offset and shape
_ALIGNMENT = 64


def _numba_type(hint: Any) -> Any:
    if hint in (int, float):
        return types.int64 if hint is int else types.float64
    if hasattr(hint, "__metadata__"):
        dtype, dimensions = hint.__metadata__
        return types.Array(from_dtype(np.dtype(dtype)), dimensions, "C")
    fields = get_type_hints(hint, include_extras=True).values()
    return types.BaseTuple.from_types([_numba_type(field) for field in fields], hint)


def _leaves(value: Any, kind: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(kind, types.BaseTuple):
        for field, field_kind in zip(value, kind, strict=True):
            yield from _leaves(field, field_kind)
    else:
        yield value, kind


def _rebuild(kind: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        return kind.instance_class(*(_rebuild(field, leaves) for field in kind))
    return next(leaves)


def pack(value: T) -> tuple[np.ndarray, T]:
    """The block, as bytes, and a copy of `value` whose arrays are views into it."""
    kind = _numba_type(type(value))
    leaves = list(_leaves(value, kind))
    sizes = [8 * _ENTRY * len(leaves)]
    sizes += [leaf.size * kind.dtype.bitwidth // 8 if isinstance(kind, types.Array) else 0 for leaf, kind in leaves]
    ends = np.cumsum([size + -size % _ALIGNMENT for size in sizes])
    block = aligned_zeros(ends[-1] // 4).view(np.uint8)
    header, views = block[: sizes[0]].view(np.int64).reshape(-1, _ENTRY), []
    for entry, start, size, (leaf, leaf_kind) in zip(header, ends, sizes[1:], leaves, strict=False):
        if isinstance(leaf_kind, types.Array):
            entry[: 1 + leaf_kind.ndim] = start, *leaf.shape
            views.append(block[start : start + size].view(leaf_kind.dtype.name).reshape(leaf.shape))
            views[-1][...] = leaf
        else:
            entry.view(leaf_kind.name)[0] = leaf
            views.append(leaf)
    return block, _rebuild(kind, iter(views))


def _array_at(context: Any, builder: Any, kind: Any, address: Any, shape: list[Any]) -> Any:
    array, element = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    strides = [ir.IntType(64)(context.get_abi_sizeof(element))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.inttoptr(address, element.as_pointer())
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


def unpacker(layout: type) -> Any:
    """A function for kernels, from the address of a packed `layout` to that NamedTuple."""
    layout_kind = _numba_type(layout)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        header, fields = builder.inttoptr(args[0], ir.IntType(64).as_pointer()), iter(range(0, 1 << 20, _ENTRY))

        def build(kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [build(field) for field in kind])
            first = next(fields)
            entry = [builder.load(cgutils.gep(builder, header, first + i)) for i in range(_ENTRY)]
            if isinstance(kind, types.Array):
                return _array_at(context, builder, kind, builder.add(args[0], entry[0]), entry[1 : 1 + kind.ndim])
            return builder.bitcast(entry[0], context.get_value_type(kind))

        return build(layout_kind)

    return intrinsic(lambda _, address: (layout_kind(types.int64), generate))


def _array_maker(dtype: Any) -> Any:
    """A function for kernels, from an address and a shape to an array of `dtype`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _array_at(context, builder, signature.return_type, args[0], cgutils.unpack_tuple(builder, args[1]))

    return intrinsic(lambda _, address, shape: (types.Array(dtype, len(shape), "C")(types.int64, shape), generate))


float32s_at, float64s_at = _array_maker(types.float32), _array_maker(types.float64)
