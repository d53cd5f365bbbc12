"""Progress and results in the terminal. Names are printed as text, never as markup."""

import time
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from casino_env.text import printable

from . import wording
from .plan import Plan
from .results import Results
from .tally import Tally

_LOG_SECONDS = 15  # between lines of progress, where there is no terminal to draw a bar in
_LISTED_PAIRS = 10


def plain_console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


class ProgressDisplay:
    """A tournament's watcher. Use it in a `with` block."""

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

    def __call__(self, plan: Plan, tallies: Sequence[Tally]) -> None:
        plays = len(plan.seatings)
        played = sum(tally.decks for tally in tallies) * plays
        total = sum(tally.decks * plays if tally.done else plan.games for tally in tallies)
        words = f"{played:,} of {'at most ' if plan.sequential else ''}{total:,} {plan.unit}"
        if forfeits := sum(tally.faults.total() for tally in tallies):
            words += f", {forfeits:,} forfeited"
        for pair, tally in zip(plan.pairings, tallies, strict=True):
            if not tally.done:
                words += ": " + " against ".join(printable(plan.entrants[i].name) for i in pair)
                break
        self._bar.update(self._task, description=words, completed=played, total=total)
        if not self._console.is_interactive and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            self._console.print(words, soft_wrap=True)


def print_results(results: Results, console: Console) -> None:
    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style))

    say(wording.headline(results), "bold")
    say("Intervals are 95%, over decks.", "dim")
    console.print(_ratings(results))
    if pairs := [f"{a} and {b}" for a, b in results["unseparated"]]:
        more = f"; and {len(pairs) - _LISTED_PAIRS} more" * (len(pairs) > _LISTED_PAIRS)
        say(f"Not yet separated: {'; '.join(pairs[:_LISTED_PAIRS])}{more}.")
    console.print(_pairings(results))
    say(f"The margin is in points a {wording.unit(results)[0]}, corrected for luck.", "dim")
    console.print(_sources(results))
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


def _ratings(results: Results) -> Table:
    seconds = results["timing"]["seconds_per_move"]
    rows = (
        (
            bot["name"],
            wording.signed(bot["elo"]["value"]),
            f"{wording.signed(bot['elo']['low'])} to {wording.signed(bot['elo']['high'])}",
            wording.duration(seconds[bot["name"]]),
        )
        for bot in results["bots"]
    )
    return _table(["bot"], ["Elo", "interval", "time a move"], rows)


def _pairings(results: Results) -> Table:
    rows, previous = [], None
    for pairing in wording.one_way(results):
        rates = (wording.percent(pairing[key]) for key in ("win", "draw", "loss"))
        bot, previous = pairing["bot"] * (pairing["bot"] != previous), pairing["bot"]
        rows.append((bot, pairing["opponent"], *rates, wording.margin(pairing["margin"])))
    return _table(["bot", "against"], ["win %", "draw %", "loss %", "margin"], rows)


def _sources(results: Results) -> Table:
    sources, rows = wording.sources(results), []
    for bot in results["bots"]:
        points = [wording.points_from(bot, source) for source in sources]
        rows.append((bot["name"], *(f"{number:.2f}" for number in (*points, sum(points)))))
    return _table(["points a deal"], [*sources, "total"], rows)


def _table(names: list[str], numbers: list[str], rows: Iterable[Sequence[str]]) -> Table:
    columns = [Column(name, overflow="fold") for name in names]
    columns += [Column(name, justify="right", no_wrap=True) for name in numbers]
    table = Table(*columns, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table
