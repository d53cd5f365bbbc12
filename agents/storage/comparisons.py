"""comparison.json, and what it says was played."""

from typing import Any, TypeAlias

FORMAT, VERSION = "casino-comparison", 2
JSON = "comparison.json"

Comparison: TypeAlias = dict[str, Any]
