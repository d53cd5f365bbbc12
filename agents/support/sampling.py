"""The one way to choose among legal actions, given their chances and uniform numbers.

`games`, int64 (L,), has each action's game, in ascending order. `chances`, float64 (L,), need not
add up to 1 in a game.
"""

import numpy as np

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.rules.layout import Array


def sample(games: np.ndarray, chances: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    """A row for each game that has any. Game `g` draws its own with `fractions[g]`, in [0, 1)."""
    rows = np.empty(len(fractions), np.int64)
    return rows[: _draw_each(games, chances, fractions, rows)]


def tempered(games: np.ndarray, chances: np.ndarray, temperature: float) -> np.ndarray:
    """The chances at a temperature, adding up to 1 in each game. At 0 the likeliest has all."""
    out = np.empty(len(chances))
    _temper_each(games, chances, float(temperature), out)
    return out


@inner
def likeliest(chances: Array) -> int:
    """The place of the first of one game's largest chances."""
    best = 0
    for i in range(len(chances)):
        if chances[i] > chances[best]:
            best = i
    return best


@inner
def draw(chances: Array, fraction: float) -> int:
    """A place among one game's chances. However the sums round, never one with no chance."""
    total, drawn = 0.0, 0
    for i in range(len(chances)):
        total += chances[i]
    mark = fraction * total
    for i in range(len(chances)):
        if mark >= 0 and chances[i] > 0:
            drawn, mark = i, mark - chances[i]
    return drawn


@inner
def _end_of_game(games: Array, first: int) -> int:
    end = first + 1
    while end < len(games) and games[end] == games[first]:
        end += 1
    return end


@kernel
def _draw_each(games: Array, chances: Array, fractions: Array, rows: Array) -> int:
    first = found = 0
    while first < len(games):
        end = _end_of_game(games, first)
        rows[found] = first + draw(chances[first:end], fractions[games[first]])
        first, found = end, found + 1
    return found


@kernel
def _temper_each(games: Array, chances: Array, temperature: float, out: Array) -> None:
    first = 0
    while first < len(games):
        end = _end_of_game(games, first)
        best, total = first + likeliest(chances[first:end]), 0.0
        for row in range(first, end):
            if row == best:
                out[row] = 1.0
            elif temperature:
                out[row] = (chances[row] / chances[best]) ** (1 / temperature)
            else:
                out[row] = 0.0
            total += out[row]
        for row in range(first, end):
            out[row] /= total
        first = end
