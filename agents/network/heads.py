"""What the afterstate network's heads say of each position, compiled: its policy and its values.

`heads`, float32 (L, HEADS), and `features`, int8 (L, F), have a row for each legal action.
"""

import numpy as np

from casino_env.core.compiler.jit import inner, lean_kernel
from casino_env.core.encoding.afterstate_slices import AT, BASIC_SIZE
from casino_env.core.rules.layout import SEATS, Array

from .afterstate_layers import HEADS, LOGIT, VALUE

PADDING = -1e9  # the log-probability of no action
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


@inner
def _seating(features: Array, row: int) -> int:
    if features.shape[1] == BASIC_SIZE:
        return 0
    return min(max(features[row, AT.players] + features[row, AT.partnerships], 0), len(SHARES) - 1)


@inner
def _softmax(heads: Array, first: int, end: int, chances: Array) -> tuple[float, float]:
    """Write the chances of one position's rows. Returns the top logit, and what was divided by."""
    top, total = np.float64(heads[first, LOGIT]), 0.0
    for row in range(first, end):
        top = max(top, heads[row, LOGIT])
    for row in range(first, end):
        chances[row] = np.exp(heads[row, LOGIT] - top)
        total += chances[row]
    for row in range(first, end):
        chances[row] /= total
    return top, total


@inner
def _add_values(
    heads: Array, features: Array, first: int, end: int, chances: Array, values: Array
) -> float:
    """A position is worth the mean of its actions. Returns a sum that is finite if all is."""
    seating, total = _seating(features, first), 0.0
    for head in range(VALUE, HEADS):
        mean = 0.0
        for row in range(first, end):
            mean += chances[row] * heads[row, head]
        for seat in range(SEATS):
            values[seat] += mean * SHARES[seating, head - VALUE, seat]
        total += mean
    return total


@lean_kernel
def read_heads(heads: Array, features: Array, games: Array, chances: Array, values: Array) -> bool:
    """Write `chances` (L,) and `values`, zeros (N, 4). Returns whether all of those are finite."""
    first, total = 0, 0.0
    for end in range(1, len(games) + 1):
        if end == len(games) or games[end] != games[first]:
            _softmax(heads, first, end, chances)
            total += _add_values(heads, features, first, end, chances, values[games[first]])
            first = end
    return np.isfinite(total)


@lean_kernel
def judge_heads(
    heads: Array,
    features: Array,
    sizes: Array,
    chances: Array,
    seatings: Array,
    log_probs: Array,
    values: Array,
    action_values: Array,
    logits: Array,
) -> bool:
    """Write `chances` and `seatings` (L,), and a `Judgement`, whose `values` are zeros.

    Returns whether `sizes` fit the rows.
    """
    end = 0
    for i in range(len(sizes)):
        first, end = end, end + sizes[i]
        if not 0 < sizes[i] <= log_probs.shape[1] or end > len(heads):
            return False
        top, total = _softmax(heads, first, end, chances)
        _add_values(heads, features, first, end, chances, values[i])
        log_total = np.log(total) if sizes[i] > 1 else 0.0
        for slot in range(log_probs.shape[1]):
            log_probs[i, slot] = PADDING
        for row in range(first, end):
            logits[row], seatings[row] = heads[row, LOGIT], _seating(features, row)
            log_probs[i, row - first] = logits[row] - top - log_total
            for seat in range(SEATS):
                value = 0.0
                for head in range(VALUE, HEADS):
                    value += heads[row, head] * SHARES[seatings[row], head - VALUE, seat]
                action_values[row, seat] = value
    return end == len(heads)


@lean_kernel
def judge_heads_backward(
    sizes: Array,
    chances: Array,
    seatings: Array,
    by_log_probs: Array,
    by_action_values: Array,
    by_logits: Array,
    by_heads: Array,
) -> None:
    """Write the gradient `by_heads`. The mover's value learns from the mover's returns alone."""
    end = 0
    for i in range(len(sizes)):
        first, end, total = end, end + sizes[i], 0.0
        for slot in range(by_log_probs.shape[1]):
            total += by_log_probs[i, slot]
        for row in range(first, end):
            own, seating = by_log_probs[i, row - first], seatings[row]
            by_heads[row, LOGIT] = by_logits[row] + own - chances[row] * total
            by_heads[row, VALUE] = by_action_values[row, 0]
            for head in range(VALUE + 1, HEADS):
                part = 0.0
                for seat in range(1, SEATS):
                    part += by_action_values[row, seat] * SHARES[seating, head - VALUE, seat]
                by_heads[row, head] = part
