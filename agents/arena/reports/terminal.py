"""Progress and results in the terminal. Names are printed as text, never as markup."""

import itertools
import time
from collections.abc import Iterable, Sequence

from rich import box
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from casino_env.support.text import printable

from ..progress import TournamentProgress
from ..results import Results
from . import wording

_LOG_SECONDS = 15  # between lines of progress, where there is no terminal to draw a bar in
_LISTED_PAIRS = 10
_NUMBERS_WIDTH = 57  # of the widest table, without its names


def plain_console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


class ProgressDisplay:
    """Shows a tournament's progress. Use it in a `with` block."""

    def __init__(self) -> None:
        self._console = plain_console(stderr=True)
        self._logged = -float("inf")
        words = Column(no_wrap=True, overflow="ellipsis", ratio=1)
        self._bar = Progress(
            BarColumn(16),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False, table_column=words),
            console=self._console,
            transient=True,
            expand=True,
            refresh_per_second=4,
        )
        self._task = self._bar.add_task("Loading the agents", total=None)

    def __enter__(self) -> "ProgressDisplay":
        if self._console.is_interactive:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_interactive:
            self._bar.stop()

    def __call__(self, now: TournamentProgress) -> None:
        words = f"{now.played:,} of {'at most ' * now.sequential}{now.total:,} {now.unit}"
        for count, what in ((now.forfeited, "forfeited"), (now.unfinished, "unfinished")):
            words += f", {count:,} {what}" if count else ""
        if now.pairing:
            words += ": " + " against ".join(map(printable, now.pairing))
        self.show(words, now.played, now.total)

    def show(self, words: str, played: int, total: int) -> None:
        self._bar.update(self._task, description=words, completed=played, total=total)
        if not self._console.is_interactive and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            self._console.print(words, soft_wrap=True)


def print_results(results: Results, console: Console) -> None:
    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style))

    say(wording.headline(results), "bold")
    say(f"Intervals are 95%, over decks. {wording.elo_scale(results)}", "dim")
    for caution in wording.cautions(results):
        say(caution, "yellow")
    console.print(_ratings(results))
    if any(bot["endgame"] for bot in results["bots"]):
        say(wording.ENDGAME_NOTE, "dim")
    labels = _labels(results, console.width)
    if pairs := [f"{labels[a]} and {labels[b]}" for a, b in results["unseparated"]]:
        say("Not yet separated:")
        for pair in pairs[:_LISTED_PAIRS]:
            say(f"  {pair}")
        if len(pairs) > _LISTED_PAIRS:
            say(f"  and {len(pairs) - _LISTED_PAIRS} more pairs, which the report lists")
    console.print(_pairings(results, labels))
    say(f"The margin is in points a {wording.unit(results)[0]}, corrected for luck.", "dim")
    console.print(_sources(results, labels))
    if test := results["tournament"]["sequential"]:
        say(f"Sequential test, with an error rate of {100 * test['error_rate']:g}%:", "bold")
        for verdict in wording.verdicts(results):
            say(verdict)
        say("Stopping early tends to overstate the differences in the tables.", "dim")
    for bot in results["bots"]:
        if total := sum(bot["forfeits"].values()):
            first = next(f for f in results["forfeits"] if f["bot"] == bot["name"])
            say(f"{bot['name']} forfeited {total:,} ({wording.forfeit_counts(bot)}).", "bold red")
            say(f"The first: {first['error']}")


def _labels(results: Results, width: int) -> dict[str, str]:
    """Names that fit beside the numbers. One that is cut short gets its rank, to tell it apart."""
    room, labels = max(width - _NUMBERS_WIDTH, 12), {}
    for rank, bot in enumerate(results["bots"], 1):
        label = printable(bot["name"])
        if cell_len(label) > room:
            head = set_cell_size(f"({rank}) {label}", room // 2)
            label = head + "…" + set_cell_size(label[::-1], room - room // 2 - 1)[::-1]
        labels[bot["name"]] = label
    return labels


def _ratings(results: Results) -> Table:
    rows = (
        (str(rank), bot["name"], *wording.rating(results, bot))
        for rank, bot in enumerate(results["bots"], 1)
    )
    return text_table(["", "bot"], wording.RATING_HEADINGS, rows)


def _pairings(results: Results, labels: dict[str, str]) -> Table:
    rows: list[Sequence[str]] = []
    outcomes = wording.outcomes(results)
    for bot, pairings in itertools.groupby(wording.one_way(results), lambda p: p["bot"]):
        rows.append([labels[bot]])
        for pairing in pairings:
            rates = (cell(pairing) for cell in outcomes.values())
            opponent = f"  v {labels[pairing['opponent']]}"
            rows.append([opponent, *rates, wording.margin(pairing["margin"])])
    return text_table(["head to head"], [*outcomes, "margin"], rows)


def _sources(results: Results, labels: dict[str, str]) -> Table:
    sources, rows = wording.sources(results), []
    for bot in results["bots"]:
        points = [wording.points_from(bot, source) for source in sources]
        rows.append((labels[bot["name"]], *(f"{number:.2f}" for number in (*points, sum(points)))))
    return text_table(["points a deal"], [*sources, "total"], rows)


def text_table(
    names: Sequence[str], numbers: Sequence[str], rows: Iterable[Sequence[str]]
) -> Table:
    columns = [Column(name, overflow="fold") for name in names]
    columns += [Column(name, justify="right", no_wrap=True) for name in numbers]
    table = Table(*columns, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table
