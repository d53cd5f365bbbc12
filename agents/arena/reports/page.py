"""A tournament's report.html."""

import math
from collections.abc import Iterator
from pathlib import Path

from casino_env import Rules

from ...support.shell import command, for_shell
from ..plan import seatings
from ..results import RESULTS, Results
from . import wording
from .markup import (
    bullets,
    cells,
    commands,
    document,
    escaped,
    heads,
    note,
    row_name,
    table,
    tick_step,
    warning_box,
)

# With more bots than this, or a longer name, the heat map's columns show their ranks alone.
_NAMED_COLUMNS, _SHORT_NAME = 8, 24


def html_report(results: Results, folder: Path = Path()) -> str:
    """`folder` holds the results, and the current folder is where their specs' paths start."""
    sections = (_verdicts, _ratings, _heat_map, _sources, _pairings, _forfeits)
    plays = len(seatings(Rules.load(results["tournament"]["rules"])))
    parts = [
        note(
            f"{wording.headline(results)}. Each bot has each deck from every seat, in {plays} "
            "plays. Intervals are 95%, over decks."
        ),
        *warning_box([*wording.cautions(results), *results.get("warnings", ())]),
        *(part for section in sections for part in section(results)),
        *_replays(results, folder.absolute()),
        *_provenance(results, folder.absolute()),
    ]
    return document("Casino tournament", parts)


def _verdicts(results: Results) -> Iterator[str]:
    if test := results["tournament"]["sequential"]:
        yield "<h2>Sequential test</h2>"
        yield note(
            f"The error rate is {100 * test['error_rate']:g}% for each pairing. Stopping early "
            "tends to overstate the differences below."
        )
        yield bullets(wording.verdicts(results))


def _ratings(results: Results) -> Iterator[str]:
    bots = results["bots"]
    ends = [0, *(end for bot in bots for end in bot["elo"].values() if end is not None)]
    least, most = min(ends), max(ends)
    step = tick_step(max(most - least, 5))
    first, last = math.floor(least / step), max(math.ceil(most / step), 1)

    def at(elo: float) -> float:
        return 100 * (elo / step - first) / (last - first)

    ticks = [tick * step for tick in range(first, last + 1)]
    axis = "".join(f'<span style="left:{at(tick):.2f}%">{tick:g}</span>' for tick in ticks)
    grid = "".join(f'<i class="tick" style="left:{at(tick):.2f}%"></i>' for tick in ticks)
    headings, rows = [_capital(heading) for heading in wording.RATING_HEADINGS], []
    for rank, bot in enumerate(bots, 1):
        value, low, high = (bot["elo"][end] for end in ("value", "low", "high"))
        marks = grid
        if low is not None:
            marks += (
                f'<i class="span" style="left:{at(low):.2f}%;width:{at(high) - at(low):.2f}%"></i>'
            )
        if value is not None:
            marks += f'<i class="dot" style="left:{at(value):.2f}%"></i>'
        figures = wording.rating(results, bot)
        rows.append(
            row_name(bot["name"], rank)
            + cells(figures[:1], headings[:1], "number strong")
            + cells(figures[1:2], headings[1:2])
            + f'<td class="plot"><div>{marks}</div></td>'
            + cells(figures[2:], headings[2:])
        )
    yield "<h2>Ratings</h2>"
    yield note(f"Bradley-Terry ratings. {wording.elo_scale(results)} {wording.ENDGAME_NOTE}")
    axis = f'<th class="plot" aria-hidden="true"><div>{axis}</div></th>'
    yield table(heads(["Bot"], headings[:2]) + axis + heads([], headings[2:]), rows)
    if pairs := results["unseparated"]:
        yield "<h3>Not yet separated</h3>"
        yield bullets(f"{a} and {b}" for a, b in pairs)
    elif all(bot["elo"]["value"] is not None for bot in bots):
        yield note("Every pair is separated: zero lies outside the interval of its difference.")


def _heat_map(results: Results) -> Iterator[str]:
    names, pairings = [bot["name"] for bot in results["bots"]], wording.both_ways(results)
    named = len(names) <= _NAMED_COLUMNS and max(map(len, names)) <= _SHORT_NAME
    head = "<td></td>" + "".join(
        f'<th scope="col" title="{escaped(name)}"><div><small>{rank}</small> '
        f"<bdi>{escaped(name) if named else ''}</bdi></div></th>"
        for rank, name in enumerate(names, 1)
    )
    rows = [
        row_name(a, rank)
        + "".join(_heat_cell(pairings.get((a, b)), column) for column, b in enumerate(names, 1))
        for rank, a in enumerate(names, 1)
    ]
    yield "<h2>Head to head</h2>"
    yield note(
        "The score of each bot against each other one, a draw counting half, and its margin in "
        f"points a {wording.unit(results)[0]}. Blue is ahead and orange behind."
    )
    yield table(head, rows, "heat few" if len(names) <= 4 else "heat")


def _heat_cell(pairing: wording.Pairing | None, column: int) -> str:
    if pairing is None:
        return '<td class="none"></td>'
    colour, words = "var(--wash)", "unfinished"
    if (score := pairing["score"]["value"]) is not None:
        depth = abs(2 * score - 1) ** 0.8
        colour = f"rgb({'52 132 214' if score > 0.5 else '235 128 42'} / {0.04 + 0.7 * depth:.2f})"
        words = f"{100 * score:.1f}%"
    return (
        f'<td style="background:{colour}" data-heading="against {column}"><b>{words}</b>'
        f"<small>{wording.margin(pairing['margin'])}</small></td>"
    )


def _sources(results: Results) -> Iterator[str]:
    sources = wording.sources(results)
    headings = [*map(_capital, sources), "Total"]
    sheet = [[wording.points_from(bot, source) for source in sources] for bot in results["bots"]]
    most = max(map(sum, sheet)) or 1
    rows = []
    for rank, (bot, points) in enumerate(zip(results["bots"], sheet, strict=True), 1):
        bars = "".join(
            f'<i class="source{i}" style="width:{100 * number / most:.2f}%"></i>'
            for i, number in enumerate(points)
        )
        numbers = cells((f"{number:.2f}" for number in (*points, sum(points))), headings)
        rows.append(
            f'{row_name(bot["name"], rank)}<td class="stack"><div>{bars}</div></td>{numbers}'
        )
    keys = "".join(
        f'<th scope="col" class="legend"><i class="key source{i}"></i>{heading}</th>'
        for i, heading in enumerate(headings[:-1])
    )
    yield "<h2>Where the points come from</h2>"
    yield note("Points a deal, against all opponents, in the deals that were played to the end.")
    yield table(heads(["Bot", ""], []) + keys + heads([], ["Total"]), rows)


def _pairings(results: Results) -> Iterator[str]:
    (one, many), outcomes = wording.unit(results), wording.outcomes(results)
    headings = [*map(_capital, (many, *outcomes)), "Margin", "Uncorrected", "Factor"]
    rows, previous = [], None
    for pairing in wording.one_way(results):
        if previous != (previous := pairing["bot"]):
            rows.append(
                f'<th class="group" colspan="8"><bdi>{escaped(previous)}</bdi> against</th>'
            )
        factor = pairing["variance_reduction"]
        numbers = [
            f"{pairing['games']:,}",
            *(cell(pairing) for cell in outcomes.values()),
            *(wording.margin(pairing[key]) for key in ("margin", "paired_margin")),
            f"{factor:.2f}" if factor else "-",
        ]
        rows.append(row_name(pairing["opponent"]) + cells(numbers, headings))
    yield "<h2>Pairings</h2>"
    yield note(
        f"The margin is in points a {one}, corrected for luck by an unbiased control variate. "
        "The factor says how many times the decks the uncorrected margin would need to be as sure."
    )
    yield table(heads([""], headings), rows)


def _forfeits(results: Results) -> Iterator[str]:
    yield "<h2>Forfeits</h2>"
    if not results["forfeits"]:
        yield note("None.")
    for bot in results["bots"]:
        if total := sum(bot["forfeits"].values()):
            kept = [forfeit for forfeit in results["forfeits"] if forfeit["bot"] == bot["name"]]
            title = f"{bot['name']} forfeited {total:,} ({wording.forfeit_counts(bot)})"
            yield f"<details><summary>{escaped(title)}</summary>"
            if len(kept) < total:
                yield note(f"These are the first {len(kept):,}.")
            for forfeit in kept:
                where = "Deck {deck}, seat {seat}, against {opponent}: ".format_map(forfeit)
                yield f"<p>{escaped(where)}<b>{escaped(forfeit['error'])}</b></p>"
                yield f"<pre>{escaped(forfeit['position'])}</pre>"
            yield "</details>"


def _replays(results: Results, folder: Path) -> Iterator[str]:
    yield "<h2>To replay the games</h2>"
    if results["tournament"]["records"]:
        yield note("This steps through any of them in the browser, move by move.")
        yield _pasteable(command("casino", "replay", folder))
    else:
        yield note(
            "Add --records to the command below, and then casino replay FOLDER steps through any "
            "of them in the browser, move by move."
        )


def _provenance(results: Results, folder: Path) -> Iterator[str]:
    settings, headings = results["tournament"], ["Spec", "SHA-256 of its file"]
    rows = [
        row_name(agent["name"]) + cells([agent["agent"], agent["sha256"] or "-"], headings, "code")
        for agent in settings["agents"]
    ]
    yield "<h2>To reproduce</h2>"
    yield _pasteable(command("casino", "evaluate", folder / RESULTS))
    yield table(heads(["Bot", *headings], []), rows)
    for title, facts in (("Rules", settings["rules"]), ("Versions", results["versions"])):
        listed = ", ".join(f"{key}={str(value).lower()}" for key, value in facts.items())
        yield note(f"{title}: {listed}.")


def _pasteable(line: str) -> str:
    """It works in any folder, though the paths in specs start from the current one."""
    return commands(for_shell("cd", Path.cwd()), line)


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
