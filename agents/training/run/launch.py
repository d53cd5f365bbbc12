"""Finds the team that this process was started in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ..selfplay.team import ALONE, Team


def in_team() -> bool:
    return "RANK" in os.environ and os.environ.get("WORLD_SIZE", "1") != "1"


@contextmanager
def join_team() -> Iterator[Team]:
    """The ranks that `torchrun` started, if it did. Only then is torch imported."""
    if not in_team():
        yield ALONE
        return
    from .ranks import join_ranks

    with join_ranks() as ranks:
        yield ranks
