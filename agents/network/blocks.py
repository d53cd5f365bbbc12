"""Products of matrices with vectors that are mostly zero, in vector instructions.

A block is `BLOCK` float32 numbers, held in registers. These are LLVM's portable instructions, so
each processor gets its own width, and all get the same sums. Arrays are contiguous and have two
axes; a `row` and a `column` say where numbers start in them, and no bound is checked.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import StarArgTuple
from numba.extending import intrinsic, models, register_model

from casino_env.core.compiler.jit import kernel
from casino_env.core.rules.layout import Array

BLOCK = 64
_FLOAT, _SET = ir.FloatType(), ir.IntType(BLOCK)
_VECTOR = ir.VectorType(_FLOAT, BLOCK)
_CACHE_LINE = 64


class _BlockType(types.Type):
    pass


@register_model(_BlockType)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_BLOCK = _BlockType("block")


@kernel
def aligned(rows: int, columns: int) -> Array:
    """An empty float32 array in which no block straddles more cache lines than it must."""
    room = np.empty(rows * columns + _CACHE_LINE, np.float32)
    first = -np.int64(room.ctypes.data) % _CACHE_LINE // room.itemsize
    return room[first : first + rows * columns].reshape((rows, columns))


def _operation(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """An intrinsic, from a function that builds it. That gets an array and a place as a pointer."""

    def decorate(build: Callable[..., Any]) -> Any:
        def generate(target: Any, builder: Any, signature: Any, packed: Any) -> Any:
            arguments, values = cgutils.unpack_tuple(builder, packed[0]), []
            given = zip(signature.args[0], arguments, strict=True)
            for kind, value in given:
                if isinstance(kind, types.Array):
                    array = target.make_array(kind)(target, builder, value)
                    index = [next(given)[1], next(given)[1]]
                    value = cgutils.get_item_pointer(target, builder, kind, array, index)
                values.append(value)
            return build(builder, *values)

        def typed(context: Any, *arguments: Any) -> Any:
            wide = [types.int64 if isinstance(a, types.Integer) else a for a in arguments]
            return result(StarArgTuple.from_types(wide)), generate

        return intrinsic(typed)

    return decorate


def _load(builder: Any, pointer: Any, lanes: int = BLOCK) -> Any:
    kind = ir.VectorType(pointer.type.pointee, lanes)
    return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=1)


def _store(builder: Any, pointer: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(pointer, vector.type.as_pointer()), align=1)


def _lanes(builder: Any, vector: Any, picks: list[int]) -> Any:
    """The lanes of `vector` that `picks` lists. Those beyond its end are zeros."""
    order = ir.VectorType(cgutils.int32_t, len(picks))([min(p, vector.type.count) for p in picks])
    return builder.shuffle_vector(vector, vector.type(None), order)


@contextmanager
def _each_term(builder: Any, rows: Any, amounts: Any, size: Any) -> Iterator[tuple[Any, Any]]:
    """Loop over the amounts, float32 or int16, that are not zero, each with its block of `rows`."""
    whole, step = amounts.type.pointee != _FLOAT, size.type(BLOCK)
    with cgutils.for_range_slice(builder, size.type(0), size, step) as (first, _):
        some = builder.gep(amounts, [first])
        own_rows = builder.gep(rows, [builder.mul(first, step)])
        vector = _load(builder, some)
        compare = builder.icmp_signed if whole else builder.fcmp_unordered
        places = builder.bitcast(compare("!=", vector, vector.type(None)), _SET)
        left = cgutils.alloca_once(builder, _SET)
        builder.store(places, left)
        body, end = builder.append_basic_block(), builder.append_basic_block()
        builder.cbranch(cgutils.is_true(builder, places), body, end)
        builder.position_at_end(body)
        places = builder.load(left)
        place = builder.cttz(places, cgutils.true_bit)
        amount = builder.load(builder.gep(some, [place]))
        amount = builder.sitofp(amount, _FLOAT) if whole else amount
        amount = builder.insert_element(_VECTOR(None), amount, cgutils.int32_t(0))
        yield amount, builder.gep(own_rows, [builder.mul(place, step)])
        builder.store(places := builder.and_(places, builder.sub(places, _SET(1))), left)
        builder.cbranch(cgutils.is_true(builder, places), body, end)
        builder.position_at_end(end)


def _summing(lanes: int) -> Any:
    def build(builder: Any, rows: Any, amounts: Any, size: Any) -> Any:
        total = cgutils.alloca_once(builder, kind := ir.VectorType(_FLOAT, lanes))
        builder.store(kind(None), total)
        with _each_term(builder, rows, amounts, size) as (amount, row):
            amount = _lanes(builder, amount, [0] * lanes)
            term = builder.fmul(_load(builder, row, lanes), amount)
            builder.store(builder.fadd(builder.load(total), term), total)
        return _lanes(builder, builder.load(total), list(range(BLOCK)))

    return _operation(_BLOCK)(build)


# `(blocks, row, 0, amounts, row, column, size)`: the sum of `size` blocks, each times its amount.
weighted_sum = _summing(BLOCK)
short_weighted_sum = _summing(4)  # only the first four numbers of that


@_operation(types.void)
def add_multiples(builder: Any, rows: Any, amounts: Any, size: Any, block: Any) -> None:
    """With the arguments of `weighted_sum`, and a block: add it to each, times its amount."""
    with _each_term(builder, rows, amounts, size) as (amount, row):
        term = builder.fmul(block, _lanes(builder, amount, [0] * BLOCK))
        _store(builder, row, builder.fadd(_load(builder, row), term))


zeros = _operation(_BLOCK)(lambda builder: _VECTOR(None))
load = _operation(_BLOCK)(_load)  # (array, row, column)
store = _operation(types.void)(_store)  # (array, row, column, block)
add = _operation(_BLOCK)(lambda builder, one, other: builder.fadd(one, other))


@_operation(_BLOCK)
def where_positive(builder: Any, gate: Any, block: Any) -> Any:
    """`block` where `gate` is above 0, or NaN, and 0 elsewhere: a ReLU, or its gradient."""
    return builder.select(builder.fcmp_unordered(">", gate, _VECTOR(None)), block, _VECTOR(None))
