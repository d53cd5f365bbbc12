"""The afterstate network's forward pass, compiled for the rollout, play and search.

A position's afterstates differ in few features, so the first layer adds only the differences to
the row before. The later layers skip the inputs that a ReLU has made zero. A position's answer
does not depend on the others that are asked with it.
"""

import numpy as np

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.compiler.lanes import copy_bytes
from casino_env.core.encoding.afterstate_slices import AT, WON_POINT
from casino_env.core.rules.bits import lowest
from casino_env.core.rules.layout import SEATS, Array

from .layers import BLOCK, INPUTS, OUTPUTS, apply_layer, differing_places, softmax, sum_listed

# The network's outputs. The last two say how three or four sides share what the mover wins.
LOGIT, VALUE, HEADS = 0, 1, 4
# By seating, what the three outputs from VALUE on add to each seat's value, counted from the mover.
SHARES = np.array(
    [
        [[1, -1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]],  # two players
        [[1, -1 / 2, -1 / 2, 0], [0, 1, -1, 0], [0, 0, 0, 0]],  # three
        [[1, -1 / 3, -1 / 3, -1 / 3], [0, 1, 0, -1], [0, 0, 1, -1]],  # four
        [[1, -1, 1, -1], [0, 0, 0, 0], [0, 0, 0, 0]],  # two pairs
    ],
    np.float32,
)
_ROWS_AT_ONCE = 96  # go through a layer together, while its weights are in the cache


@inner
def list_changes(row: Array, before: Array, places: Array, amounts: Array) -> int:
    """List how one int8 row differs from another. Both fill whole blocks."""
    found = 0
    for first in range(0, len(row), BLOCK):
        changed = differing_places(row, before, first)
        while changed:
            place = np.uint64(first + lowest(changed))
            changed &= changed - 1
            places[np.uint64(found)] = place
            amounts[np.uint64(found)] = row[place] - before[place]
            found += 1
    return found


@kernel
def run_layers(numbers: Array, layers: Array, games: Array, features: Array, heads: Array) -> None:
    """Write the outputs for `features`, int8 (L, F), to `heads`, float32 (L, HEADS).

    `numbers` and `layers` come from `pack_layers`, and `games` (L,) has each row's position.
    """
    size, room = features.shape[1], layers[:, INPUTS:].max() + BLOCK
    places, amounts = np.empty(room, np.int64), np.empty(room, np.float32)
    hidden, total = np.empty((_ROWS_AT_ONCE, room), np.float32), np.empty(room, np.float32)
    now = np.zeros((size // BLOCK + 1) * BLOCK, np.int8)
    before = now.copy()
    now[size] = 1  # the bias is the input after the last
    for first in range(0, len(games), _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, len(games) - first)
        for i in range(count):
            row, out = first + i, hidden[i]
            if row == 0 or games[row] != games[row - 1]:
                before[:] = 0
                total[:] = 0
            copy_bytes(now, 0, features[row])
            found = list_changes(now, before, places, amounts)
            copy_bytes(before, 0, now)
            sum_listed(numbers, layers[0], places, amounts, found, out)
            for j in range(layers[0, OUTPUTS]):
                total[j] += out[j]
                out[j] = total[j]
        for k in range(1, len(layers)):
            for i in range(count):
                apply_layer(numbers, layers[k], hidden[i], places, amounts, hidden[i])
        for i in range(count):
            for head in range(HEADS):
                heads[first + i, head] = hidden[i, head]


@kernel
def read_heads(
    heads: Array, won_weights: Array, games: Array, features: Array, chances: Array, values: Array
) -> bool:
    """Add the points won to `heads`, and write `chances` (L,) and `values`, zeros (N, 4).

    Returns whether all of those are finite.
    """
    first, total = 0, 0.0
    for row in range(len(games)):
        for head in range(HEADS):
            heads[row, head] += won_weights[head] * features[row, AT.won] / WON_POINT
        chances[row] = heads[row, LOGIT]
        if row + 1 < len(games) and games[row + 1] == games[row]:
            continue
        softmax(chances[first : row + 1])
        shares = SHARES[features[row, AT.players] + features[row, AT.partnerships]]
        for head in range(VALUE, HEADS):
            mean = 0.0
            for action in range(first, row + 1):
                mean += chances[action] * heads[action, head]
            for seat in range(SEATS):
                values[games[row], seat] += mean * shares[head - VALUE, seat]
            total += mean
        first = row + 1
    return np.isfinite(total)
