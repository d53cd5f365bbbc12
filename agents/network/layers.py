"""A linear layer for inputs that are mostly zero, in vector instructions.

A layer is stored in blocks of `BLOCK` outputs. A block is a row for each input, and then the bias.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from casino_env.core.compiler.jit import inner
from casino_env.core.rules.layout import Array

BLOCK = 32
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


@inner
def list_positive(inputs: Array, places: Array, amounts: Array) -> int:
    """List the inputs that a ReLU lets through, and a 1 for the bias. Returns how many in all."""
    found = 0
    for i in range(len(inputs)):
        places[np.uint64(found)], amounts[np.uint64(found)] = i, inputs[i]
        found += inputs[i] > 0
    places[found], amounts[found] = len(inputs), 1
    return found + 1


@inner
def apply_layer(
    numbers: Array, layer: Array, inputs: Array, places: Array, amounts: Array, out: Array
) -> None:
    """Apply a ReLU to the front of `inputs`, and then the layer. `out` may be `inputs`.

    `places`, int64, and `amounts`, float32, are scratch. They and `out` need BLOCK spare places.
    """
    found = list_positive(inputs[: layer[INPUTS]], places, amounts)
    for first in range(0, layer[OUTPUTS], BLOCK):
        block = numbers[layer[START] + first * (layer[INPUTS] + 1) :]
        sum_rows(block, places, amounts, found, out[first:])
