"""report.html: one page with no script and no outside request. All text goes through `_text`."""

import html
import math
from collections.abc import Iterable, Iterator, Sequence
from importlib import resources

from casino_env import Rules
from casino_env.support.text import printable

from ..plan import seatings
from ..results import Results
from . import wording

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_NAMED_COLUMNS = 8  # with more bots than this, the heat map's columns show their ranks alone


def html_report(results: Results) -> str:
    style = resources.files(__package__).joinpath("report.css").read_text("utf-8")
    sections = (_verdicts, _ratings, _heat_map, _sources, _pairings, _forfeits, _provenance)
    plays = len(seatings(Rules.load(results["tournament"]["rules"])))
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f"<title>Casino tournament</title>\n<style>\n{style}</style>",
            "<main>\n<h1>Casino tournament</h1>",
            _note(
                f"{wording.headline(results)}. Each bot has each deck from every seat, in {plays} "
                "plays. Intervals are 95%, over decks."
            ),
            *(part for section in sections for part in section(results)),
            "</main>\n</html>\n",
        ]
    )


def _verdicts(results: Results) -> Iterator[str]:
    if test := results["tournament"]["sequential"]:
        yield "<h2>Sequential test</h2>"
        yield _note(
            f"The error rate is {100 * test['error_rate']:g}% for each pairing. Stopping early "
            "tends to overstate the differences below."
        )
        yield _list(wording.verdicts(results))


def _ratings(results: Results) -> Iterator[str]:
    bots, seconds = results["bots"], results["timing"]["seconds_per_move"]
    least = min(0, *(bot["elo"]["low"] for bot in bots))
    most = max(0, *(bot["elo"]["high"] for bot in bots))
    step = _tick_step(most - least)
    first, last = math.floor(least / step), max(math.ceil(most / step), 1)

    def at(elo: float) -> float:
        return 100 * (elo / step - first) / (last - first)

    ticks = [tick * step for tick in range(first, last + 1)]
    axis = "".join(f'<span style="left:{at(tick):.2f}%">{tick:g}</span>' for tick in ticks)
    grid = "".join(f'<i class="tick" style="left:{at(tick):.2f}%"></i>' for tick in ticks)
    rows = []
    for rank, bot in enumerate(bots, 1):
        value, low, high = (bot["elo"][end] for end in ("value", "low", "high"))
        span = f'<i class="span" style="left:{at(low):.2f}%;width:{at(high) - at(low):.2f}%"></i>'
        dot = f'<i class="dot" style="left:{at(value):.2f}%"></i>'
        rows.append(
            _name(bot["name"], rank)
            + f"<td><b>{wording.signed(value)}</b></td>"
            + _cells([f"{wording.signed(low)} to {wording.signed(high)}"])
            + f'<td class="plot"><div>{grid}{span}{dot}</div></td>'
            + _cells([wording.duration(seconds[bot["name"]]), wording.endgame_loss(bot)])
        )
    yield "<h2>Ratings</h2>"
    yield _note(
        f"Bradley-Terry ratings on the Elo scale, with a mean of zero. {wording.ENDGAME_NOTE}"
    )
    axis = f'<th class="plot" aria-hidden="true"><div>{axis}</div></th>'
    yield _table(
        _heads(["Bot"], ["Elo", "Interval"]) + axis + _heads([], ["Time a move", "Endgame loss"]),
        rows,
    )
    if pairs := results["unseparated"]:
        yield "<h3>Not yet separated</h3>"
        yield _list(f"{a} and {b}" for a, b in pairs)
    else:
        yield _note("Every pair is separated: zero lies outside the interval of its difference.")


def _heat_map(results: Results) -> Iterator[str]:
    names, pairings = [bot["name"] for bot in results["bots"]], wording.both_ways(results)
    head = "<td></td>" + "".join(
        f'<th scope="col" title="{_text(name)}"><div><small>{rank}</small> '
        f"{_text(name) if len(names) <= _NAMED_COLUMNS else ''}</div></th>"
        for rank, name in enumerate(names, 1)
    )
    rows = [
        _name(a, rank) + "".join(_heat_cell(pairings.get((a, b))) for b in names)
        for rank, a in enumerate(names, 1)
    ]
    yield "<h2>Head to head</h2>"
    yield _note(
        "The score of the row's bot against the column's, a draw counting half, and its margin in "
        f"points a {wording.unit(results)[0]}. Blue is ahead and orange behind."
    )
    yield _table(head, rows, "heat few" if len(names) <= 4 else "heat")


def _heat_cell(pairing: wording.Pairing | None) -> str:
    if pairing is None:
        return '<td class="none"></td>'
    score = pairing["score"]["value"]
    depth = abs(2 * score - 1) ** 0.8
    colour = f"rgb({'52 132 214' if score > 0.5 else '235 128 42'} / {0.04 + 0.7 * depth:.2f})"
    return (
        f'<td style="background:{colour}"><b>{100 * score:.1f}%</b>'
        f"<small>{wording.margin(pairing['margin'])}</small></td>"
    )


def _sources(results: Results) -> Iterator[str]:
    sources = wording.sources(results)
    table = [[wording.points_from(bot, source) for source in sources] for bot in results["bots"]]
    most = max(map(sum, table)) or 1
    rows = []
    for rank, (bot, points) in enumerate(zip(results["bots"], table, strict=True), 1):
        bars = "".join(
            f'<i class="source{i}" style="width:{100 * number / most:.2f}%"></i>'
            for i, number in enumerate(points)
        )
        numbers = _cells(f"{number:.2f}" for number in (*points, sum(points)))
        rows.append(f'{_name(bot["name"], rank)}<td class="stack"><div>{bars}</div></td>{numbers}')
    keys = "".join(
        f'<th scope="col"><i class="key source{i}"></i>{source.capitalize()}</th>'
        for i, source in enumerate(sources)
    )
    yield "<h2>Where the points come from</h2>"
    yield _note("Points a deal, against all opponents, in the deals that were played to the end.")
    yield _table(_heads(["Bot", ""], []) + keys + _heads([], ["Total"]), rows)


def _pairings(results: Results) -> Iterator[str]:
    rows, previous = [], None
    for pairing in wording.one_way(results):
        if previous != (previous := pairing["bot"]):
            rows.append(f'<th class="group" colspan="8"><bdi>{_text(previous)}</bdi> against</th>')
        factor = pairing["variance_reduction"]
        numbers = [
            f"{pairing['games']:,}",
            *(wording.percent(pairing[key]) for key in ("win", "draw", "loss")),
            *(wording.margin(pairing[key]) for key in ("margin", "paired_margin")),
            f"{factor:.2f}" if factor else "-",
        ]
        rows.append(_name(pairing["opponent"]) + _cells(numbers))
    one, many = wording.unit(results)
    heads = [many.capitalize(), "Win %", "Draw %", "Loss %", "Margin", "Uncorrected", "Factor"]
    yield "<h2>Pairings</h2>"
    yield _note(
        f"The margin is in points a {one}, corrected for luck by an unbiased control variate. "
        "The factor says how many times the decks the uncorrected margin would need to be as sure."
    )
    yield _table(_heads([""], heads), rows)


def _forfeits(results: Results) -> Iterator[str]:
    yield "<h2>Forfeits</h2>"
    if not results["forfeits"]:
        yield _note("None.")
    for bot in results["bots"]:
        if total := sum(bot["forfeits"].values()):
            kept = [forfeit for forfeit in results["forfeits"] if forfeit["bot"] == bot["name"]]
            title = f"{bot['name']} forfeited {total:,} ({wording.forfeit_counts(bot)})"
            yield f"<details><summary>{_text(title)}</summary>"
            if len(kept) < total:
                yield _note(f"These are the first {len(kept):,}.")
            for forfeit in kept:
                where = "Deck {deck}, seat {seat}, against {opponent}: ".format_map(forfeit)
                yield f"<p>{_text(where)}<b>{_text(forfeit['error'])}</b></p>"
                yield f"<pre>{_text(forfeit['position'])}</pre>"
            yield "</details>"


def _provenance(results: Results) -> Iterator[str]:
    settings = results["tournament"]
    rows = [
        _name(agent["name"])
        + "".join(
            f'<td class="code">{_text(agent[key] or "-")}</td>' for key in ("agent", "sha256")
        )
        for agent in settings["agents"]
    ]
    yield "<h2>To reproduce</h2>\n<pre>casino evaluate results.json</pre>"
    yield _table(_heads(["Bot", "Spec", "SHA-256 of its file"], []), rows)
    for title, facts in (("Rules", settings["rules"]), ("Versions", results["versions"])):
        listed = ", ".join(f"{key}={str(value).lower()}" for key, value in facts.items())
        yield _note(f"{title}: {listed}.")


def _tick_step(span: float) -> float:
    rough = max(span, 5) / 5
    power = 10 ** math.floor(math.log10(rough))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= rough)


def _text(value: object) -> str:
    return html.escape(printable(value))


def _note(text: str) -> str:
    return f'<p class="note">{_text(text)}</p>'


def _list(items: Iterable[str]) -> str:
    return "<ul>" + "".join(f"<li>{_text(item)}</li>" for item in items) + "</ul>"


def _name(name: str, rank: int | None = None) -> str:
    number = f"<small>{rank}</small> " if rank else ""
    return f'<th scope="row" title="{_text(name)}"><div>{number}<bdi>{_text(name)}</bdi></div></th>'


def _cells(texts: Iterable[str]) -> str:
    return "".join(f"<td>{_text(text)}</td>" for text in texts)


def _heads(left: Sequence[str], right: Sequence[str]) -> str:
    heads = [f'<th scope="col" class="left">{_text(text)}</th>' for text in left]
    return "".join(heads + [f'<th scope="col">{_text(text)}</th>' for text in right])


def _table(head: str, rows: Iterable[str], kind: str = "plain") -> str:
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    return (
        f'<div class="scroll"><table class="{kind}">\n<thead><tr>{head}</tr></thead>\n'
        f"<tbody>\n{body}\n</tbody></table></div>"
    )
