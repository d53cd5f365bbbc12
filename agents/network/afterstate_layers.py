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

from casino_env.core.compiler.jit import inner, lean_kernel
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
def _plan(sizes: tuple[int, ...]) -> tuple[np.ndarray, int, int]:
    """A `_LAYER` for each, and how many blocks and columns they take."""
    layers, weights, start, column = [], 0, 0, 0
    for inputs, outputs in pairwise(sizes):
        wide_inputs, wide_outputs = (size + -size % BLOCK for size in (inputs, outputs))
        layers.append((inputs, outputs, wide_inputs, wide_outputs, weights, start, column))
        weights, column = weights + (inputs + 1) * outputs, column + wide_outputs
        start += (wide_inputs + 1) * wide_outputs // BLOCK
    return np.array(layers, _LAYER), start, column


class Layers:
    """A network of `weights`, which nothing may change. `scale` has a factor for each feature."""

    def __init__(self, widths: Sequence[int], scale: np.ndarray, weights: np.ndarray) -> None:
        self._layers, blocks, self._columns = _plan((len(scale), *widths, HEADS))
        self._scale, self._weights, self._blocks = scale, weights, aligned(blocks)
        _pack(weights, scale, self._layers, self._blocks)

    def forward(self, features: np.ndarray, games: np.ndarray) -> np.ndarray:
        """The heads, (L, HEADS), of `features`, int8 (L, F). Each game's rows are one chain."""
        return self._forward(features, games, False, min(len(features), _TILE))[0]

    def trace(self, features: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        """The heads, by the chains that are the least work, and what `backward` needs."""
        chains = np.empty(len(features), np.int64)
        heads, hidden = self._forward(features, chains, True, len(features))
        return heads, (features, chains, hidden)

    def backward(self, trace: tuple[np.ndarray, ...], by_heads: np.ndarray) -> np.ndarray:
        """The gradient of `weights`, given that of the heads."""
        gradient, blocks = np.empty_like(self._weights), len(self._blocks)
        scratch = aligned(blocks), aligned(blocks), aligned(_TILE + 1, self._columns)
        network = self._weights, self._scale, self._layers
        _backward(*network, *trace, by_heads, *scratch, self._changes(len(by_heads)), gradient)
        return gradient

    def _forward(
        self, features: np.ndarray, chains: np.ndarray, find: bool, kept: int
    ) -> tuple[np.ndarray, np.ndarray]:
        heads = np.empty((len(features), HEADS), np.float32)
        hidden = aligned(kept + 1, self._columns)
        network = self._weights, self._blocks, self._layers
        _forward(*network, features, chains, find, self._changes(len(heads)), hidden, heads)
        return heads, hidden

    def _changes(self, rows: int) -> np.ndarray:
        return np.zeros((min(rows, _TILE), len(self._scale) + -len(self._scale) % BLOCK), np.int16)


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


@lean_kernel
def _pack(weights: Array, scale: Array, layers: Array, blocks: Array) -> None:
    _clear(blocks)
    for k in range(len(layers)):
        layer = layers[k]
        biases = weights[layer.weights + layer.outputs * layer.inputs :]
        for output in range(layer.outputs):
            row, own = weights[_row_of(layer, output)], blocks[_by_input(layer, output) :]
            lane = output % BLOCK
            for i in range(len(row)):
                own[i, lane] = row[i] if k else row[i] * scale[i]
            own[layer.wide_inputs, lane] = biases[output]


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


@lean_kernel
def _forward(
    weights: Array,
    blocks: Array,
    layers: Array,
    features: Array,
    chains: Array,
    find: bool,
    changes: Array,
    hidden: Array,
    heads: Array,
) -> None:
    """`hidden` keeps as many rows' outputs as it can. Its last row carries a chain's sum on."""
    if find:
        _find_chains(features, chains)
    spare, won = len(hidden) - 1, weights[-HEADS:]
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


@lean_kernel
def _backward(
    weights: Array,
    scale: Array,
    layers: Array,
    features: Array,
    chains: Array,
    hidden: Array,
    by_heads: Array,
    blocks: Array,
    sums: Array,
    errors: Array,
    changes: Array,
    gradient: Array,
) -> None:
    """Write `gradient`. The four arrays before it are scratch.

    `errors` has the gradients of a tile's outputs before their ReLUs, and last those of the biases.
    """
    _transpose(weights, layers, blocks)
    _clear(sums)
    _clear(errors)
    by_won = gradient[-HEADS:]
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
    _unpack(sums, errors[_TILE], scale, layers, gradient)


@inner
def _transpose(weights: Array, layers: Array, blocks: Array) -> None:
    """Pack the layers after the first `_by_output`."""
    _clear(blocks[layers[1].start :])
    for k in range(1, len(layers)):
        layer = layers[k]
        for output in range(layer.outputs):
            for first in range(0, layer.inputs, BLOCK):
                row = weights[_row_of(layer, output)][first : first + BLOCK]
                block = blocks[_by_output(layer, first) + output]
                for i in range(len(row)):
                    block[i] = row[i]


@inner
def _unpack(sums: Array, by_biases: Array, scale: Array, layers: Array, gradient: Array) -> None:
    """The first layer's `sums` are `_by_input`, and the others' `_by_output`."""
    for k in range(len(layers)):
        layer = layers[k]
        biases = gradient[layer.weights + layer.outputs * layer.inputs :]
        for output in range(layer.outputs):
            row, biases[output] = gradient[_row_of(layer, output)], by_biases[layer.column + output]
            if k == 0:
                own, lane = sums[_by_input(layer, output) :], output % BLOCK
                for i in range(len(row)):
                    row[i] = own[i, lane] * scale[i]
                continue
            for first in range(0, layer.inputs, BLOCK):
                part, block = row[first : first + BLOCK], sums[_by_output(layer, first) + output]
                for i in range(len(part)):
                    part[i] = block[i]
