"""The afterstate network's layers, compiled: forward for play and training, and backward.

A position's afterstates differ in few features, so they form a chain, in which the first layer adds
only the differences to the row before. The later layers skip what a ReLU has made zero. A chain's
outputs do not depend on the other rows.

`weights`, float32, has each layer's (outputs, inputs) matrix and then its bias, all in a row, and
at the end what a point won adds to each head.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.encoding.afterstate_slices import AT, WON_POINT
from casino_env.core.rules.layout import Array

from .blocks import (
    BLOCK,
    add,
    add_multiples,
    aligned,
    load,
    short_weighted_sum,
    store,
    weighted_sum,
    where_positive,
    zeros,
)

VALUE_UNIT = 4.0  # points: networks give values in this unit, so that they are about 1
# The network's outputs. The last two say how three or four sides share what the mover wins.
LOGIT, VALUE, HEADS = 0, 1, 4

_TILE = 128  # rows that go through a layer together, while its weights are in the cache
_LAYER = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("inputs", "outputs"),
            *("wide_inputs", "wide_outputs"),  # those, in whole blocks
            "weights",  # where its own start in `weights`
            "start",  # and among the blocks
            "column",  # where its outputs start in a row of all layers' outputs
        )
    ]
)


@cache
def _plan(sizes: tuple[int, ...]) -> np.ndarray:
    layers, weights, start, column = [], 0, 0, 0
    for inputs, outputs in pairwise(sizes):
        wide_inputs, wide_outputs = (size + -size % BLOCK for size in (inputs, outputs))
        layers.append((inputs, outputs, wide_inputs, wide_outputs, weights, start, column))
        weights, column = weights + (inputs + 1) * outputs, column + wide_outputs
        start += (wide_inputs + 1) * wide_outputs // BLOCK
    return np.array(layers, _LAYER)


class Layers:
    """A network of `weights`, which nothing may change. `scale` has a factor for each feature."""

    def __init__(self, widths: Sequence[int], scale: np.ndarray, weights: np.ndarray) -> None:
        layers = _plan((len(scale), *widths, HEADS))
        self._network = weights, layers, _pack(weights, layers, scale)

    def forward(self, features: np.ndarray, games: np.ndarray) -> np.ndarray:
        """The heads, (L, HEADS), of `features`, int8 (L, F). Each game's rows are one chain."""
        return _forward(*self._network, features, games, False)[0]

    def trace(self, features: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        """The heads, by the chains that are the least work, and what `backward` needs."""
        chains = np.empty(len(features), np.int64)
        heads, hidden = _forward(*self._network, features, chains, True)
        return heads, (self._network[0], features, chains, hidden)


def backward(
    widths: Sequence[int], scale: np.ndarray, trace: Sequence[np.ndarray], by_heads: np.ndarray
) -> np.ndarray:
    """The gradient of the weights, given that of the heads."""
    layers = _plan((len(scale), *widths, HEADS))
    return _backward(trace[0], layers, scale, tuple(trace[1:]), by_heads)


@kernel
def _pack(weights: Array, layers: Array, scale: Array) -> Array:
    blocks = aligned(_all_blocks(layers), BLOCK)
    _clear(blocks)
    _pack_by_input(weights, layers, scale, blocks)
    return blocks


@kernel
def _forward(
    weights: Array, layers: Array, blocks: Array, features: Array, chains: Array, tracing: bool
) -> tuple[Array, Array]:
    """The heads, and the hidden layers' outputs. Only `tracing` keeps those, and finds `chains`."""
    if tracing:
        _find_chains(features, chains)
    rows, tile = len(features), min(len(features), _TILE)
    hidden = aligned((rows if tracing else tile) + 1, layers[-1].column + BLOCK)
    changes = np.empty((tile, layers[0].wide_inputs), np.int16)
    heads = np.empty((rows, HEADS), np.float32)
    _pass_forward(weights[-HEADS:], layers, blocks, features, chains, changes, hidden, heads)
    return heads, hidden


@kernel
def _backward(
    weights: Array, layers: Array, scale: Array, trace: tuple[Array, ...], by_heads: Array
) -> Array:
    blocks, sums = aligned(_all_blocks(layers), BLOCK), aligned(_all_blocks(layers), BLOCK)
    errors = aligned(_TILE + 1, layers[-1].column + BLOCK)
    changes = np.empty((_TILE, layers[0].wide_inputs), np.int16)
    gradient = np.empty(len(weights), np.float32)
    _clear(blocks[layers[1].start :])
    _clear(sums)
    _clear(errors)
    _pack_by_output(weights, layers, blocks)
    _pass_backward(layers, blocks, trace, by_heads, changes, errors, sums, gradient[-HEADS:])
    _unpack(sums, errors[_TILE], layers, scale, gradient)
    return gradient


@inner
def _all_blocks(layers: Array) -> int:
    return layers[-1].start + layers[-1].wide_inputs + 1


@inner
def _clear(array: Array) -> None:
    for row in range(len(array)):
        for column in range(0, array.shape[1], BLOCK):
            store(array, row, column, zeros())


@inner
def _by_input(layer: Array, output: int) -> int:
    """Where the blocks start that have an output: one for each input, and then the bias."""
    return layer.start + output // BLOCK * (layer.wide_inputs + 1)


@inner
def _by_output(layer: Array, first_input: int) -> int:
    """In the transposed matrix, where the blocks of some inputs start: one for each output."""
    return layer.start + first_input // BLOCK * layer.wide_outputs


@inner
def _row_of(layer: Array, output: int) -> slice:
    """In `weights`."""
    first = layer.weights + output * layer.inputs
    return slice(first, first + layer.inputs)


@inner
def _biases(layer: Array) -> int:
    return layer.weights + layer.outputs * layer.inputs


@inner
def _pack_by_input(weights: Array, layers: Array, scale: Array, blocks: Array) -> None:
    for k in range(len(layers)):
        layer = layers[k]
        for first in range(0, layer.outputs, BLOCK):
            own, lanes = blocks[_by_input(layer, first) :], min(BLOCK, layer.outputs - first)
            start = _row_of(layer, first).start
            for i in range(layer.inputs):
                factor, block = np.float32(1) if k else scale[i], own[i]
                for lane in range(lanes):
                    block[lane] = factor * weights[np.uint64(start + lane * layer.inputs + i)]
            for lane in range(lanes):
                own[layer.wide_inputs, lane] = weights[_biases(layer) + first + lane]


@inner
def _find_chains(features: Array, chains: Array) -> None:
    """A row goes on from the one before if it has fewer changes than features that are not 0."""
    for row in range(len(features)):
        now, before, saved = features[row], features[max(row - 1, 0)], np.int16(0)
        for i in range(len(now)):
            saved = np.int16(saved + (now[i] != 0) - (now[i] != before[i]))
        chains[row] = chains[row - 1] if row % _TILE and saved > 0 else row


@inner
def _starts(chains: Array, row: int) -> bool:
    return row == 0 or chains[row] != chains[row - 1]


@inner
def _write_changes(features: Array, chains: Array, first: int, count: int, changes: Array) -> None:
    for i in range(count):
        now, out = features[first + i], changes[i]
        before, goes_on = features[max(first + i - 1, 0)], np.int16(not _starts(chains, first + i))
        for place in range(len(now)):
            out[place] = now[place] - goes_on * before[place]
        for place in range(len(now), len(out)):
            out[np.uint64(place)] = 0


@inner
def _pass_forward(
    won: Array,
    layers: Array,
    blocks: Array,
    features: Array,
    chains: Array,
    changes: Array,
    hidden: Array,
    heads: Array,
) -> None:
    """`hidden` keeps as many rows' outputs as it can. Its last row carries a chain's sum on."""
    spare = len(hidden) - 1
    for first in range(0, len(features), _TILE):
        count, tile = min(_TILE, len(features) - first), hidden[first % spare :]
        _write_changes(features, chains, first, count, changes)
        layer = layers[0]
        for output in range(0, layer.wide_outputs, BLOCK):
            start, size = _by_input(layer, output), layer.wide_inputs
            for i in range(count):
                total = weighted_sum(blocks, start, 0, changes, i, 0, size)
                if _starts(chains, first + i):
                    total = add(total, load(blocks, start + size, 0))
                else:
                    total = add(total, load(hidden, spare, output))
                store(hidden, spare, output, total)
                store(tile, i, output, where_positive(total, total))
        for k in range(1, len(layers) - 1):
            layer, below = layers[k], layers[k - 1].column
            for output in range(0, layer.wide_outputs, BLOCK):
                start, size = _by_input(layer, output), layer.wide_inputs
                for i in range(count):
                    total = weighted_sum(blocks, start, 0, tile, i, below, size)
                    total = add(total, load(blocks, start + size, 0))
                    store(tile, i, layer.column + output, where_positive(total, total))
        start, size, column = layers[-1].start, layers[-1].wide_inputs, layers[-1].column
        for i in range(count):
            total = short_weighted_sum(blocks, start, 0, tile, i, column - size, size)
            store(hidden, spare, column, add(total, load(blocks, start + size, 0)))
            for head in range(HEADS):
                points = won[head] * features[first + i, AT.won] / WON_POINT
                heads[first + i, head] = VALUE_UNIT * hidden[spare, column + head] + points


@inner
def _pass_backward(
    layers: Array,
    blocks: Array,
    trace: tuple[Array, ...],
    by_heads: Array,
    changes: Array,
    errors: Array,
    sums: Array,
    by_won: Array,
) -> None:
    """Add the matrices' gradients to `sums`, and the biases' to the last row of `errors`.

    Its other rows take the gradients of a tile's outputs, before their ReLUs.
    """
    features, chains, hidden = trace
    for head in range(HEADS):
        by_won[head] = 0
    for first in range(0, len(features), _TILE):
        count, tile = min(_TILE, len(features) - first), hidden[first:]
        for i in range(count):
            for head in range(HEADS):
                errors[i, layers[-1].column + head] = VALUE_UNIT * by_heads[first + i, head]
                by_won[head] += by_heads[first + i, head] * features[first + i, AT.won] / WON_POINT
        for k in range(len(layers) - 1, 0, -1):
            layer = layers[k]
            for first_input in range(0, layer.wide_inputs, BLOCK):
                start, below = _by_output(layer, first_input), layers[k - 1].column + first_input
                column, size = layer.column, layer.wide_outputs
                for i in range(count):
                    total = weighted_sum(blocks, start, 0, errors, i, column, size)
                    store(errors, i, below, where_positive(load(tile, i, below), total))
                for i in range(count):
                    add_multiples(sums, start, 0, errors, i, column, size, load(tile, i, below))
        for column in range(0, errors.shape[1], BLOCK):
            total = load(errors, _TILE, column)
            for i in range(count):
                total = add(total, load(errors, i, column))
            store(errors, _TILE, column, total)
        # A change reaches its own row, and the rest of its chain.
        _write_changes(features, chains, first, count, changes)
        layer = layers[0]
        for output in range(0, layer.wide_outputs, BLOCK):
            start, total = _by_input(layer, output), zeros()
            for i in range(count - 1, -1, -1):
                total = add(total, load(errors, i, output))
                add_multiples(sums, start, 0, changes, i, 0, layer.wide_inputs, total)
                if _starts(chains, first + i):
                    total = zeros()


@inner
def _pack_by_output(weights: Array, layers: Array, blocks: Array) -> None:
    """Not the first layer, whose inputs need no gradient."""
    for k in range(1, len(layers)):
        layer = layers[k]
        for output in range(layer.outputs):
            for first in range(0, layer.inputs, BLOCK):
                row = weights[_row_of(layer, output)][first : first + BLOCK]
                block = blocks[_by_output(layer, first) + output]
                for i in range(len(row)):
                    block[i] = row[i]


@inner
def _unpack(sums: Array, by_biases: Array, layers: Array, scale: Array, gradient: Array) -> None:
    """The first layer's `sums` are `_by_input`, and the others' `_by_output`."""
    layer = layers[0]
    for first in range(0, layer.outputs, BLOCK):
        own, start = sums[_by_input(layer, first) :], _row_of(layer, first).start
        for i in range(layer.inputs):
            factor, block = scale[i], own[i]
            for lane in range(min(BLOCK, layer.outputs - first)):
                gradient[np.uint64(start + lane * layer.inputs + i)] = factor * block[lane]
    for k in range(len(layers)):
        layer = layers[k]
        for output in range(layer.outputs):
            gradient[_biases(layer) + output] = by_biases[layer.column + output]
            for first in range(0, layer.inputs if k else 0, BLOCK):
                row = gradient[_row_of(layer, output)][first : first + BLOCK]
                block = sums[_by_output(layer, first) + output]
                for i in range(len(row)):
                    row[i] = block[i]
