"""results.csv: one row for each bot and opponent."""

import csv
import io

from casino_env.support.text import printable

from ..results import Results
from .wording import both_ways

_ESTIMATES = ("win", "draw", "loss", "score", "margin", "paired_margin", "elo")
_ENDS = {"value": "", "low": "_low", "high": "_high"}


def csv_table(results: Results) -> str:
    elo = {bot["name"]: bot["elo"] for bot in results["bots"]}
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    numbers = [name + suffix for name in _ESTIMATES for suffix in _ENDS.values()]
    writer.writerow(["bot", "opponent", "decks", "games", *numbers, "verdict"])
    for (bot, opponent), pairing in both_ways(results).items():
        row = pairing | {"elo": elo[bot]}
        writer.writerow(
            [
                *(_as_text(bot), _as_text(opponent), row["decks"], row["games"]),
                *(row[name][end] for name in _ESTIMATES for end in _ENDS),
                row["sequential"]["verdict"] if row["sequential"] else "",
            ]
        )
    return text.getvalue()


def _as_text(name: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, even a quoted one."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(tuple("=+-@＝＋－＠")) else name
