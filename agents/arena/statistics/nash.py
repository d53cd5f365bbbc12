"""Nash averaging (Balduzzi et al., "Re-evaluating evaluation", 2018), and cycles among players."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from casino_env import CasinoError

from .estimates import Floats

_DIGITS = 9  # of a payoff, as a share of the largest, that tell two players apart
_TINY = 1e-12
# By how much a player may beat the mix. With none, rounding can leave the solver no answer.
_SLACKS = 0, 1e-7, 1e-5, 1e-3


def nash_weights(payoffs: ArrayLike) -> Floats:
    """The mix of some players that none of them beats. Of several, the one of greatest entropy.

    Players with the same payoffs count as one, and share its weight. So a copy changes no other
    player's weight, and nobody's payoff against the mix.

    Args:
        payoffs: (N, N), what each row's player wins from each column's, which that one loses.

    Returns:
        float64 (N,), which adds up to 1.

    Raises:
        CasinoError: The matrix is not antisymmetric, or not of numbers.
    """
    matrix = np.asarray(payoffs, float)
    is_square = matrix.ndim == 2 and 0 < len(matrix) == matrix.shape[1]
    if not (is_square and np.isfinite(matrix).all() and np.allclose(matrix, -matrix.T, 1e-5, 1e-6)):
        raise CasinoError("Payoffs are a square of numbers, with payoffs[a, b] == -payoffs[b, a].")
    matrix = (matrix - matrix.T) / (2 * abs(matrix).max() or 1)
    _, distinct, kinds, copies = np.unique(
        matrix.round(_DIGITS), return_index=True, return_inverse=True, return_counts=True, axis=0
    )
    matrix = matrix[np.ix_(distinct, distinct)]
    return (_most_even(matrix, _widest(matrix)) / copies)[kinds.ravel()]


def _widest(matrix: Floats) -> Floats:
    """An equilibrium that has every player that any equilibrium has.

    By Tucker's theorem there is one in which each player has a weight, or else loses to the mix.
    """
    from scipy.optimize import linprog  # which takes a quarter of a second to import

    size = len(matrix)
    # The variables are the weights, and the least of each player's weight plus its loss.
    rows = np.block([[matrix, np.zeros((size, 1))], [matrix - np.eye(size), np.ones((size, 1))]])
    least = np.eye(size + 1)[size]
    tries = (linprog(-least, rows, np.repeat([s, 0], size), [1 - least], [1]) for s in _SLACKS)
    found = next(one for one in tries if one.success).x[:size]
    found[found <= np.maximum(-matrix @ found, 0)] = 0
    return found / found.sum()


def _most_even(matrix: Floats, start: Floats) -> Floats:
    """From `start`, along the directions in which its players all stay level with the mix."""
    from scipy.linalg import null_space
    from scipy.optimize import LinearConstraint, minimize

    used = start > 0
    level = np.vstack([matrix[np.ix_(used, used)], np.ones(used.sum())])
    directions, own = null_space(level, 10.0**-_DIGITS), start[used]
    if not directions.size:
        return start

    def negative_entropy(steps: Floats) -> tuple[float, Floats]:
        logs = np.log(weights := np.maximum(own + directions @ steps, _TINY))
        return weights @ logs, (logs + 1) @ directions

    # No weight falls below zero, and no other player comes to beat the mix.
    bounded = np.vstack([np.eye(len(own)), -matrix[np.ix_(~used, used)]])
    steps = minimize(
        negative_entropy,
        np.zeros(directions.shape[1]),
        jac=True,
        method="SLSQP",
        constraints=LinearConstraint(bounded @ directions, -bounded @ own),
        options={"ftol": 1e-14, "maxiter": 1000},
    ).x
    weights = np.zeros(len(start))
    weights[used] = np.maximum(own + directions @ steps, 0)
    return weights / weights.sum()


def cycles(beats: NDArray[np.bool_]) -> list[list[int]]:
    """A shortest cycle through each player that is in one. `beats[a, b]` says that a beats b.

    In a cycle each beats the next, and the last beats the first, which has the lowest number.
    """
    from scipy.sparse.csgraph import shortest_path

    lengths, before = shortest_path(beats, unweighted=True, return_predecessors=True)
    found: list[list[int]] = []
    for player in range(len(beats)):
        ways_back = np.where(beats[:, player], lengths[player], np.inf)
        if np.isfinite(ways_back.min()) and not any(player in cycle for cycle in found):
            cycle = [int(ways_back.argmin())]
            while cycle[0] != player:
                cycle.insert(0, int(before[player, cycle[0]]))
            first = cycle.index(min(cycle))
            found.append(cycle[first:] + cycle[:first])
    return found
