"""What the learner is shown: the part that the single and the vector environment share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from ...core.encoding.histories import HISTORY_SHAPE
from ...core.encoding.observations import OBSERVATION
from ...core.rules.layout import ACTIONS
from ...support.text import to_choice
from ...view import Int8s
from .batch import Batch, int8_space

RENDER_MODES = ["ansi", "rgb_array"]
INCLUDABLE = {"action_mask": (1, (ACTIONS,)), "history": (127, HISTORY_SHAPE)}  # highest, shape


class Observer:
    """Puts an observation together: an array, or a dict of it and what `include` names."""

    def __init__(self, include: str | Sequence[str]) -> None:
        self.include = read_include(include, list(INCLUDABLE))
        self.space = int8_space(OBSERVATION.size)
        if self.include:
            parts = {name: spaces.Box(0, *INCLUDABLE[name], np.int8) for name in self.include}
            self.space = spaces.Dict(parts | {"observation": self.space})

    def join(self, observations: Int8s, masks: Int8s, histories: Any) -> Any:
        """Of one game or of many. `histories` is a function, called only if they are included."""
        if not self.include:
            return observations
        makers = {"action_mask": masks.copy, "history": histories}
        return {name: makers[name]() for name in self.include} | {"observation": observations}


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
