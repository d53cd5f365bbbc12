"""What compiled code cannot say in Python: placing, fetching and passing whole records."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

_CACHE_LINE = 64


@intrinsic
def copy_record(context: Any, target: Any, source: Any) -> Any:
    """Assign to a record that is neither an item nor a field, such as a `local_record`."""
    if not isinstance(target, types.Record) or target != source:
        return None

    def generate(_: Any, builder: Any, sig: Any, args: Any) -> None:
        cgutils.raw_memcpy(builder, args[0], args[1], cgutils.intp_t(target.size), 1)

    return types.void(target, source), generate


def local_record(dtype: np.dtype) -> Any:
    """A function that gives its caller an unfilled record, which lasts until the caller returns."""

    def generate(_: Any, builder: Any, sig: Any, args: Any) -> Any:
        memory = cgutils.alloca_once(builder, ir.ArrayType(cgutils.int8_t, dtype.itemsize))
        memory.align = _CACHE_LINE
        return memory

    return intrinsic(lambda context: (numba.from_dtype(dtype)(), generate))


def _prefetch(builder: Any, start: Any, size: int) -> None:
    start, number = builder.bitcast(start, cgutils.voidptr_t), cgutils.int32_t
    kind = ir.FunctionType(ir.VoidType(), [start.type, number, number, number])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for offset in range(0, size, _CACHE_LINE):
        line = builder.gep(start, [number(offset)])
        builder.call(hint, [line, number(1), number(3), number(1)])  # to write, keep near, data


@intrinsic
def prefetch(context: Any, record: Any) -> Any:
    """Start loading a record that is about to be written. Any address is safe."""

    def generate(_: Any, builder: Any, sig: Any, args: Any) -> None:
        _prefetch(builder, args[0], record.size)

    return types.void(record), generate


@intrinsic(prefer_literal=True)
def prefetch_row(context: Any, row: Any, size: Any) -> Any:
    """The same for the first bytes of an array. Their number must be a constant."""

    def generate(target: Any, builder: Any, sig: Any, args: Any) -> None:
        data = target.make_array(row)(target, builder, args[0]).data
        _prefetch(builder, data, size.literal_value)

    return (types.void(row, size), generate) if isinstance(size, types.IntegerLiteral) else None


@intrinsic
def call_policy(context: Any, address: Any, view: Any) -> Any:
    """Call the `jit.Policy` at an address."""

    def generate(_: Any, builder: Any, sig: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [args[1].type])
        builder.call(builder.inttoptr(args[0], kind.as_pointer()), [args[1]])

    return types.void(types.int64, view), generate
