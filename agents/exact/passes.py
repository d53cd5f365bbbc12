"""The kernels that carry chances down one level of a tree, and values up.

Position `i` of a level is in the information state `infos[i]`, whose steps start at
`starts[infos[i]]`. `children` has the position after each step of each position, in that order.
"""

from casino_env.core.compiler.jit import kernel
from casino_env.core.rules.layout import Array


@kernel
def push(
    infos: Array, starts: Array, children: Array, chances: Array, reach: Array, out: Array
) -> None:
    """Add the chance of reaching each position of the next level to `out`."""
    child = 0
    for i, info in enumerate(infos):
        for edge in range(starts[info], starts[info + 1]):
            out[children[child]] += reach[i] * chances[edge]
            child += 1


@kernel
def pull(
    infos: Array, starts: Array, children: Array, chances: Array, below: Array, out: Array
) -> None:
    """Add each position's value to `out`, given the values of the level `below`."""
    child = 0
    for i, info in enumerate(infos):
        for edge in range(starts[info], starts[info + 1]):
            out[i] += chances[edge] * below[children[child]]
            child += 1


@kernel
def weigh(
    infos: Array, starts: Array, children: Array, weights: Array, below: Array, out: Array
) -> None:
    """Add each step's value to `out`, over the positions of its information state, by weight."""
    child = 0
    for i, info in enumerate(infos):
        for edge in range(starts[info], starts[info + 1]):
            out[edge] += weights[i] * below[children[child]]
            child += 1


@kernel
def keep_best(starts: Array, values: Array) -> None:
    """Turn the steps' `values` into chances: 1 for the first best of each information state."""
    for info in range(len(starts) - 1):
        best = starts[info]
        for edge in range(starts[info], starts[info + 1]):
            if values[edge] > values[best]:
                best = edge
        for edge in range(starts[info], starts[info + 1]):
            values[edge] = edge == best
