"""comparison.csv: one row for each group and opponent."""

import csv
import io
from typing import Any

from ...arena.reports.spreadsheet import as_text
from ..results import VERSION, Comparison

_ENDS = {"value": "", "low": "_low", "high": "_high"}
_ESTIMATES = ("margin", "probability_of_improvement")


def csv_table(comparison: Comparison) -> str:
    groups = {group["label"]: group for group in comparison["groups"]}
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)

    def write(label: str, opponent: str, setting: str, found: dict[str, Any]) -> None:
        names = map(as_text, (label, groups[label]["name"], opponent, setting))
        numbers = ((found.get(name) or {}).get(end) for name in _ESTIMATES for end in _ENDS)
        sizes = len(found["by_seed"]), comparison["deals"]
        writer.writerow([*names, *sizes, *numbers, found.get("verdict"), VERSION])

    columns = ["group", "setting", "opponent", "opponent_setting", "seeds", "deals"]
    columns += [name + suffix for name in _ESTIMATES for suffix in _ENDS.values()]
    writer.writerow([*columns, "verdict", "format_version"])
    for pairing in comparison["pairings"]:
        write(pairing["group"], pairing["opponent"], groups[pairing["opponent"]]["name"], pairing)
    for label, group in groups.items():
        for spec, found in group["baselines"].items():
            write(label, spec, "", found)
    return text.getvalue()
