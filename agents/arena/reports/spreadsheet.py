"""Tables as CSV, in which people's text is never a formula."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any

from casino_env.support.text import printable

from ...storage.results import VERSION
from ..results import Results
from .wording import Interval, both_ways, by_partners, endgame

_ESTIMATES = ("win", "draw", "loss", "score", "margin", "paired_margin")


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    """With the first row's columns. None, such as the interval of two decks, is an empty cell."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows({column: _inert(cell) for column, cell in row.items()} for row in rows)
    return text.getvalue()


def columns(name: str, estimate: Interval | None) -> dict[str, float | None]:
    ends = {name: "value", f"{name}_low": "low", f"{name}_high": "high"}
    return {column: estimate[end] if estimate else None for column, end in ends.items()}


def _inert(cell: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, even a quoted one."""
    if not isinstance(cell, str):
        return cell
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell


def csv_table(results: Results) -> str:
    """results.csv: a row for each bot and opponent."""
    bots, rows = {bot["name"]: bot for bot in results["bots"]}, []
    for (name, _), pairing in both_ways(results).items():
        row = {key: pairing[key] for key in ("bot", "opponent", "decks", "games")}
        for estimate in _ESTIMATES:
            row |= columns(estimate, pairing[estimate])
        row |= columns("elo", bots[name]["elo"])
        row["verdict"] = pairing["sequential"] and pairing["sequential"]["verdict"]
        row["unfinished"] = pairing["unfinished"]
        row |= {f"endgame_{key}": value for key, value in endgame(bots[name]).items()}
        row |= {key: bots[name][key] for key in ("nash_weight", "nash_rating")}
        rows.append(row | {"format_version": VERSION})
    return csv_text(rows)


def partners_table(results: Results) -> str:
    """partners.csv: a row for each bot and partner."""
    return csv_text(
        [
            {"bot": bot, "partner": partner}
            | columns("margin", team["margin"])
            | columns("synergy", team["synergy"])
            | {"format_version": VERSION}
            for (bot, partner), team in by_partners(results).items()
        ]
    )
