"""`PreviewNetwork`'s forward pass, compiled for search.

Search asks about a few hundred positions at a time, where torch's cost for each call dominates.
Most inputs of every layer are zero, too, and this pass skips them.
"""

from typing import NamedTuple

import numpy as np

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.encoding.observations import AT
from casino_env.core.rules.layout import SEATS, Array

from .layers import BLOCK, INPUTS, apply_layer, softmax
from .policy import VALUE_UNIT


class Weights(NamedTuple):
    """The layers: trunk, context and value, preview, scorer, logit and action value."""

    numbers: np.ndarray
    layers: np.ndarray
    depth: int  # of the trunk
    embedding: np.ndarray


@inner
def settle_values(observation: Array, values: Array) -> None:
    """What `seat_values` does, in place."""
    if observation[AT.same_side + 2]:
        for seat in range(2):
            values[seat] = values[seat + 2] = (values[seat] + values[seat + 2]) / 2
    total, seated = 0.0, 0
    for seat in range(SEATS):
        total += values[seat] * observation[AT.seated + seat]
        seated += observation[AT.seated + seat]
    for seat in range(SEATS):
        values[seat] = VALUE_UNIT * (values[seat] - total / seated) * observation[AT.seated + seat]


@kernel
def forward(
    numbers: Array,
    layers: Array,
    depth: int,
    embedding: Array,
    observations: Array,
    games: Array,
    actions: Array,
    features: Array,
    chances: Array,
    values: Array,
) -> None:
    """Write each preview's probability to `chances` (L,), and `values` (N, 4) as `Policy` does.

    The first four arguments are `Weights`, and `games`, `actions` and `features` are `Previews`.
    """
    room = layers[:, INPUTS:].max() + BLOCK
    places, amounts = np.empty(room, np.int64), np.empty(room, np.float32)
    out, context, sums = np.empty(room, np.float32), np.empty(room, np.float32), np.empty(SEATS)
    width, row = embedding.shape[1], 0
    for game in range(len(observations)):
        for j in range(observations.shape[1]):
            context[j] = observations[game, j]
        for k in range(depth + 1):
            apply_layer(numbers, layers[k], context, places, amounts, context)
        first, total = row, 0.0
        for seat in range(SEATS):
            sums[seat] = 0
        while row < len(games) and games[row] == game:
            for j in range(features.shape[1]):
                out[j] = features[row, j]
            apply_layer(numbers, layers[depth + 1], out, places, amounts, out)
            embedded = embedding[actions[row]]
            for j in range(width):
                out[j] += context[j] + embedded[j]
            for k in range(depth + 2, len(layers)):
                apply_layer(numbers, layers[k], out, places, amounts, out)
            chances[row] = out[0]
            weight = np.exp(min(max(out[0], -30.0), 30.0))
            total += weight
            for seat in range(SEATS):
                sums[seat] += weight * out[1 + seat]
            row += 1
        for seat in range(SEATS):
            values[game, seat] = context[width + seat] + sums[seat] / total
        settle_values(observations[game], values[game])
        softmax(chances[first:row])
