"""A linear layer for inputs that are mostly zero, in vector instructions.

A layer is stored in blocks of `BLOCK` outputs. A block is a row for each input, and then the bias.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from casino_env.core.compiler.jit import inner
from casino_env.core.rules.bits import lowest
from casino_env.core.rules.layout import Array

BLOCK = 64
START, INPUTS, OUTPUTS = range(3)
_CACHE_LINE = 64


def pack_layers(matrices: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """From (inputs + 1, outputs) matrices: all their numbers, and each one's START to OUTPUTS."""
    blocks = [
        np.pad(m, ((0, 0), (0, -m.shape[1] % BLOCK))).reshape(len(m), -1, BLOCK).swapaxes(0, 1)
        for m in matrices
    ]
    *starts, size = np.cumsum([0, *(block.size for block in blocks)])
    room = np.empty(size + _CACHE_LINE, np.float32)
    numbers = room[-room.ctypes.data % _CACHE_LINE // room.itemsize :][:size]
    np.concatenate([block.ravel() for block in blocks], out=numbers)
    return numbers, np.column_stack([starts, [(len(m) - 1, m.shape[1]) for m in matrices]])


@intrinsic
def sum_rows(context: Any, block: Any, places: Any, amounts: Any, found: Any, out: Any) -> Any:
    """`out[:BLOCK] = sum(amounts[i] * block's row places[i] for i in range(found))`.

    Written as loops, the sum would go through memory for every row; here it stays in registers.
    """

    def generate(target: Any, builder: Any, sig: Any, args: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), BLOCK)
        lanes = ir.Constant(ir.VectorType(ir.IntType(32), BLOCK), None)
        block, places, amounts, out = (
            target.make_array(sig.args[i])(target, builder, args[i]).data for i in (0, 1, 2, 4)
        )
        rows = builder.bitcast(block, vector.as_pointer())
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, args[3]) as loop:
            place, amount = (builder.load(builder.gep(a, [loop.index])) for a in (places, amounts))
            amount = builder.insert_element(vector(None), amount, ir.IntType(32)(0))
            row = builder.load(builder.gep(rows, [place]), align=4)
            term = builder.fmul(row, builder.shuffle_vector(amount, amount, lanes))
            builder.store(builder.fadd(builder.load(total), term), total)
        builder.store(builder.load(total), builder.bitcast(out, vector.as_pointer()), align=4)

    return types.void(block, places, amounts, types.int64, out), generate


def _block_at(target: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    data = target.make_array(kind)(target, builder, array).data
    vector = ir.VectorType(data.type.pointee, BLOCK)
    return builder.load(builder.bitcast(builder.gep(data, [at]), vector.as_pointer()), align=1)


@intrinsic
def positive_places(context: Any, numbers: Any, at: Any) -> Any:
    """The set of the places in `numbers[at : at + BLOCK]`, float32, with more than 0, or NaN."""

    def generate(target: Any, builder: Any, sig: Any, args: Any) -> Any:
        block = _block_at(target, builder, numbers, args[0], args[1])
        return builder.bitcast(
            builder.fcmp_unordered(">", block, block.type(None)), ir.IntType(BLOCK)
        )

    return types.int64(numbers, types.int64), generate


@intrinsic
def differing_places(context: Any, one: Any, other: Any, at: Any) -> Any:
    """The set of the places, from `at` on, in which BLOCK bytes of two int8 arrays differ."""

    def generate(target: Any, builder: Any, sig: Any, args: Any) -> Any:
        blocks = (_block_at(target, builder, sig.args[i], args[i], args[2]) for i in range(2))
        return builder.bitcast(builder.icmp_signed("!=", *blocks), ir.IntType(BLOCK))

    return types.int64(one, other, types.int64), generate


@inner
def list_positive(inputs: Array, size: int, places: Array, amounts: Array) -> int:
    """List the inputs that a ReLU lets through, and a 1 for the bias. Returns how many in all."""
    found = 0
    for first in range(0, size, BLOCK):
        positive = positive_places(inputs, first)
        if size - first < BLOCK:
            positive &= (1 << (size - first)) - 1
        while positive:
            place = np.uint64(first + lowest(positive))  # unsigned indices need no wrapping
            positive &= positive - 1
            places[np.uint64(found)], amounts[np.uint64(found)] = place, inputs[place]
            found += 1
    places[found], amounts[found] = size, 1
    return found + 1


@inner
def sum_listed(
    numbers: Array, layer: Array, places: Array, amounts: Array, found: int, out: Array
) -> None:
    """Write the weighted sum of some of a layer's rows."""
    for first in range(0, layer[OUTPUTS], BLOCK):
        block = numbers[layer[START] + first * (layer[INPUTS] + 1) :]
        sum_rows(block, places, amounts, found, out[first:])


@inner
def apply_layer(
    numbers: Array, layer: Array, inputs: Array, places: Array, amounts: Array, out: Array
) -> None:
    """Apply a ReLU to the front of `inputs`, and then the layer. `out` may be `inputs`.

    `places`, int64, and `amounts`, float32, are scratch. All four need BLOCK spare places.
    """
    found = list_positive(inputs, layer[INPUTS], places, amounts)
    sum_listed(numbers, layer, places, amounts, found, out)


@inner
def softmax(logits: Array) -> None:
    top, total = logits[0], 0.0
    for i in range(len(logits)):
        top = max(top, logits[i])
    for i in range(len(logits)):
        logits[i] = np.exp(logits[i] - top)
        total += logits[i]
    for i in range(len(logits)):
        logits[i] /= total
