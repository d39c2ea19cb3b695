"""A 512-bit vector type for kernels.

Only portable LLVM operations are used. LLVM splits a vector to fit the processor:
one AVX-512 register, two of AVX2, four of SSE2 or NEON.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from .._typing import Array

BITS = 512
WORDS = BITS // 64
CODES_PER_VECTOR = BITS // 32

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_AS_WORDS = ir.VectorType(_I64, WORDS)
_AS_BYTES = ir.VectorType(ir.IntType(8), BITS // 8)
_AS_CODES = ir.VectorType(_I32, CODES_PER_VECTOR)


def aligned(size: int, dtype: Any = np.uint64) -> Array:
    """Return an empty array that starts on a cache line."""
    itemsize = np.dtype(dtype).itemsize
    padded = np.empty(size + 64 // itemsize, dtype)
    start = -padded.ctypes.data % 64 // itemsize
    return padded[start : start + size]


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(name="sklearn_rough.Vector")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _AS_WORDS)


_vector = _Vector()


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Point at vector number ``args[1]`` in the memory of the array ``args[0]``."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    index = context.cast(builder, args[1], signature.args[1], types.int64)
    return builder.gep(builder.bitcast(data, _AS_WORDS.as_pointer()), [index])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Read the `index`-th 64 bytes of a contiguous array."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _vector(array, index), build


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Write the `index`-th 64 bytes of a contiguous array."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(array, index, value), build


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching the `index`-th 64 bytes of a contiguous array."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = cgutils.voidptr_t
        shape = ir.FunctionType(ir.VoidType(), [pointer, _I32, _I32, _I32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        address = builder.bitcast(_address(context, builder, signature, args), pointer)
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, index), build


def _operation(result: Any, n_args: int, build: Callable[..., Any]) -> Any:
    """Make an intrinsic of ``build(builder, *vectors)``."""

    def typed(*args: Any) -> Any:
        return result(*args), lambda context, builder, _, values: build(
            builder, *values
        )

    by_arity = {
        0: lambda typing: typed(),
        1: lambda typing, a: typed(a),
        2: lambda typing, a, b: typed(a, b),
        3: lambda typing, a, b, c: typed(a, b, c),
        4: lambda typing, a, b, c, d: typed(a, b, c, d),
    }
    return intrinsic(by_arity[n_args])


def _any_bit(builder: Any, vector: Any) -> Any:
    lanes = builder.icmp_unsigned("!=", vector, _AS_WORDS(None))
    mask = builder.bitcast(lanes, ir.IntType(WORDS))
    return builder.icmp_unsigned("!=", mask, mask.type(0))


def _add_related(builder: Any, *vectors: Any) -> Any:
    counts, codes, first, last = (builder.bitcast(x, _AS_CODES) for x in vectors)
    offset, width = builder.sub(codes, first), builder.sub(last, first)
    inside = builder.icmp_unsigned("<=", offset, width)
    related = builder.or_(inside, builder.icmp_unsigned("==", codes, _AS_CODES(None)))
    return builder.bitcast(
        builder.sub(counts, builder.sext(related, _AS_CODES)), _AS_WORDS
    )


def _add_equal(builder: Any, counts: Any, codes: Any, wanted: Any) -> Any:
    counts, codes, wanted = (
        builder.bitcast(x, _AS_BYTES) for x in (counts, codes, wanted)
    )
    equal = builder.sext(builder.icmp_unsigned("==", codes, wanted), _AS_BYTES)
    return builder.bitcast(builder.sub(counts, equal), _AS_WORDS)


def _repeat(builder: Any, word: Any) -> Any:
    vector = builder.insert_element(_AS_WORDS(None), word, _I32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, WORDS)(None))


def _add_bits(builder: Any, counts: Any, bits: Any) -> Any:
    flags = builder.trunc(bits, ir.IntType(CODES_PER_VECTOR))
    lanes = builder.bitcast(flags, ir.VectorType(ir.IntType(1), CODES_PER_VECTOR))
    counts = builder.bitcast(counts, _AS_CODES)
    doubled = builder.add(counts, counts)
    return builder.bitcast(
        builder.sub(doubled, builder.sext(lanes, _AS_CODES)), _AS_WORDS
    )


no_bits = _operation(_vector, 0, lambda builder: _AS_WORDS(None))
both = _operation(_vector, 2, lambda builder, a, b: builder.and_(a, b))
either = _operation(_vector, 2, lambda builder, a, b: builder.or_(a, b))
differ = _operation(_vector, 2, lambda builder, a, b: builder.xor(a, b))
any_bit = _operation(types.boolean, 1, _any_bit)
popcount = _operation(types.uint64, 1, lambda builder, word: builder.ctpop(word))
# add_related(counts, codes, first, last): count, in 16 lanes, the codes in a window.
add_related = _operation(_vector, 4, _add_related)
# add_equal(counts, codes, wanted): count, in 64 byte lanes, the equal codes.
add_equal = _operation(_vector, 3, _add_equal)
repeat_word = _operation(_vector, 1, _repeat)
# append_bits(counts, word): double 16 lanes, and add a low bit of the word to each.
append_bits = _operation(_vector, 2, _add_bits)
