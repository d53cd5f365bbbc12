"""Reads what a reset is given: seeds, options and positions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.states import Records, check_seed, new_games
from ...errors import CasinoError
from ...notation.position import read_position
from ...rules import Rules
from ...support.text import advice, quoted

Seeds = int | Sequence[int | None] | None


def position_option(options: dict[str, Any] | None, *others: str) -> Any:
    """The `position` of a reset's options, which may also hold the `others`."""
    known = ["position", *others]
    if not isinstance(options, Mapping | None):
        raise CasinoError('Reset options are a dict. Write options={"position": text}.')
    for key in options or {}:
        if key not in known:
            raise CasinoError(f"Unknown reset option {quoted(key)}. {advice(key, known)}")
    return (options or {}).get("position")


def masked_rows(options: dict[str, Any] | None, count: int) -> NDArray[np.int64] | None:
    """The games that a reset's `reset_mask` marks, if it has one."""
    if "reset_mask" not in (options := options or {}):
        return None
    mask = options["reset_mask"]
    if not isinstance(mask, np.ndarray) or mask.shape != (count,) or mask.dtype != np.bool_:
        raise CasinoError(f"reset_mask must be a NumPy array of bool, of shape ({count},).")
    return np.flatnonzero(mask)


def read_seeds(seed: Seeds, count: int) -> Sequence[int | None]:
    """A seed for each game. A single seed `s` gives game `i` the seed `s + i`."""
    seed = seed.tolist() if isinstance(seed, np.ndarray) else seed
    if isinstance(seed, Sequence) and not isinstance(seed, str):
        if len(seed) != count:
            raise CasinoError(f"Give one seed, or {count}: one for each game.")
        return seed
    first = check_seed(seed)
    return range(first, first + count)


def read_positions(position: str | Sequence[str], rules: Rules, count: int) -> Records:
    """A state for each game, from one text or one for each."""
    texts = position if isinstance(position, list | tuple) else [position]
    if len(texts) not in (1, count):
        raise CasinoError(f"Give one position, or {count}: one for each game.")
    starts, _ = new_games(rules, count)
    for row, text in enumerate(texts):
        starts[row : None if len(texts) == 1 else row + 1] = read_position(text, rules)  # type: ignore[arg-type]
    if starts["deal_over"].any():
        raise CasinoError("The deal is over in that position. Give one with cards to play.")
    return starts
