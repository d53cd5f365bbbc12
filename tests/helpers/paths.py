"""Where the checkout and the tests' files are."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
RELEASE = DATA / "release-1"  # files that d7039ed wrote
RELEASE_2 = DATA / "release-2"  # and a7b676b
