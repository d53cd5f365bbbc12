"""Gives an unpickled object memory of its own."""

from typing import Any

import numpy as np


class OwnsArrays:
    """A base for objects whose arrays kernels write to.

    Pickle's protocol 5, Ray and joblib hand arrays back read-only, or in memory that the original
    or other processes share.
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: _own(value) for name, value in state.items()})


def _own(value: Any) -> Any:
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(_own, value))
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.names is None:
        return np.array(value, order="C")
    records = np.empty(value.shape, value.dtype)  # as bytes: NumPy copies fields one by one
    records.reshape(-1).view(np.uint8)[:] = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
    return records
