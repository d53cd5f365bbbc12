"""Runs a tournament in a folder, from its first game or from where it was stopped."""

import json
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import filelock

from casino_env import CasinoError, Rules
from casino_env.support.text import quoted_path

from ..support.cores import usable_cores
from ..support.storage import claim_new_folder, write_atomically
from .journal import Journal
from .plan import Chunk, Plan
from .reports.page import html_report
from .reports.spreadsheet import csv_table
from .request import Request, with_versions
from .results import RESULTS, Results, read_results, release, settings_of, summarise
from .tally import Tally
from .workers.cluster import pool as cluster
from .workers.cluster.address import check_address
from .workers.process_pool import play_chunks

DEFAULT_FOLDER = Path("results/tournament")
JOURNAL, CSV, REPORT, RECORDS = "journal.sqlite", "results.csv", "report.html", "games.jsonl"
_LOCK = ".lock"

Watcher = Callable[[Plan, Sequence[Tally]], None]


class Tournament:
    """`request` may be None on resuming. Without a `folder`, a new one is made under results/."""

    def __init__(self, request: Request | None, folder: Path | None, resume: bool = False) -> None:
        self.request, self.folder, self.resume = request, folder, resume
        if folder is None and resume:
            raise CasinoError("--resume needs the tournament's folder. Add --out DIR.")
        if request is None and not (self.finished or self.resumable):
            raise CasinoError(f"{quoted_path(folder)} holds no tournament to resume.")
        self._check_folder()

    @property
    def finished(self) -> bool:
        return self.folder is not None and (self.folder / RESULTS).exists()

    @property
    def resumable(self) -> bool:
        return self.folder is not None and (self.folder / JOURNAL).exists() and not self.finished

    def run(
        self, workers: int | None = None, watch: Watcher | None = None, ray: str | None = None
    ) -> Results:
        """Play what is left, here or on the cluster at `ray`, and write the results.

        `watch` is called after every chunk.
        """
        plan, ray = None, None if ray is None else check_address(ray)
        if self.request and not (self.finished or self.resumable):
            plan = self.request.plan()  # a bot that does not load leaves no folder behind
        self.folder = folder = self.folder or claim_new_folder(DEFAULT_FOLDER)
        if self.finished:
            return self._earlier_results(folder)
        with _locked(folder):
            if self.finished:  # by another process, since the look above
                return self._earlier_results(folder)
            self._check_folder()
            with Journal(folder / JOURNAL) as journal:
                plan = self._agree_on_plan(journal, plan)
                tallies = _play(plan, journal, workers, ray, watch)
                results = summarise(plan, tallies)
                if plan.records:
                    _write_records(folder / RECORDS, journal, tallies)
            write_atomically(folder / CSV, csv_table(results).encode("utf-8-sig"))
            write_atomically(folder / REPORT, html_report(results).encode())
            # Last, because it marks the tournament as finished.
            write_atomically(folder / RESULTS, (json.dumps(results, indent=2) + "\n").encode())
            (folder / JOURNAL).unlink()
        with suppress(OSError):
            (folder / _LOCK).unlink()
        return results

    def _check_folder(self) -> None:
        if self.folder is None or (self.resume and (self.finished or self.resumable)):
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

    def _earlier_results(self, folder: Path) -> Results:
        self._check_folder()
        results = read_results(folder)
        try:
            html_report(results)  # it reads every entry
        except (LookupError, TypeError, AttributeError):
            raise CasinoError(
                f"{quoted_path(folder / RESULTS)} is damaged. Play it again with another --out."
            ) from None
        if self.request:
            earlier = with_versions(results["tournament"])
            # Options declared since the results were written have their defaults.
            earlier = earlier | {"rules": Rules.load(earlier["rules"]).to_dict()}
            self._check_same(settings_of(self.request.plan(earlier)), earlier)
        return results

    def _agree_on_plan(self, journal: Journal, plan: Plan | None) -> Plan:
        stored = journal.plan()
        if stored is None:
            if self.request is None:
                raise CasinoError("That tournament never began. Name its agents again.")
            plan = plan or self.request.plan()
            journal.begin(plan, release())
            return plan
        begun = with_versions(settings_of(stored))
        plan = (self.request or Request.from_settings(begun)).plan(begun)
        self._check_same(settings_of(plan), begun)
        return plan

    def _check_same(self, asked: dict[str, object], begun: dict[str, object]) -> None:
        if different := [key for key in asked if asked[key] != begun.get(key)]:
            raise CasinoError(
                f"The tournament in {quoted_path(self.folder)} differs in its {different[0]}. To "
                "go on with it, give only --resume and --out; for a new one, choose another --out."
            )


def _play(
    plan: Plan, journal: Journal, workers: int | None, ray: str | None, watch: Watcher | None
) -> list[Tally]:
    tallies = [Tally(plan) for _ in plan.pairings]

    def catch_up(*pairings: int) -> None:
        """Outcomes arrive in any order, and wait in the journal for their turn."""
        for pairing in pairings:
            tally = tallies[pairing]
            while not tally.done and (outcome := journal.get(pairing, tally.decks)):
                tally.add(outcome)
        if watch:
            watch(plan, tallies)

    def unplayed() -> Iterator[Chunk]:
        for pairing, tally in enumerate(tallies):
            for first in range(tally.decks, plan.decks, plan.chunk_size(pairing)):
                if tally.done:
                    break
                if journal.get(pairing, first) is None:
                    yield plan.chunk(pairing, first)

    catch_up(*range(len(tallies)))
    if ray is None:
        outcomes = play_chunks(plan, unplayed(), workers or usable_cores())
    else:
        outcomes = cluster.play_chunks(plan, unplayed(), workers, ray)
    with closing(outcomes):
        for outcome in outcomes:
            journal.add(outcome)
            catch_up(outcome.chunk.pairing)
            if all(tally.done for tally in tallies):
                break
    return tallies


def _write_records(path: Path, journal: Journal, tallies: Sequence[Tally]) -> None:
    """In place and a chunk at a time: they can outgrow memory, and a resume writes them again."""
    with path.open("wb") as file:
        for pairing, tally in enumerate(tallies):
            for first in range(0, tally.decks, tally.plan.chunk_size(pairing)):
                outcome = journal.get(pairing, first)
                assert outcome
                file.write(zlib.decompress(outcome.records))
        file.flush()
        os.fsync(file.fileno())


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
