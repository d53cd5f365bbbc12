"""Trains a sweep's unfinished runs. One that fails does not stop the others."""

import functools
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from casino_env import CasinoError, CasinoWarning
from casino_env.support.text import exists, printable

from ...storage.trust import trust_flag
from ...support.callbacks import says_stop
from ...support.cores import usable_cores
from ...support.shell import command
from ...workers.cluster.address import Cluster, ClusterError
from ...workers.cluster.crew import RayCrew
from ...workers.pool import ATTEMPTS, Answer, Crew, Deaths, LocalCrew, Pool
from ..outcome import Callback, RunProgress, RunResult
from ..request import Request
from ..run.config import Config
from ..run.folder import RunFolder, writing
from ..run.hardware import wants_gpu
from ..run.process import Stopped, deferred_signals
from ..run.result import stored_result
from ..run.resuming import Stored
from . import worker
from .display import SweepDisplay
from .luggage import Luggage, pack, store_files
from .planning import named_by, new_plan, resumed_plan
from .worker import Report, Stage


def run_sweep(request: Request, callback: Callback, verbose: bool) -> list[RunResult]:
    """Raises `Stopped` after a signal, and `CasinoError` at the end if any run failed."""
    cluster = Cluster.of(request.ray, request.send, verbose)
    with ExitStack() as held:
        if request.resume:
            sweep = RunFolder(request.source)
            held.enter_context(sweep.locked())
            plan = resumed_plan(request, sweep)
        else:
            plan = new_plan(request)
            sweep = held.enter_context(RunFolder.claimed(request.source, request.out))
        plan.write(sweep)
        runs = dict(plan.runs(sweep))
        flags = [*trust_flag(*named_by(plan, sweep)), *(cluster.flags if cluster else ())]
        go_on = command("casino", "train", sweep.path, "--resume", *flags)
        display = SweepDisplay(sweep, list(runs), verbose)
        schedule = _Schedule((run for run in runs if not exists(run.result)), display, callback)
        try:
            schedule.run(cluster, request.workers)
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


def runs_at_once(configs: Sequence[Config]) -> int:
    """On this machine."""
    on_gpu = any(map(wants_gpu, configs))
    return 1 if on_gpu else max(usable_cores() // _cores_a_run(configs), 1)


def _cores_a_run(configs: Sequence[Config]) -> int:
    alone = usable_cores()  # for a run that was planned for a GPU, and so has no share
    return max(max(config.threads or alone, config.stepping_threads or 0) for config in configs)


class _Schedule:
    """A dead worker's run goes on from its last checkpoint."""

    def __init__(
        self, runs: Iterable[RunFolder], display: SweepDisplay, callback: Callback
    ) -> None:
        self.signals: list[int] = []
        self.raised: Exception | None = None  # by the callback
        self.errors: dict[RunFolder, str] = {}
        self._runs, self._display, self._callback = list(runs), display, callback
        self._halted = False
        self._unsaved: set[RunFolder] = set()  # those that ending their workers would set back
        self._latest: dict[RunFolder, RunProgress] = {}
        self._locks: dict[RunFolder, ExitStack] = {}  # of the runs that are on nodes
        self._warn = functools.cache(functools.partial(warnings.warn, category=CasinoWarning))

    @property
    def stopping(self) -> bool:
        return bool(self._halted or self.signals)

    def run(self, cluster: Cluster | None, most: int | None) -> None:
        configs = dict[RunFolder, Config]()
        for run in self._runs:
            with self._failing_alone(run):
                configs[run] = Stored.read(run).config
        if not (planned := list(configs.values())):
            return
        with deferred_signals() as self.signals, ExitStack() as held:
            crew: Crew = LocalCrew(worker.__name__, runs_at_once(planned))
            runs, folder_on_node = iter(configs), None
            if cluster:
                packer, cpus = pack(planned), _cores_a_run(planned)
                crew = RayCrew(worker.__name__, cluster, packer, self._warn, cpus)
                runs, folder_on_node = self._locked(runs, held), packer.folder
            held.callback(crew.close)
            held.enter_context(self._display.showing(len(planned), cluster is not None))
            for answer in (pool := Pool(crew, folder_on_node, runs, most)):
                if answer:
                    self._handle(pool, answer)
                if self.stopping:
                    pool.stop(keep=self._unsaved)

    def result(self, run: RunFolder, config: Config) -> RunResult:
        if finished := stored_result(run):
            return finished
        at = self._latest.get(run, RunProgress(run.path, 0, 0.0, 0.0))
        return RunResult(run.path, config.model_dump(mode="json"), False, at.decisions, at.seconds)

    def _locked(self, runs: Iterable[RunFolder], held: ExitStack) -> Iterator[RunFolder]:
        """A node can lock only its copy of a folder."""
        for run in runs:
            with self._failing_alone(run):
                self._locks[run] = lock = held.enter_context(ExitStack())
                lock.enter_context(run.locked())
                yield run

    def _handle(self, pool: Pool[RunFolder], answer: Answer[RunFolder]) -> None:
        run, report = answer.job, answer.content
        if isinstance(report, Deaths):
            why = f"Its process died {ATTEMPTS} times. If memory ran out, use fewer --workers."
            return self._end(run, why)
        if isinstance(report, Exception):
            return self._end(run, f"{answer.where}{report}")
        self._take(run, report)
        if answer.done:
            error = report.error and answer.where + report.error
            return self._end(run, None if self.stopping else error)
        (self._unsaved.add if report.stage is Stage.TRAINING else self._unsaved.discard)(run)
        pool.reply(run, Luggage.of(run) if report.stage is Stage.ARRIVING else not self.stopping)

    def _take(self, run: RunFolder, report: Report) -> None:
        with writing():
            store_files(run, report.files)
        for message in report.warnings:
            self._warn(message)
        for progress in report.updates:
            self._latest[run] = progress = replace(progress, folder=run.path)
            self._display.advance(run, progress)
            if not self._halted:
                try:
                    self._halted = says_stop(self._callback(progress))
                except Exception as error:
                    self.raised, self._halted = error, True

    @contextmanager
    def _failing_alone(self, run: RunFolder) -> Iterator[None]:
        try:
            yield
        except CasinoError as error:
            self._end(run, str(error))

    def _end(self, run: RunFolder, error: str | None) -> None:
        self._locks.pop(run, ExitStack()).close()
        if error:
            self.errors[run] = error
        self._display.end(run, error)
