"""Operations on many small numbers at once, with no branch.

They are LLVM's portable vector instructions, so each processor gets its own. Arrays must be
contiguous, and their bounds are not checked. A nibble is four bits: in a set of cards, one rank.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

_WORD = ir.IntType(64)


def _bytes(lanes: int) -> Any:
    return ir.VectorType(cgutils.int8_t, lanes)


def _all(lanes: int, byte: int) -> Any:
    return _bytes(lanes)([byte] * lanes)


def _items(target: Any, builder: Any, array_type: Any, array: Any, at: Any, kind: Any) -> Any:
    """A pointer to `array[at:]`, as a vector."""
    data = target.make_array(array_type)(target, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), kind.as_pointer())


def _is_row(array: Any, dtype: Any) -> bool:
    return (array.ndim, array.layout, array.dtype) == (1, "C", dtype)


def _as_set(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), _WORD)


def _bits(builder: Any, number: Any, lanes: int) -> Any:
    flags = ir.VectorType(cgutils.bool_t, lanes)
    low = builder.trunc(number, ir.IntType(lanes))
    return builder.zext(builder.bitcast(low, flags), _bytes(lanes))


def _nibbles(builder: Any, number: Any) -> Any:
    pairs = builder.bitcast(number, _bytes(8))
    in_turn = ir.VectorType(cgutils.int32_t, 16)([lane // 2 + lane % 2 * 8 for lane in range(16)])
    spread = builder.shuffle_vector(pairs, builder.lshr(pairs, _all(8, 4)), in_turn)
    return builder.and_(spread, _all(16, 15))


def _nibble_counts(builder: Any, number: Any) -> Any:
    kind = ir.FunctionType(_bytes(16), [_bytes(16)])
    count = cgutils.get_or_insert_function(builder.module, kind, "llvm.ctpop.v16i8")
    return builder.call(count, [_nibbles(builder, number)])


def _writer(make_bytes: Any, add: bool = False) -> Any:
    """A function `(out, at, number)` that writes `make_bytes(number)` to int8 `out[at:]`."""

    def generate(target: Any, builder: Any, sig: Any, args: Any) -> None:
        new = make_bytes(builder, args[2])
        place = _items(target, builder, sig.args[0], args[0], args[1], new.type)
        new = builder.add(new, builder.load(place, align=1)) if add else new
        builder.store(new, place, align=1)

    def typed(context: Any, out: Any, at: Any, number: Any) -> Any:
        signature = types.void(out, types.int64, types.int64)
        return (signature, generate) if _is_row(out, types.int8) else None

    return intrinsic(typed)


# A byte for each of a number's lowest bits, or for each of its 16 nibbles.
write_16_bits = _writer(lambda builder, number: _bits(builder, number, 16))
write_32_bits = _writer(lambda builder, number: _bits(builder, number, 32))
add_16_bits = _writer(lambda builder, number: _bits(builder, number, 16), add=True)
write_nibbles = _writer(_nibbles)
write_nibble_counts = _writer(_nibble_counts)  # how many bits are set in each
add_nibble_counts = _writer(_nibble_counts, add=True)


@intrinsic
def occupied_nibbles(context: Any, number: Any) -> Any:
    """The set of the places, from 0, of the nibbles that are not 0."""

    def generate(_: Any, builder: Any, sig: Any, args: Any) -> Any:
        return _as_set(builder, builder.icmp_signed(">", _nibbles(builder, args[0]), _all(16, 0)))

    return types.int64(types.int64), generate


@intrinsic
def copy_bytes(context: Any, out: Any, at: Any, source: Any) -> Any:
    """`out[at : at + len(source)] = source`, for int8 arrays that do not overlap."""

    def generate(target: Any, builder: Any, sig: Any, args: Any) -> None:
        place = _items(target, builder, out, args[0], args[1], cgutils.int8_t)
        array = target.make_array(source)(target, builder, args[2])
        cgutils.raw_memcpy(builder, place, array.data, array.nitems, 1)

    fit = _is_row(out, types.int8) and _is_row(source, types.int8)
    return (types.void(out, types.int64, source), generate) if fit else None


def _comparison(operator: str) -> Any:
    """A function `(numbers, limit)`: the set of places, 1 to 16, of the float64s that pass."""

    def generate(target: Any, builder: Any, sig: Any, args: Any) -> Any:
        kind, lane = ir.VectorType(ir.DoubleType(), 16), cgutils.int32_t
        place = _items(target, builder, sig.args[0], args[0], lane(1), kind)
        limit = builder.insert_element(kind(None), args[1], lane(0))
        limits = builder.shuffle_vector(limit, limit, ir.VectorType(lane, 16)(None))
        passed = builder.fcmp_ordered(operator, builder.load(place, align=8), limits)
        return builder.shl(_as_set(builder, passed), _WORD(1))

    def typed(context: Any, numbers: Any, limit: Any) -> Any:
        signature = types.int64(numbers, types.float64)
        return (signature, generate) if _is_row(numbers, types.float64) else None

    return intrinsic(typed)


places_above = _comparison(">")
places_at = _comparison("==")
