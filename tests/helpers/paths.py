"""Where the checkout and the tests' files are."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
RELEASE = DATA / "release-1"  # files that the first release wrote
