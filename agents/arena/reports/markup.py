"""The parts of a report: one page with no script and no outside request.

All text goes through `escaped`. On a phone each row of a table becomes a card, in which a cell
shows its column's heading, so `cells` takes the headings too.
"""

import html
import math
from collections.abc import Iterable, Iterator, Sequence
from importlib import resources

from casino_env.support.text import printable

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def document(title: str, parts: Iterable[str], extra_css: str = "") -> str:
    style = resources.files(__package__).joinpath("report.css").read_text("utf-8")
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f"<title>{escaped(title)}</title>\n<style>\n{style}{extra_css}</style>",
            f"<main>\n<h1>{escaped(title)}</h1>",
            *parts,
            "</main>\n</html>\n",
        ]
    )


def escaped(value: object) -> str:
    return html.escape(printable(value))


def note(text: str) -> str:
    return f'<p class="note">{escaped(text)}</p>'


def bullets(items: Iterable[str]) -> str:
    return "<ul>" + "".join(f"<li>{escaped(item)}</li>" for item in items) + "</ul>"


def warning_box(messages: Sequence[str]) -> Iterator[str]:
    if messages:
        yield f'<section class="warnings"><h3>Warnings</h3>{bullets(messages)}</section>'


def commands(*lines: str) -> str:
    """Lines to paste in a shell."""
    return '<pre class="command">' + "\n".join(map(escaped, lines)) + "</pre>"


def row_name(name: str, rank: int | None = None) -> str:
    number = f"<small>{rank}</small> " if rank else ""
    return f'<th scope="row"><div>{number}<bdi>{escaped(name)}</bdi></div></th>'


def cells(texts: Iterable[str], headings: Iterable[str], kind: str = "number") -> str:
    return "".join(
        f'<td class="{kind}" data-heading="{escaped(heading)}">{escaped(text)}</td>'
        for text, heading in zip(texts, headings, strict=True)
    )


def heads(left: Iterable[str], right: Iterable[str]) -> str:
    found = [f'<th scope="col" class="left">{escaped(text)}</th>' for text in left]
    return "".join(found + [f'<th scope="col">{escaped(text)}</th>' for text in right])


def table(head: str, rows: Iterable[str], kind: str = "plain") -> str:
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    return (
        f'<div class="scroll"><table class="{kind}">\n<thead><tr>{head}</tr></thead>\n'
        f"<tbody>\n{body}\n</tbody></table></div>"
    )


def tick_step(span: float) -> float:
    """A round step that cuts `span` into five parts or fewer."""
    rough = span / 5
    power = 10 ** math.floor(math.log10(rough))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
