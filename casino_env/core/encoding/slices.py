"""Names the slices of a feature vector."""

from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Layout:
    """A vector's parts in order: each has a name, a size and a typical magnitude."""

    def __init__(self, *parts: tuple[str, int, float]) -> None:
        self.parts = parts
        self.slices: dict[str, slice] = {}
        self.size = 0
        for name, size, _ in parts:
            self.slices[name] = slice(self.size, self.size + size)
            self.size += size

    def starts(self) -> Any:
        """Where each part starts, as attributes that compiled code reads as constants."""
        starts = ModuleType("starts")
        vars(starts).update({name: part.start for name, part in self.slices.items()})
        return starts

    def scales(self) -> NDArray[np.float32]:
        """Factors that bring every feature to about 1, for a network's input."""
        factors = [1 / typical for _, size, typical in self.parts for _ in range(size)]
        return np.array(factors, np.float32)
