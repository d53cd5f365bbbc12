"""What the releases left in `tests/data/`. Each one's `write.py` says how; never run it again."""

import json

from tests.helpers.paths import RELEASE, RELEASE_2

FIRST, SECOND = RELEASES = RELEASE, RELEASE_2


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def named(value):
    """For a test's id."""
    return getattr(value, "name", value if isinstance(value, str) else "")
