"""A process that trains one run after another.

It answers each run with `Report`s. The first gets the run's `Luggage` in reply on a node, and the
others but the last whether to go on. Waiting for that is not charged to the budget.
"""

import shutil
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from time import monotonic

from casino_env import CasinoError, CasinoWarning
from casino_env.support.importing import summary

from ...storage.trust import Trust
from ...workers.cluster.shipping import Mirror
from ...workers.hosting.processes import Link
from ...workers.pool import ask, serve_jobs
from ..outcome import RunProgress
from ..run import loop
from ..run.folder import RunFolder
from ..run.process import Stopped
from .luggage import Files, Stamps, read_files, saved_files

_REPORT_SECONDS = 0.5

# A run is saved before it is measured.
Stage = Enum("Stage", ["ARRIVING", "TRAINING", "MEASURING", "ENDED"])


@dataclass
class Report:
    stage: Stage = Stage.ARRIVING
    updates: list[RunProgress] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    files: Files = field(default_factory=dict)  # those that a node has saved since its last report
    error: str = ""


def serve(link: Link) -> None:
    serve_jobs(link, partial(_trainer, link))


@contextmanager
def _trainer(link: Link, folder_on_node: str | None) -> Iterator[Callable[[RunFolder], Report]]:
    mirror = Mirror(folder_on_node) if folder_on_node else None
    yield lambda folder: _Trainer(link, folder, mirror).work()


class _Trainer:
    def __init__(self, link: Link, folder: RunFolder, mirror: Mirror | None) -> None:
        self._link, self._folder, self._mirror = link, folder, mirror
        self._overrides: list[str] = []
        self._sent: Stamps = {}
        if mirror:
            self._folder, self._overrides = ask(link, Report()).unpack(mirror)
            self._sent = saved_files(self._folder)
        self._report, self._reported = Report(), monotonic()

    def work(self) -> Report:
        error = ""
        try:
            with warnings.catch_warnings(action="default", category=CasinoWarning):
                warnings.showwarning = lambda text, *_, **__: self._report.warnings.append(
                    str(text)
                )
                self._train()
        except Stopped as stop:
            error = f"Signal {stop.number} stopped it, and it was saved."
        except CasinoError as failure:
            error = str(failure)
        except OSError as failure:
            error = summary(failure)
        except Exception:
            error = traceback.format_exc().strip()
        self._report.error = self._mirror.hide(error) if self._mirror else error
        report = self._next_report(Stage.ENDED)
        if self._mirror:
            shutil.rmtree(self._folder.path, ignore_errors=True)
        return report

    def _train(self) -> None:
        trust = Trust(everything=True)  # the sweep has checked what its runs name
        with loop.resumed_run(self._folder, self._overrides, trust) as run:
            if self._ask(Stage.TRAINING):
                loop.train(run, self._note)
                if run.learner.spent >= 1 and self._ask(Stage.MEASURING):
                    loop.finish(run)

    def _note(self, progress: RunProgress) -> bool:
        self._report.updates.append(progress)
        return monotonic() - self._reported < _REPORT_SECONDS or self._ask(Stage.TRAINING)

    def _ask(self, stage: Stage) -> bool:
        return ask(self._link, self._next_report(stage))

    def _next_report(self, stage: Stage) -> Report:
        report, self._report, self._reported = self._report, Report(), monotonic()
        report.stage = stage
        if self._mirror:
            saved = saved_files(self._folder)
            changed = [path for path, stamp in saved.items() if stamp != self._sent.get(path)]
            if self._folder.checkpoint in changed or stage is not Stage.TRAINING:
                report.files, self._sent = read_files(self._folder, changed), saved
        return report
