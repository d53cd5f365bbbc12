"""What the learner is shown: the part that the single and the vector environment share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike, NDArray

from ...core.encoding.histories import HISTORY_SHAPE
from ...core.encoding.observations import OBSERVATION
from ...core.rules.layout import ACTIONS
from ...support.text import to_choice
from ...support.threads import run_parts
from ...view import Int8s
from .batch import Batch

RENDER_MODES = ["ansi", "rgb_array"]
INCLUDABLE = {"action_mask": (1, (ACTIONS,)), "history": (127, HISTORY_SHAPE)}  # highest, shape
DTYPES = ("float32", "int8")
_WORTH_THREADS = 2**19  # values to cast


class Observer:
    """Puts an observation together: an array, or a dict of it and what `include` names."""

    def __init__(self, include: str | Sequence[str], dtype: DTypeLike, threads: int = 1) -> None:
        self.include = read_include(include, list(INCLUDABLE))
        self.dtype, self._threads = read_dtype(dtype), threads
        bounds = {name: INCLUDABLE[name] for name in self.include}
        bounds["observation"] = 127, (OBSERVATION.size,)
        parts = {name: spaces.Box(0, *bound, self.dtype.type) for name, bound in bounds.items()}
        self.space = spaces.Dict(dict(parts)) if self.include else parts["observation"]

    def join(self, observations: Int8s, masks: Int8s, histories: Any) -> Any:
        """Of one game or of many. `histories` is a function, called only if they are included."""
        if not self.include:
            return self._cast(observations)
        makers = {"action_mask": masks.copy, "history": histories}
        parts = {name: makers[name]() for name in self.include} | {"observation": observations}
        return {name: self._cast(values) for name, values in parts.items()}

    def _cast(self, values: Int8s) -> NDArray[Any]:
        if self._threads == 1 or values.size < _WORTH_THREADS or values.dtype == self.dtype:
            return values.astype(self.dtype, copy=False)
        out = np.empty(values.shape, self.dtype)
        sources, targets = (np.array_split(array, self._threads) for array in (values, out))
        run_parts(lambda part: np.copyto(targets[part], sources[part]), len(sources), self._threads)
        return out


def read_dtype(dtype: Any) -> np.dtype[Any]:
    """One of `DTYPES`, from its name or as NumPy has it."""
    name = dtype.__name__ if isinstance(dtype, type) else str(dtype)
    return np.dtype(to_choice(name, "dtype", DTYPES))


def read_include(include: object, offered: Sequence[str]) -> list[str]:
    """The names in an `include` option, which is one name or several, in the order offered."""
    names = include if isinstance(include, list | tuple | set | frozenset) else [include]
    chosen = {to_choice(name, "include", offered) for name in names if name is not None}
    return [name for name in offered if name in chosen]


def row_of(observations: Any, row: int) -> Any:
    """A copy of one game's part of a batch of observations."""
    if isinstance(observations, dict):
        return {name: values[row].copy() for name, values in observations.items()}
    return observations[row].copy()


def check_render_mode(mode: str | None) -> str | None:
    return None if mode is None else to_choice(mode, "render_mode", RENDER_MODES)


def render(batch: Batch, row: int, mode: str | None) -> Any:
    """One game, as the caller's seat sees it."""
    if mode is None:
        return None
    seat = int(batch.seats[row])
    view = batch.game(row).view(seat if seat >= 0 else None)
    if mode == "ansi":
        return str(view)
    from ...rendering.picture import draw_table

    return np.array(draw_table(view, {view.seat: view.hand}, view.seat))
