"""A process that trains one run after another.

It is sent a `Job`, and answers with a `Report`. Each report but a run's last is answered with
whether to go on. Waiting for that is not charged to the budget.
"""

import os
import pickle
import shutil
import traceback
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from casino_env import CasinoError, CasinoWarning
from casino_env.support.importing import summary

from ...workers.cluster.shipping import FOLDER, ROOT
from ...workers.hosting.processes import Link
from ..outcome import RunProgress
from ..run import loop
from ..run.folder import RunFolder
from ..run.process import Stopped

_REPORT_SECONDS = 0.5

Files = dict[str, bytes]  # by their paths in a run's folder
Stage = Enum("Stage", ["TRAINING", "MEASURING", "ENDED"])  # a run is saved before it is measured


class Luggage(NamedTuple):
    """What a run needs on a node of a cluster, where paths start with `ROOT`."""

    overrides: list[str]
    current_folder: str
    files: Files


class Job(NamedTuple):
    folder: str
    luggage: Luggage | None = None


@dataclass
class Report:
    stage: Stage = Stage.TRAINING
    updates: list[RunProgress] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    files: Files = field(default_factory=dict)  # those that a node has saved since its last report
    error: str = ""


def serve(link: Link) -> None:
    root = str(Path(FOLDER).resolve())
    while True:
        _Trainer(link, pickle.loads(link.receive()), root).work()


def read_files(folder: RunFolder, paths: Iterable[Path] | None = None) -> Files:
    """By default, all that resuming needs."""
    paths = (folder.config, *_saved_files(folder)) if paths is None else paths
    return {path.relative_to(folder.path).as_posix(): path.read_bytes() for path in paths}


def _saved_files(folder: RunFolder) -> dict[Path, tuple[int, int]]:
    """With their times and sizes, in an order for copying: none is ahead of those before it."""
    logs, snapshots = folder.logs.glob("events.*"), folder.snapshots.glob("*.safetensors")
    last = (folder.metrics, folder.checkpoint, folder.model, folder.result)
    stats = {path: path.stat() for path in (*sorted(logs), *snapshots, *last) if path.exists()}
    return {path: (stat.st_mtime_ns, stat.st_size) for path, stat in stats.items()}


class _Trainer:
    def __init__(self, link: Link, job: Job, root: str) -> None:
        self._link, self._luggage, self._root = link, job.luggage, root
        self._folder = RunFolder(Path(job.folder.replace(ROOT, root)))
        self._report, self._reported = Report(), monotonic()
        self._sent: dict[Path, tuple[int, int]] = {}

    def work(self) -> None:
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
        self._report.error = error.replace(self._root, "")
        self._send(Stage.ENDED)

    def _train(self) -> None:
        overrides = self._unpack(self._luggage) if self._luggage else []
        with loop.resumed_run(self._folder, overrides) as run:
            if self._ask(Stage.TRAINING):
                loop.train(run, self._note)
                if run.learner.spent >= 1 and self._ask(Stage.MEASURING):
                    loop.finish(run)

    def _note(self, progress: RunProgress) -> bool:
        self._report.updates.append(progress)
        return monotonic() - self._reported < _REPORT_SECONDS or self._ask(Stage.TRAINING)

    def _ask(self, stage: Stage) -> bool:
        self._send(stage)
        return pickle.loads(self._link.receive())

    def _send(self, stage: Stage) -> None:
        report, self._report, self._reported = self._report, Report(), monotonic()
        report.stage = stage
        if self._luggage:
            saved = _saved_files(self._folder)
            changed = [path for path, stamp in saved.items() if stamp != self._sent.get(path)]
            if self._folder.checkpoint in changed or stage is not Stage.TRAINING:
                report.files, self._sent = read_files(self._folder, changed), saved
            if stage is Stage.ENDED:
                shutil.rmtree(self._folder.path, ignore_errors=True)
        self._link.send(report)

    def _unpack(self, luggage: Luggage) -> list[str]:
        os.chdir(luggage.current_folder.replace(ROOT, self._root))
        shutil.rmtree(self._folder.path, ignore_errors=True)  # a dead worker's
        for name, data in luggage.files.items():
            (path := self._folder.path / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        self._sent = _saved_files(self._folder)
        return [setting.replace(ROOT, self._root) for setting in luggage.overrides]
