"""A 512-bit vector type for kernels.

Each operation is written twice. The NumPy function says what it does, on a vector of
8 words of 64 bits, and is what runs when the JIT is off. The function above it emits
the same in portable LLVM operations. LLVM splits a vector to fit the processor: one
AVX-512 register, two of AVX2, four of SSE2 or NEON.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from .._jit import JIT_IS_OFF
from .._typing import Array

BITS = 512
BYTES = BITS // 8
WORDS = BITS // 64
CODES_PER_VECTOR = FLOATS_PER_VECTOR = BITS // 32

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_AS_WORDS = ir.VectorType(_I64, WORDS)
_AS_BYTES = ir.VectorType(ir.IntType(8), BYTES)
_AS_CODES = ir.VectorType(_I32, CODES_PER_VECTOR)
_AS_FLOATS = ir.VectorType(ir.FloatType(), FLOATS_PER_VECTOR)


def aligned(size: int, dtype: Any = np.uint64) -> Array:
    """Return an empty array that starts on a cache line, which is one vector long."""
    itemsize = np.dtype(dtype).itemsize
    padded = np.empty(size + BYTES // itemsize, dtype)
    start = -padded.ctypes.data % BYTES // itemsize
    return padded[start : start + size]


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(name="sklearn_rough.Vector")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _AS_WORDS)


_vector = _Vector()


def _compiled_as(
    emit: Callable[..., Any], result: Any = _vector
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make kernels run ``emit(builder, *arguments)`` in place of a function.

    If the first two arguments are an array and an index, `emit` gets one argument for
    both: a pointer to that vector of the array.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if values and isinstance(signature.args[0], types.Array):
            array = context.make_array(signature.args[0])(context, builder, values[0])
            index = context.cast(builder, values[1], signature.args[1], types.int64)
            vectors = builder.bitcast(array.data, _AS_WORDS.as_pointer())
            values = [builder.gep(vectors, [index]), *values[2:]]
        emitted = emit(builder, *values)
        return None if result is types.void else emitted

    by_arity = [  # numba reads an intrinsic's arguments off its Python signature
        lambda typing: (result(), generate),
        lambda typing, a: (result(a), generate),
        lambda typing, a, b: (result(a, b), generate),
        lambda typing, a, b, c: (result(a, b, c), generate),
        lambda typing, a, b, c, d: (result(a, b, c, d), generate),
    ]

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        if JIT_IS_OFF:
            return function
        return intrinsic(by_arity[function.__code__.co_argcount])

    return decorate


def _vector_at(array: Array, index: int) -> Array:
    start = int(index) * BYTES
    return array.reshape(-1).view(np.uint8)[start : start + BYTES].view(np.uint64)


@_compiled_as(lambda builder, address: builder.load(address, align=4))
def load(array: Array, index: int) -> Array:
    """Read the `index`-th 64 bytes of a contiguous array."""
    return _vector_at(array, index).copy()


@_compiled_as(
    lambda builder, to, vector: builder.store(vector, to, align=4), types.void
)
def store(array: Array, index: int, vector: Array) -> None:
    """Write the `index`-th 64 bytes of a contiguous array."""
    _vector_at(array, index)[:] = vector


def _emit_prefetch(builder: Any, address: Any) -> None:
    pointer = cgutils.voidptr_t
    shape = ir.FunctionType(ir.VoidType(), [pointer, _I32, _I32, _I32])
    function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
    to_read, into_all_caches, as_data = _I32(0), _I32(3), _I32(1)
    builder.call(
        function, [builder.bitcast(address, pointer), to_read, into_all_caches, as_data]
    )


@_compiled_as(_emit_prefetch, types.void)
def prefetch(array: Array, index: int) -> None:
    """Start fetching the `index`-th 64 bytes of a contiguous array; a hint only."""


@_compiled_as(lambda builder: _AS_WORDS(None))
def no_bits() -> Array:
    """Return a vector of zeros."""
    return np.zeros(WORDS, np.uint64)


@_compiled_as(lambda builder, a, b: builder.and_(a, b))
def both(a: Array, b: Array) -> Array:
    """Return the bits that are set in both vectors."""
    return a & b


@_compiled_as(lambda builder, a, b: builder.or_(a, b))
def either(a: Array, b: Array) -> Array:
    """Return the bits that are set in either vector."""
    return a | b


@_compiled_as(lambda builder, a, b: builder.xor(a, b))
def differ(a: Array, b: Array) -> Array:
    """Return the bits that are set in just one of the vectors."""
    return a ^ b


def _emit_any_bit(builder: Any, vector: Any) -> Any:
    lanes = builder.icmp_unsigned("!=", vector, _AS_WORDS(None))
    mask = builder.bitcast(lanes, ir.IntType(WORDS))
    return builder.icmp_unsigned("!=", mask, mask.type(0))


@_compiled_as(_emit_any_bit, types.boolean)
def any_bit(vector: Array) -> bool:
    """Tell whether any bit is set."""
    return bool(vector.any())


@_compiled_as(lambda builder, word: builder.ctpop(word), types.uint64)
def popcount(word: np.uint64) -> np.uint64:
    """Count the bits that are set in one word."""
    return np.uint64(np.bitwise_count(word))


def _emit_add_related(builder: Any, *vectors: Any) -> Any:
    counts, codes, first, last = (builder.bitcast(x, _AS_CODES) for x in vectors)
    # Unsigned, a code below `first` wraps around, so one comparison tests both ends.
    offset, width = builder.sub(codes, first), builder.sub(last, first)
    inside = builder.icmp_unsigned("<=", offset, width)
    related = builder.or_(inside, builder.icmp_unsigned("==", codes, _AS_CODES(None)))
    minus_ones = builder.sext(related, _AS_CODES)
    return builder.bitcast(builder.sub(counts, minus_ones), _AS_WORDS)


@_compiled_as(_emit_add_related)
def add_related(counts: Array, codes: Array, first: Array, last: Array) -> Array:
    """Add 1 to each of 16 counts whose code is a gap, or from `first` to `last`."""
    counts, codes, first, last = (
        x.view(np.uint32) for x in (counts, codes, first, last)
    )
    related = (codes == 0) | ((first <= codes) & (codes <= last))
    return (counts + related).view(np.uint64)


def _emit_add_equal(builder: Any, *vectors: Any) -> Any:
    counts, codes, wanted = (builder.bitcast(x, _AS_BYTES) for x in vectors)
    minus_ones = builder.sext(builder.icmp_unsigned("==", codes, wanted), _AS_BYTES)
    return builder.bitcast(builder.sub(counts, minus_ones), _AS_WORDS)


@_compiled_as(_emit_add_equal)
def add_equal(counts: Array, codes: Array, wanted: Array) -> Array:
    """Add 1 to each of 64 byte counts whose code is the wanted one."""
    equal = codes.view(np.uint8) == wanted.view(np.uint8)
    return (counts.view(np.uint8) + equal).view(np.uint64)


def _emit_repeat_word(builder: Any, word: Any) -> Any:
    vector = builder.insert_element(_AS_WORDS(None), word, _I32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, WORDS)(None))


@_compiled_as(_emit_repeat_word)
def repeat_word(word: int) -> Array:
    """Return a vector with this in each of its words."""
    return np.full(WORDS, word, np.uint64)


def _emit_append_bits(builder: Any, counts: Any, word: Any) -> Any:
    flags = builder.trunc(word, ir.IntType(CODES_PER_VECTOR))
    lanes = builder.bitcast(flags, ir.VectorType(ir.IntType(1), CODES_PER_VECTOR))
    counts = builder.bitcast(counts, _AS_CODES)
    doubled = builder.add(counts, counts)
    minus_ones = builder.sext(lanes, _AS_CODES)
    return builder.bitcast(builder.sub(doubled, minus_ones), _AS_WORDS)


@_compiled_as(_emit_append_bits)
def append_bits(counts: Array, word: np.uint64) -> Array:
    """Double 16 counts, and add bit k of `word` to count k."""
    bits = word >> np.arange(CODES_PER_VECTOR, dtype=np.uint64) & np.uint64(1)
    return (2 * counts.view(np.uint32) + bits.astype(np.uint32)).view(np.uint64)


def _emit_add_floats(builder: Any, *vectors: Any) -> Any:
    a, b = (builder.bitcast(x, _AS_FLOATS) for x in vectors)
    return builder.bitcast(builder.fadd(a, b), _AS_WORDS)


@_compiled_as(_emit_add_floats)
def add_floats(a: Array, b: Array) -> Array:
    """Add two vectors of 16 floats."""
    return (a.view(np.float32) + b.view(np.float32)).view(np.uint64)
