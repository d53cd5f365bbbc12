"""Trains a sweep's unfinished runs. One that fails does not stop the others."""

import itertools
import warnings
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace

from casino_env import CasinoError, CasinoWarning
from casino_env.support.text import exists, printable

from ...support.callbacks import says_stop
from ...support.shell import command
from ...workers.cluster.address import check_address
from ...workers.cluster.connection import ClusterError
from ...workers.process_pool import ATTEMPTS
from ..outcome import Callback, RunProgress, RunResult, stored_result
from ..request import MAX_RUNS, Request
from ..run.config import Config, load_config
from ..run.folder import RunFolder, writing
from ..run.process import Stopped, deferred_signals
from .display import SweepDisplay
from .plan import new_plan, resumed_plan
from .pools import LocalPool, News, RayPool, open_pool
from .worker import Report, Stage


def run_sweep(request: Request, callback: Callback, verbose: bool) -> list[RunResult]:
    """Raises `Stopped` after a signal, and `CasinoError` at the end if any run failed."""
    ray = None if request.ray is None else check_address(request.ray)
    with ExitStack() as held:
        if request.resume:
            sweep = RunFolder(request.source)
            held.enter_context(sweep.locked())
            plan = resumed_plan(request, sweep)
        else:
            plan = new_plan(request)
            sweep = held.enter_context(RunFolder.claimed(request.source.stem, request.out))
        with writing("try again"):
            plan.write(sweep)
        runs = dict(plan.runs(sweep))
        go_on = command("casino", "train", sweep.path, "--resume", *["--ray", ray] * bool(ray))
        display = SweepDisplay(sweep, list(runs), verbose)
        schedule = _Schedule((run for run in runs if not exists(run.result)), display, callback)
        try:
            schedule.run(ray, request.workers or MAX_RUNS)
        except ClusterError as error:
            raise CasinoError(
                f"{error}\nEach run's last checkpoint is kept, and without --ray the rest train "
                f"here.\nTo go on: {go_on}"
            ) from None
        results = [schedule.result(*run) for run in runs.items()]
    display.conclude(results, go_on if schedule.stopping else None)
    if schedule.signals:
        raise Stopped(max(schedule.signals), results)
    if schedule.raised:
        raise schedule.raised
    if failed := schedule.errors:
        causes = "".join(f"{printable(run.path.name)}: {why}\n" for run, why in failed.items())
        raise CasinoError(
            f"{len(failed)} of {len(runs)} runs failed.\n{causes}To try them again: {go_on}"
        )
    return results


@dataclass
class _Busy:
    run: RunFolder
    until_done: ExitStack
    unsaved: bool = False  # whether ending its worker would lose anything


class _Schedule:
    """A run goes to a worker only once that is ready, so none waits behind a busy node."""

    def __init__(
        self, runs: Iterable[RunFolder], display: SweepDisplay, callback: Callback
    ) -> None:
        self.signals: list[int] = []
        self.raised: Exception | None = None  # by the callback
        self.errors: dict[RunFolder, str] = {}
        self._display, self._callback, self._halted = display, callback, False
        self._waiting = deque(runs)
        self._coming: set[int] = set()
        self._busy: dict[int, _Busy] = {}
        self._latest: dict[RunFolder, RunProgress] = {}
        self._deaths = Counter[RunFolder | None]()  # None for workers that had no run yet
        self._held = ExitStack()  # so that an error frees the runs' locks
        self._warned: set[str] = set()

    @property
    def stopping(self) -> bool:
        return bool(self._halted or self.signals)

    def run(self, ray: str | None, most: int) -> None:
        configs = []
        for run in list(self._waiting):
            try:
                configs.append(load_config(run.config)[0])
            except CasinoError as error:
                self._waiting.remove(run)
                self._end(run, str(error))
        if not configs:
            return
        with (
            deferred_signals() as self.signals,
            self._held,
            open_pool(configs, ray) as pool,
            self._display.showing(len(configs), ray),
        ):
            slots = itertools.count()
            while self._busy or (self._waiting and not self.stopping):
                room = min(pool.capacity, most) - len(self._busy)
                while not self.stopping and len(self._coming) < min(room, len(self._waiting)):
                    self._coming.add(slot := next(slots))
                    pool.hire(slot)
                with writing():
                    event = pool.receive()
                if event and event[0] in self._coming | self._busy.keys():
                    self._handle(pool, *event)
                for slot, busy in list(self._busy.items()):
                    if self.stopping and not busy.unsaved:
                        self._release(pool, slot)

    def result(self, run: RunFolder, config: Config) -> RunResult:
        if finished := stored_result(run):
            return finished
        at = self._latest.get(run, RunProgress(run.path, 0, 0.0, 0.0))
        return RunResult(run.path, config.model_dump(mode="json"), False, at.decisions, at.seconds)

    def _handle(self, pool: LocalPool | RayPool, slot: int, news: Report | News) -> None:
        self._coming.discard(slot)
        if news is News.DEAD:
            return self._bury(self._release(pool, slot))
        if isinstance(news, Report):
            busy = self._busy[slot]
            self._take(busy.run, news)
            if news.stage is not Stage.ENDED:
                busy.unsaved = news.stage is Stage.TRAINING
                return pool.send(slot, not self.stopping)
            self._busy.pop(slot).until_done.close()
            self._end(busy.run, None if self.stopping else news.error)
        while self._waiting and not self.stopping:
            busy = self._busy[slot] = _Busy(self._waiting.popleft(), ExitStack())
            self._held.push(busy.until_done)
            try:
                return pool.start(slot, busy.run, busy.until_done)
            except CasinoError as error:
                self._busy.pop(slot).until_done.close()
                self._end(busy.run, str(error))
        pool.dismiss(slot)

    def _take(self, run: RunFolder, report: Report) -> None:
        for message in report.warnings:
            if message not in self._warned:
                self._warned.add(message)
                warnings.warn(message, CasinoWarning, stacklevel=1)
        for progress in report.updates:
            self._latest[run] = progress = replace(progress, folder=run.path)
            self._display.advance(run, progress)
            if not self._halted:
                try:
                    self._halted = says_stop(self._callback(progress))
                except Exception as error:
                    self.raised, self._halted = error, True

    def _release(self, pool: LocalPool | RayPool, slot: int) -> RunFolder | None:
        pool.dismiss(slot)
        if busy := self._busy.pop(slot, None):
            busy.until_done.close()
        return busy.run if busy else None

    def _bury(self, run: RunFolder | None) -> None:
        """A dead worker's run goes on from its last checkpoint."""
        self._deaths[run] += 1
        if run and self._deaths[run] < ATTEMPTS:
            self._waiting.appendleft(run)
        elif run:
            self._end(
                run, f"Its process died {ATTEMPTS} times. If memory ran out, use fewer --workers."
            )
        elif self._deaths[run] == ATTEMPTS:
            raise ClusterError(f"Ray's workers died {ATTEMPTS} times while starting. See its logs.")

    def _end(self, run: RunFolder, error: str | None) -> None:
        if error:
            self.errors[run] = error
        self._display.end(run, error)
