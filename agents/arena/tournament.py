"""Runs a tournament in a folder: from its first game, from a stop, or from earlier results."""

import filecmp
import itertools
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from casino_env import CasinoError
from casino_env.support.text import exists, quoted_path

from ..storage.files import (
    LOCK,
    check_folder,
    claim_new_folder,
    locked,
    write_atomically,
    write_json,
    writing_atomically,
)
from ..storage.results import RESULTS, Results
from ..storage.trust import Trust
from ..support.notices import recording_warnings
from ..workers.cluster.address import Cluster
from ..workers.identity import identify
from .earlier import Kept, anchored, differences, keep, read_whole
from .entrants import Entrant
from .journal import Journal
from .plan import Plan
from .playing import play_plan
from .record_file import is_damaged, write_records
from .reports.page import html_report
from .reports.spreadsheet import csv_table, partners_table
from .request import Request
from .results import RECORDS, Played, settings_of, summarise
from .tally import Tally

DEFAULT_FOLDER = Path("results/tournament")
JOURNAL, CSV, REPORT = "journal.sqlite", "results.csv", "report.html"
PARTNERS = "partners.csv"

Tallies = Mapping[int, Tally]  # by the number of each pairing that is played
Watcher = Callable[[Plan, Tallies], None]


class Tournament:
    """`request` may be None on resuming. Without a `folder`, a new one is made under results/.

    A request may add to the results in the folder. They then stay as they are until its last game.
    """

    def __init__(
        self,
        request: Request | None,
        folder: Path | None,
        resume: bool = False,
        trust: Trust = Trust(),  # noqa: B008
    ) -> None:
        if folder is None and resume:
            raise CasinoError("--resume needs the tournament's folder. Add --out DIR.")
        self.request, self.folder, self.resume, self.trust = request, folder, resume, trust
        self.playing: list[str] | None = None  # the specs that play, once there is a journal
        self._build_on(request.stored if request and request.builds_on else None)

    def run(
        self,
        workers: int | None = None,
        watch: Watcher = lambda *_: None,
        cluster: Cluster | None = None,
    ) -> Results:
        """Play what is left, and write the results. `watch` is called after every chunk.

        Nothing is written until every bot has loaded.
        """
        begun, self._found = self._begun(), self._look()
        if begun is None and self._is_finished():
            return self._earlier_results()
        request, plan = self._plan(begun)
        if self._source and not begun:
            before = read_whole(self._source)
            if differences(settings_of(plan), before["tournament"]) in ([], ["anchor"]):
                watch(plan, {})
                return self._anchor(self._source, before, plan)
        kept = keep(self._source, plan)
        unplayed = [n for n in range(len(plan.pairings)) if n not in kept.played]
        players = plan.players(unplayed)
        notices: list[str] = []
        with recording_warnings(notices):
            plan = request.entered(plan, players, self.trust, bool(begun or self._source))
        with self._writing() as folder:
            with Journal(folder / JOURNAL) as journal:
                if not begun:
                    source = RESULTS if self._in_place else self._source and self._source.absolute()
                    journal.begin(plan, {"source": source and str(source)})
                self.playing = [plan.entrants[number].spec for number in players]
                journal.add_warnings(*kept.warnings, *notices)
                if kept.why_not:
                    journal.warn(self._playing_again(kept.why_not))
                tallies = {number: Tally(plan, number) for number in unplayed}
                play_plan(
                    plan,
                    journal,
                    lambda outcome: tallies[outcome.chunk.pairing].add(outcome),
                    workers,
                    cluster,
                    watch=lambda: watch(plan, tallies),
                    is_settled=lambda number: number in kept.played or tallies[number].done,
                )
                played = [
                    kept.played.get(number) or Played.of(tallies[number], plan, number)
                    for number in range(len(plan.pairings))
                ]
                if plan.records:
                    self._write_records(folder / RECORDS, played, journal, kept)
                results = summarise(plan, played, journal.warnings())
            _write_results(results, folder)
            (folder / JOURNAL).unlink()  # last: until then a resume writes every file again
        return results

    def _build_on(self, source: Path | None) -> None:
        """`source` holds earlier results. It is only ever read as such."""
        own = self.folder and self.folder / RESULTS
        self._in_place = bool(source and own and source.resolve() == own.resolve())
        self._source = own if self._in_place else source

    def _look(self) -> list[object]:
        """What another command would change by writing here."""
        paths = [self.folder / name for name in (RESULTS, JOURNAL)] if self.folder else []
        return [(path, path.stat().st_mtime_ns) for path in paths if exists(path)]

    def _begun(self) -> dict[str, Any] | None:
        """The settings of the folder's unfinished tournament. Its source replaces the request's."""
        if self.folder is None:
            return None
        check_folder(self.folder, "tournament")
        if not exists(self.folder / JOURNAL):
            return None
        with Journal(self.folder / JOURNAL) as journal:
            plan, source = journal.plan(), journal.notes().get("source")
        if plan is None:
            return None
        if not (self.resume or self._in_place):
            raise CasinoError(
                f"{quoted_path(self.folder)} holds an unfinished tournament. Add --resume, or "
                "choose another --out."
            )
        self._build_on(self.folder / str(source) if source else None)
        return settings_of(plan)

    def _is_finished(self) -> bool:
        """Whether the folder's results are only to be shown. Refuses to write over any files."""
        if self.folder is None or self._in_place:
            return False
        if self.resume and exists(self.folder / RESULTS):
            return True
        where = quoted_path(self.folder)
        if self.request is None:
            raise CasinoError(f"{where} holds no tournament to resume. Name its agents.")
        for name in (RESULTS, CSV, PARTNERS, REPORT, RECORDS):
            if exists(self.folder / name):
                raise CasinoError(f"{where} already holds a {name}. Choose another --out.")
        return False

    def _earlier_results(self) -> Results:
        """If agents are named, those whose files are here must be the ones that played."""
        assert self.folder
        results = read_whole(self.folder / RESULTS)
        if self.request:
            plan = self.request.plan(results["tournament"], self.trust.everything)
            changed = not self.request.stored and any(map(_has_changed, plan.entrants))
            self._refuse(
                differences(settings_of(plan), results["tournament"]) or ["agents"] * changed
            )
        return results

    def _plan(self, begun: dict[str, Any] | None) -> tuple[Request, Plan]:
        request = self.request
        if request is None:
            assert self.folder and begun
            request = Request.stored_in(self.folder / JOURNAL, begun)
        plan = request.plan(begun, self.trust.everything)
        asked = settings_of(plan)
        if begun:
            self._refuse(differences(asked, begun))
        elif self._in_place:  # results are replaced only by ones that hold all their games
            assert self.folder
            before = read_whole(self.folder / RESULTS)["tournament"]
            asked |= {
                "agents": asked["agents"][: len(before["agents"])],
                "anchor": before.get("anchor"),
            }
            self._refuse(
                differences(asked, before),
                "Give only --add, --anchor and --out, and it keeps its own settings",
            )
        return request, plan

    def _refuse(self, different: list[str], fix: str | None = None) -> None:
        if not different:
            return
        assert self.folder
        instead = "for a new one, choose another --out"
        if exists(self.folder / JOURNAL) and exists(self.folder / RESULTS):
            instead = f"to give up what is being added, delete its {JOURNAL}"
        fix = fix or f"To go on with it, give only --resume and --out; {instead}"
        where = quoted_path(self.folder)
        raise CasinoError(f"The tournament in {where} differs in its {different[0]}. {fix}.")

    @contextmanager
    def _writing(self) -> Iterator[Path]:
        self.folder = folder = self.folder or claim_new_folder(DEFAULT_FOLDER)
        with locked(folder):
            check_folder(folder, "tournament")
            if self._look() != self._found:
                raise CasinoError(
                    f"Another command has written to {quoted_path(folder)}. Try again."
                )
            yield folder
        with suppress(OSError):
            (folder / LOCK).unlink()

    def _anchor(self, source: Path, before: Results, plan: Plan) -> Results:
        """Plays nothing, and so keeps no journal: after a failure the same command starts over."""
        results = anchored(before, plan)
        with self._writing() as folder, ExitStack() as on_failure:
            if not self._in_place:
                for name in (RECORDS, CSV, PARTNERS, REPORT):
                    on_failure.callback((folder / name).unlink, missing_ok=True)
                if plan.records and exists(source.with_name(RECORDS)):
                    _copy(source.with_name(RECORDS), folder / RECORDS)
            _write_results(results, folder)
            on_failure.pop_all()
        return results

    def _playing_again(self, why: str) -> str:
        """They are about to be replaced, and a bot with randomness of its own will differ."""
        message = f"The earlier pairings are played again, since {why}."
        if self._in_place and self._source and exists(self._source):
            message += f" The results so far are kept as {_back_up(self._source)}."
        return message

    def _write_records(
        self, path: Path, played: list[Played], journal: Journal, kept: Kept
    ) -> None:
        if self._in_place and is_damaged(path):
            journal.warn(f"Some of {RECORDS} could not be read. It is kept as {_back_up(path)}.")
        source = self._source and self._source.with_name(RECORDS)
        with writing_atomically(path) as file:
            write_records(file, played, journal, kept.played, source, self._in_place)


def _has_changed(entrant: Entrant) -> bool:
    with suppress(CasinoError):
        identity = identify(entrant.spec)
        return bool(identity.files and entrant.sha256 and not identity.matches(entrant.sha256))
    return False


def _write_results(results: Results, folder: Path) -> None:
    write_atomically(folder / CSV, csv_table(results).encode("utf-8-sig"))
    if results["partners"]:
        write_atomically(folder / PARTNERS, partners_table(results).encode("utf-8-sig"))
    write_atomically(folder / REPORT, html_report(results, folder).encode())
    write_json(folder / RESULTS, results)


def _back_up(path: Path) -> str:
    """Copy a file to `NAME.earlier.SUFFIX`, but never over another. Returns the copy's name."""
    marks = (f".earlier-{number}".removesuffix("-1") for number in itertools.count(1))
    copies = (path.with_stem(path.stem + mark) for mark in marks)
    copy = next(one for one in copies if not exists(one) or filecmp.cmp(path, one, shallow=False))
    _copy(path, copy)
    return copy.name


def _copy(path: Path, copy: Path) -> None:
    with path.open("rb") as source, writing_atomically(copy) as file:
        shutil.copyfileobj(source, file)
