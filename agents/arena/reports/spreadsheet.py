"""results.csv: one row for each bot and opponent."""

import csv
import io

from casino_env.support.text import printable

from ..results import Results
from .wording import both_ways, endgame_loss

_ESTIMATES = ("win", "draw", "loss", "score", "margin", "paired_margin", "elo")
_ENDS = {"value": "", "low": "_low", "high": "_high"}


def csv_table(results: Results) -> str:
    """A figure that the games do not give, such as the interval of two decks, is an empty cell."""
    bots = {bot["name"]: bot for bot in results["bots"]}
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    numbers = [name + suffix for name in _ESTIMATES for suffix in _ENDS.values()]
    last = ["verdict", "unfinished", "endgame_loss", "endgame_share_judged"]
    writer.writerow(["bot", "opponent", "decks", "games", *numbers, *last])
    for (bot, opponent), pairing in both_ways(results).items():
        row = pairing | {"elo": bots[bot]["elo"]}
        writer.writerow(
            [
                *(as_text(bot), as_text(opponent), row["decks"], row["games"]),
                *(row[name][end] for name in _ESTIMATES for end in _ENDS),
                row["sequential"]["verdict"] if row["sequential"] else "",
                row["unfinished"],
                *endgame_loss(results, bots[bot]),
            ]
        )
    return text.getvalue()


def as_text(name: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, even a quoted one."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(tuple("=+-@＝＋－＠")) else name
