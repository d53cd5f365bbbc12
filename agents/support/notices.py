"""Keeps the warnings that a piece of work gives, for its report."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from casino_env.errors import CasinoWarning

_ONE_AT_A_TIME = threading.RLock()  # the warning filters belong to the whole process


@contextmanager
def recording_warnings(messages: list[str]) -> Iterator[None]:
    """Add the block's new `CasinoWarning`s to `messages`, even those that the user's filters hide.

    Every warning is given as usual once the block ends, so keep it short.
    """
    caught: list[warnings.WarningMessage] = []
    try:
        with _ONE_AT_A_TIME, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", CasinoWarning)
            yield
    finally:
        for text, one in {str(one.message): one for one in caught}.items():
            if issubclass(one.category, CasinoWarning) and text not in messages:
                messages.append(text)
            warnings.warn_explicit(one.message, one.category, one.filename, one.lineno)
