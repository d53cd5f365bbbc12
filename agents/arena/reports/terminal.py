"""Progress and results in the terminal. People's text is printed as text, never as markup."""

import itertools
import time
from collections.abc import Mapping, Sequence
from typing import Self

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


class Terminal(Console):
    def __init__(self, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False)

    def say(self, text: str = "", style: str = "") -> None:
        self.print(Text(printable(text), style))

    def table(self, rows: Sequence[Mapping[str, str]], names: int = 1) -> None:
        """The first `names` columns hold words, and the others numbers. A row may lack cells."""
        headings = list(dict.fromkeys(heading for row in rows for heading in row))
        columns = [Column(Text(printable(heading)), overflow="fold") for heading in headings]
        for column in columns[names:]:
            column.justify, column.no_wrap = "right", True
        table = Table(*columns, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), pad_edge=False)
        for row in rows:
            table.add_row(*(Text(printable(row.get(heading, ""))) for heading in headings))
        self.print(table)


class ProgressDisplay:
    """A bar on stderr, or a line now and then if that is no terminal. Use it in a `with` block."""

    def __init__(self, words: str = "Loading the agents") -> None:
        self._terminal, self._logged = Terminal(stderr=True), -float("inf")
        cut = Column(no_wrap=True, overflow="ellipsis", ratio=1)
        self._bar = Progress(
            BarColumn(16),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False, table_column=cut),
            console=self._terminal,
            transient=True,
            expand=True,
            refresh_per_second=4,
        )
        self._task = self._bar.add_task(printable(words), total=None)

    def __enter__(self) -> Self:
        if self._terminal.is_interactive:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._terminal.is_interactive:
            self._bar.stop()

    def show(self, words: str, done: float, total: float) -> None:
        words = printable(words)
        self._bar.update(self._task, description=words, completed=done, total=total)
        if not self._terminal.is_interactive and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            self._terminal.print(words, soft_wrap=True)

    def __call__(self, now: TournamentProgress) -> None:
        words = f"{now.played:,} of {'at most ' * now.sequential}{now.total:,} {now.unit}"
        for count, what in ((now.forfeited, "forfeited"), (now.unfinished, "unfinished")):
            words += f", {count:,} {what}" if count else ""
        words += ": " + " against ".join(now.pairing) if now.pairing else ""
        self.show(words, now.played, now.total)


def print_results(results: Results, terminal: Terminal) -> None:
    say, bots, labels = terminal.say, results["bots"], _labels(results, terminal.width)
    for caution in wording.cautions(results):
        say(caution, "bold yellow")
    say(wording.headline(results), "bold")
    say(f"Intervals are 95%, over decks. {wording.elo_scale(results)}", "dim")
    if results["partners"]:
        terminal.table(wording.partners(results))
        say(wording.partners_note(results), "dim")
    ranks = ({"": str(rank), "bot": bot["name"]} for rank, bot in enumerate(bots, 1))
    terminal.table([a | wording.rating(results, b) for a, b in zip(ranks, bots, strict=True)], 2)
    if any(bot["endgame"] for bot in bots):
        say(wording.ENDGAME_NOTE, "dim")
    if pairs := results["unseparated"]:
        say("Not yet separated:")
        for a, b in pairs[:_LISTED_PAIRS]:
            say(f"  {labels[a]} and {labels[b]}")
        if len(pairs) > _LISTED_PAIRS:
            say(f"  and {len(pairs) - _LISTED_PAIRS} more pairs, which the report lists")
    if nash := wording.nash(results):
        terminal.table(nash)
        say(wording.nash_note(results), "dim")
    for cycle in wording.cycles(results):
        say(f"A cycle, which Elo hides: {cycle}.", "bold")
    rows = []
    for bot, pairings in itertools.groupby(wording.one_way(results), lambda p: p["bot"]):
        rows.append({"head to head": labels[bot]})
        for pairing in pairings:
            opponent = {"head to head": f"  v {labels[pairing['opponent']]}"}
            rows.append(opponent | wording.in_brief(results, pairing))
    terminal.table(rows)
    note = wording.margin_note(results["tournament"]["rules"], wording.unit(results)[0])
    say(f"{note} It is corrected for luck.", "dim")
    sheet = zip(labels.values(), wording.points(results), strict=True)
    terminal.table([{"points a deal": label} | wording.decimals(own) for label, own in sheet])
    for line in wording.calls(bots):
        say(line)
    if results["tournament"]["sequential"]:
        for verdict in wording.verdicts(results):
            say(verdict, "bold")
        say(wording.sequential_note(results), "dim")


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
