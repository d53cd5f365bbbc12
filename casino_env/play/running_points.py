"""The points that each side has won so far in a deal."""

import numpy as np

from ..core.compiler.jit import kernel
from ..core.rules.layout import Array
from ..core.rules.scoring import points_in_hand
from ..game import Game


def running_points(game: Game) -> list[int]:
    """By side: for cards in its piles and for sweeps, and once the deal is over for everything."""
    points = np.zeros(game.rules.sides, np.int64)
    _write_points(game._games, points)
    return points.tolist()


@kernel
def _write_points(games: Array, points: Array) -> None:
    for side in range(len(points)):
        points[side] = points_in_hand(games[0], side)
