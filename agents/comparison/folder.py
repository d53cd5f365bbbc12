"""Plays a comparison in a folder: from its first game, or from a stop."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from casino_env import CasinoError
from casino_env.support.text import exists, quoted_path

from ..arena.journal import Journal, JournalError
from ..arena.playing import play_plan
from ..storage.comparisons import FIX, JSON, Comparison, Lineup, read_comparison
from ..storage.files import (
    LOCK,
    check_folder,
    claim_new_folder,
    locked,
    write_atomically,
    write_json,
)
from ..storage.results import DAMAGE
from ..support.notices import recording_warnings
from ..support.shell import command
from .contest import Contest, arrange, tried_out
from .reports import csv_table, html_report
from .request import Request
from .results import Scores

DEFAULT_FOLDER = Path("results/comparison")
JOURNAL, CSV, REPORT = "comparison.sqlite", "comparison.csv", "report.html"

Watcher = Callable[[str, int, int], None]  # is told in words how many deals are played, of how many


def compare(
    request: Request, folder: Path | None, resume: bool, workers: int | None, watch: Watcher
) -> tuple[Comparison, Path]:
    """Without a `folder`, a new one is made under results/.

    A request goes on with a journal of the same lineup, with or without `resume`.
    """
    if resume and folder is None:
        raise CasinoError("--resume needs the comparison's folder. Add --out DIR.")
    if folder and resume and exists(folder / JSON) and not exists(folder / JOURNAL):
        return _finished(request, folder), folder
    begun = _begun(folder) if folder else None
    if not request.names_players:
        if not (resume and folder):
            raise CasinoError("Name the runs to compare, or a folder of runs.")
        if not begun:
            raise CasinoError(f"{quoted_path(folder)} holds no comparison. Name its runs.")
        request = request.repeating(begun, folder / JOURNAL)
    notices: list[str] = []
    with recording_warnings(notices):
        contest = arrange(replace(request, seed=begun.seed) if begun else request)
        if begun and folder:
            _check_same(contest.lineup, begun, folder)
        scores, plan = Scores(contest), tried_out(contest)  # a bad bot leaves no folder behind
    folder = folder or claim_new_folder(DEFAULT_FOLDER)
    with locked(folder):
        _check_unused(folder)  # another process may have been here since the look above
        has_begun = False
        try:
            with Journal(folder / JOURNAL) as journal:
                if journal.plan() is None:
                    journal.begin(plan, contest.lineup.model_dump(mode="json"))
                _check_same(contest.lineup, Lineup.stored(journal.notes(), journal.path), folder)
                journal.add_warnings(*notices)
                has_begun = True
                play_plan(plan, journal, scores.take, workers, watch=lambda: _tell(watch, scores))
                arguments = [str(folder / JSON), *contest.trust_flag]
                comparison = scores.summary(arguments, journal.warnings())
            write_atomically(folder / CSV, csv_table(comparison).encode("utf-8-sig"))
            write_atomically(folder / REPORT, html_report(comparison, folder).encode())
            write_json(folder / JSON, comparison)
        except (KeyboardInterrupt, OSError, JournalError) as stop:
            if has_begun:
                stop.add_note(_to_go_on(contest, folder))
            raise
        (folder / JOURNAL).unlink()  # last: until then, going on writes every file again
    with suppress(OSError):
        (folder / LOCK).unlink()
    return comparison, folder


def _tell(watch: Watcher, scores: Scores) -> None:
    plan = scores.contest.plan
    played, total = scores.decks_played * len(plan.seatings), len(plan.pairings) * plan.games
    forfeited = f", {scores.forfeited:,} forfeited" if scores.forfeited else ""
    watch(f"{played:,} of {total:,} deals{forfeited}", played, total)


def _to_go_on(contest: Contest, folder: Path) -> str:
    words = ["--resume", "--out", folder, *contest.trust_flag]
    return f"To go on: {command('casino', 'compare', *words)}"


def _check_unused(folder: Path) -> None:
    check_folder(folder, "comparison")
    for name in () if exists(folder / JOURNAL) else (JSON, CSV, REPORT):
        if exists(folder / name):
            where = quoted_path(folder)
            raise CasinoError(f"{where} already holds a {name}. Choose another --out.")


def _begun(folder: Path) -> Lineup | None:
    _check_unused(folder)
    if not exists(folder / JOURNAL):
        return None
    with locked(folder), Journal(folder / JOURNAL) as journal:
        return Lineup.stored(journal.notes(), journal.path) if journal.plan() else None


def _finished(request: Request, folder: Path) -> Comparison:
    """It plays nothing, and so loads nobody."""
    comparison = read_comparison(folder / JSON)
    lineup = Lineup.stored(comparison.get("lineup"), folder / JSON)
    try:
        html_report(comparison, folder)
    except DAMAGE:
        raise CasinoError(f"{quoted_path(folder / JSON)} is damaged. {FIX}") from None
    if request.names_players or request.given:
        if not request.names_players:
            request = request.repeating(lineup, folder / JSON)
        _check_same(arrange(replace(request, seed=lineup.seed)).lineup, lineup, folder)
    return comparison


def _check_same(asked: Lineup, begun: Lineup, folder: Path) -> None:
    for key in Lineup.model_fields:
        if repr(getattr(asked, key)) != repr(getattr(begun, key)):  # their order counts too
            what = {"groups": "runs", "time_limit": "time limit"}.get(key, key)
            raise CasinoError(
                f"The comparison in {quoted_path(folder)} differs in its {what}. To go on with "
                "it, give only --resume and --out; for a new one, choose another --out."
            )
