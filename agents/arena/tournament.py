"""Runs a tournament in a folder: from its first game, from a stop, or from earlier results."""

import itertools
import json
import os
import shutil
import warnings
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import filelock

from casino_env import CasinoError, CasinoWarning
from casino_env.support.text import quoted_path

from ..storage.files import claim_new_folder, naming, write_atomically
from ..support.notices import recording_warnings
from ..workers.cluster.address import Cluster, check_address
from .dispatch import play_chunks
from .earlier import CannotKeep, Kept, differences, keep, read_whole, settings_in
from .journal import Journal
from .plan import Chunk, Plan
from .reports.page import html_report
from .reports.spreadsheet import csv_table
from .request import Request, with_versions
from .results import RECORDS, RESULTS, Results, release, settings_of, summarise
from .tally import Tally

DEFAULT_FOLDER = Path("results/tournament")
JOURNAL, CSV, REPORT = "journal.sqlite", "results.csv", "report.html"
_LOCK, _REPLACED = ".lock", "results.earlier.json"

Tallies = Mapping[int, Tally]  # by the number of each pairing that is played
Watcher = Callable[[Plan, Tallies], None]


class Tournament:
    """`request` may be None on resuming. Without a `folder`, a new one is made under results/.

    A request may add to the results in the folder. They then stay as they are until its last game.
    """

    def __init__(self, request: Request | None, folder: Path | None, resume: bool = False) -> None:
        self.request, self.folder, self.resume = request, folder, resume
        source = request and request.source
        self._in_place = bool(
            source and folder and source.resolve() == (folder / RESULTS).resolve()
        )
        self._warnings: list[str] = []
        if folder is None and resume:
            raise CasinoError("--resume needs the tournament's folder. Add --out DIR.")
        if request is None and not (self.finished or self.resumable):
            raise CasinoError(f"{quoted_path(folder)} holds no tournament to resume.")
        self._check_folder()

    @property
    def finished(self) -> bool:
        """Whether the folder holds results, and nothing is to be added to them."""
        if self.folder is None or self._in_place or self.resumable:
            return False
        return (self.folder / RESULTS).exists()

    @property
    def resumable(self) -> bool:
        return self.folder is not None and (self.folder / JOURNAL).exists()

    def run(
        self, workers: int | None = None, watch: Watcher | None = None, ray: str | None = None
    ) -> Results:
        """Play what is left, here or on the cluster at `ray`, and write the results.

        `watch` is called after every chunk.
        """
        plan, ray = None, None if ray is None else check_address(ray)
        if self.request and not (self.finished or self.resumable):
            plan = self._new_plan(self.request)  # a bot that does not load leaves no folder behind
        self.folder = folder = self.folder or claim_new_folder(DEFAULT_FOLDER)
        if self.finished:
            return self._earlier_results(folder)
        with _locked(folder):
            if self.finished:  # by another process, since the look above
                return self._earlier_results(folder)
            self._check_folder()
            if plan:  # and another process may have added to the results
                self._check_extends(plan)
            with Journal(folder / JOURNAL) as journal:
                plan = self._agree_on_plan(journal, plan)
                kept = self._kept(plan, journal, folder)
                journal.add_warnings(*kept.warnings, *self._warnings)
                tallies = {
                    n: Tally(plan, n) for n in range(len(plan.pairings)) if n not in kept.played
                }
                _play(plan, tallies, journal, workers, ray, watch)
                whole = [kept.played.get(n) or tallies[n] for n in range(len(plan.pairings))]
                results = summarise(plan, whole, journal.warnings())
                if plan.records:
                    _write_records(folder / RECORDS, plan, journal, kept, tallies)
            write_atomically(folder / CSV, csv_table(results).encode("utf-8-sig"))
            write_atomically(folder / REPORT, html_report(results, folder).encode())
            write_atomically(folder / RESULTS, (json.dumps(results, indent=2) + "\n").encode())
            (folder / JOURNAL).unlink()  # last: until then a resume writes every file again
        with suppress(OSError):
            (folder / _LOCK).unlink()
        return results

    def _check_folder(self) -> None:
        if self.folder is None or self._in_place:
            return
        if self.resume and (self.finished or self.resumable):
            return
        where = quoted_path(self.folder)
        if self.resumable:
            raise CasinoError(
                f"{where} holds an unfinished tournament. Add --resume, or choose another --out."
            )
        if self.folder.exists() and not self.folder.is_dir():
            raise CasinoError(f"{where} is a file. Give --out a folder.")
        for name in (RESULTS, CSV, REPORT, RECORDS):
            if (self.folder / name).exists():
                raise CasinoError(f"{where} already holds a {name}. Choose another --out.")

    def _plan(self, request: Request, earlier: dict[str, Any] | None = None) -> Plan:
        with recording_warnings(self._warnings):
            return request.plan(earlier)

    def _new_plan(self, request: Request) -> Plan:
        plan = self._plan(request)
        self._check_extends(plan)
        return plan

    def _check_extends(self, plan: Plan) -> None:
        """Results are replaced only by ones that hold all their games."""
        if self.folder is None or not self._in_place:
            return
        asked, before = settings_of(plan), settings_in(read_whole(self.folder / RESULTS))
        asked |= {"agents": asked["agents"][: len(before["agents"])], "anchor": before["anchor"]}
        if different := differences(asked, before):
            raise CasinoError(
                f"The tournament in {quoted_path(self.folder)} differs in its {different[0]}. "
                "Give only --add, --anchor and --out, and it keeps its own settings."
            )

    def _earlier_results(self, folder: Path) -> Results:
        self._check_folder()
        results = read_whole(folder / RESULTS)
        if self.request:
            earlier = settings_in(results)
            self._check_same(self.request.plan(earlier), earlier)
        return results

    def _agree_on_plan(self, journal: Journal, plan: Plan | None) -> Plan:
        stored = journal.plan()
        if stored is None:
            if self.request is None:
                raise CasinoError("That tournament never began. Name its agents again.")
            plan, source = plan or self._new_plan(self.request), self.request.source
            journal.begin(
                plan, release(), Path(RESULTS) if self._in_place else source and source.absolute()
            )
            return plan
        begun = with_versions(settings_of(stored))
        plan = self._plan(self.request or Request.from_settings(begun), begun)
        self._check_same(plan, begun)
        return plan

    def _check_same(self, plan: Plan, begun: dict[str, Any]) -> None:
        if different := differences(settings_of(plan), begun):
            assert self.folder
            instead = "for a new one, choose another --out"
            if self.resumable and (self.folder / RESULTS).exists():
                instead = f"to give up what is being added, delete its {JOURNAL}"
            raise CasinoError(
                f"The tournament in {quoted_path(self.folder)} differs in its {different[0]}. To "
                f"go on with it, give only --resume and --out; {instead}."
            )

    def _kept(self, plan: Plan, journal: Journal, folder: Path) -> Kept:
        if (source := journal.source()) is None:
            return Kept()
        try:
            return keep(folder / source, plan)
        except CannotKeep as why:
            message = f"The earlier pairings are played again, since {why}."
        # They are about to be replaced, and a bot with randomness of its own will play differently.
        if not source.is_absolute() and (folder / source).exists():
            shutil.copy(folder / source, folder / _REPLACED)
            message += f" The results so far are kept as {_REPLACED}."
        _warn(journal, message)
        return Kept()


def _warn(journal: Journal, message: str) -> None:
    journal.add_warnings(message)
    warnings.warn(message, CasinoWarning, stacklevel=2)


def _play(
    plan: Plan,
    tallies: Tallies,
    journal: Journal,
    workers: int | None,
    ray: str | None,
    watch: Watcher | None,
) -> None:
    def catch_up(*pairings: int) -> None:
        """Outcomes arrive in any order, and wait in the journal for their turn."""
        for pairing in pairings:
            tally = tallies[pairing]
            while not tally.done and (outcome := journal.get(pairing, tally.decks)):
                tally.add(outcome)
        if watch:
            watch(plan, tallies)

    def unplayed() -> Iterator[Chunk]:
        for pairing, tally in tallies.items():
            for first in range(tally.decks, plan.decks, plan.chunk_size(pairing)):
                if tally.done:
                    break
                if journal.get(pairing, first) is None:
                    yield plan.chunk(pairing, first)

    catch_up(*tallies)
    outcomes = play_chunks(plan, unplayed(), workers, Cluster.of(ray), partial(_warn, journal))
    with closing(outcomes):
        for outcome in outcomes:
            journal.add(outcome)
            catch_up(outcome.chunk.pairing)
            if all(tally.done for tally in tallies.values()):
                break


def _write_records(path: Path, plan: Plan, journal: Journal, kept: Kept, tallies: Tallies) -> None:
    """A chunk at a time, as they can outgrow memory; and beside `path`, which `kept` may read."""
    unfinished = path.with_name(f".{path.name}.partial")
    with naming(path), unfinished.open("wb") as file, closing(kept.lines()) as lines:
        for pairing in range(len(plan.pairings)):
            if played := kept.played.get(pairing):
                file.writelines(itertools.islice(lines, played.figures["games"]))
                continue
            for first in range(0, tallies[pairing].decks, plan.chunk_size(pairing)):
                outcome = journal.get(pairing, first)
                assert outcome
                file.write(zlib.decompress(outcome.records))
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / _LOCK).acquire(timeout=0)
    except filelock.Timeout:
        message = f"A tournament is running in {quoted_path(folder)}. Choose another --out."
        raise CasinoError(message) from None
    with held:
        yield
