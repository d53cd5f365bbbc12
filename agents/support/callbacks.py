"""What `train` and `evaluate` ask of a caller's callback."""

import numpy as np

from casino_env import CasinoError
from casino_env.support.text import quoted


def check_callback(callback: object) -> None:
    if callback is not None and not callable(callback):
        raise CasinoError(f"callback must be a function, not {quoted(callback)}.")


def says_stop(answer: object) -> bool:
    """Only False does: a callback that returns nothing goes on."""
    return answer is False or answer is np.False_
