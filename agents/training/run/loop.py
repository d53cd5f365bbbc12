"""Runs a learner to the end of its budget, with logs, evaluations, snapshots and checkpoints."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter, process_time

from casino_env import CasinoError
from casino_env.support.text import exists

from ...arena.match import Margin
from ...storage.models import read_model
from ...storage.runs import MEMBERS, SPEED
from ...storage.trust import Trust
from ...support.callbacks import says_stop
from ..outcome import Callback, RunProgress, RunResult
from ..selfplay.team import ALONE, Team
from . import measures
from .config import Config, Evaluation
from .folder import RunFolder, writing
from .learner import Learner
from .logs import Logs, write_settings
from .metrics import Metrics
from .overrides import Draft
from .process import Stopped, deferred_signals
from .result import stored_result, write_result
from .resuming import Stored
from .sections import check_unread

_LEAST_SECONDS = 1e-3  # for a round that a coarse CPU clock, such as Windows', does not see


@dataclass
class OpenRun:
    folder: RunFolder
    learner: Learner
    exact: dict[int, dict[str, float]] = field(default_factory=dict)  # by the number of updates

    def exploitabilities(self) -> dict[str, float]:
        """The result's is that of the curves' last point, and takes seconds."""
        if (updates := self.learner.progress.updates) not in self.exact:
            self.exact = {updates: measures.exploitabilities(self.learner)}
        return self.exact[updates]


@contextmanager
def new_run(
    config: Config, draft: Draft, out: Path | None, team: Team = ALONE
) -> Iterator[OpenRun]:
    """Check a config, and only then make its folder."""
    with team.together():
        check_unread([(config, draft)])
        with draft.blame():
            learner = Learner(config, team=team)
    learner.line_up()
    with ExitStack() as lock:
        folder = RunFolder(Path())
        with team.together():
            if team.leads:
                folder = lock.enter_context(RunFolder.claimed(draft.path, out))
                with writing("start again"):
                    folder.write_config(learner.config.to_yaml())
        yield OpenRun(team.gather(folder)[0], learner)


@contextmanager
def resumed_run(
    folder: RunFolder, overrides: Sequence[str], trust: Trust, team: Team = ALONE
) -> Iterator[OpenRun]:
    """Go on from a run's checkpoint, with the config that it stored. Every rank reads both."""
    with ExitStack() as lock:
        with team.together():
            if team.leads:
                lock.enter_context(folder.locked())
        with team.together():
            stored = Stored.read(folder, overrides)
            stored.check(folder, trust)
            check_unread([(stored.config, stored.draft)])
            with stored.draft.blame():
                learner = Learner(stored.config, stored.checkpoint, team)
            learner.restore_league(folder.snapshots_until(learner.progress.decisions))
        learner.line_up()
        with team.together(), writing():
            if team.leads:
                if stored.draft.flags:  # overrides, or code that has moved with the run
                    folder.write_config(learner.config.to_yaml())
                _catch_up_model(folder, learner)
        yield OpenRun(folder, learner)


def _catch_up_model(folder: RunFolder, learner: Learner) -> None:
    """A run that died between its last checkpoint and its model would never write that model."""
    with suppress(CasinoError):
        if read_model(folder.model).training.get("updates") == learner.progress.updates:
            return
    if exists(folder.checkpoint):
        with learner.between_rounds():
            learner.write_model(folder.model)


def train(run: OpenRun, callback: Callback = lambda _: None) -> None:
    """Train until the budget is spent, or the leader's callback or a signal stops it; then save.

    Ranks pool their clocks and signals, so they all make the same updates.

    Raises:
        Stopped: After a signal.
    """
    learner, team = run.learner, run.learner.team
    if learner.spent >= 1:
        return
    halted, raised = False, None
    with deferred_signals() as signals:
        with team.together(), learner.between_rounds():
            writer = _Writer(run) if team.leads else None
        saved = _save(run, writer)
        while not any(team.gather(bool(signals) or halted)) and learner.spent < 1:
            progress, unsaved = _update(run, writer, saved)
            if unsaved >= learner.config.checkpoint_seconds:
                saved = _save(run, writer)
            try:
                halted = team.leads and says_stop(callback(progress))
            except BaseException as error:
                halted, raised = True, error
        _save(run, writer)
        number = max(team.gather(max(signals, default=0)))
    if raised:
        raise raised
    if number:
        raise Stopped(number, _unmeasured(run, finished=False))


def _update(run: OpenRun, writer: "_Writer | None", saved: float) -> tuple[RunProgress, float]:
    """Learn once. Also returns the seconds since the last save."""
    learner, team, progress = run.learner, run.learner.team, run.learner.progress
    spent, decisions = learner.spent, progress.decisions
    clock, cpu = perf_counter(), process_time()
    scalars = learner.learn()
    # Evaluation and saving are not charged to the budget.
    times = team.gather((perf_counter() - clock, perf_counter() - saved, process_time() - cpu))
    took, unsaved, _ = max(times)
    if learner.config.budget.cpu_seconds:
        took = max(sum(own for _, _, own in times), _LEAST_SECONDS)
    progress.seconds += took
    scalars[SPEED] = (progress.decisions - decisions) / took
    every, points = learner.config.snapshot_every, learner.config.evaluation.times
    snapshot = every is not None and progress.decisions // every > decisions // every
    with team.together(), learner.between_rounds():
        if snapshot and learner.league:
            learner.league.add(progress.decisions, learner.player())
        if writer:
            writer.note(scalars, int(learner.spent * points) > int(spent * points), snapshot)
    reached = progress.decisions, progress.seconds, min(learner.spent, 1.0)
    margins = writer.margins if writer else {}
    return RunProgress(run.folder.path, *reached, scalars, margins), unsaved


def finish(run: OpenRun, margins: dict[str, Margin] | None = None) -> None:
    """Write the result of a run that has spent its budget. Without `margins`, measure them."""
    learner, decks = run.learner, run.learner.config.evaluation.final_decks
    with learner.between_rounds():
        margins = margins or measures.margins(learner, decks, measures.FINAL_SEED)
        exploitability = run.exploitabilities()
    with writing():
        _tabulate(run)
        write_result(run.folder, learner, margins, exploitability)


def result_of(run: OpenRun) -> RunResult:
    """Finishes the run if that is due. Only the leader gets the margins."""
    result = _unmeasured(run, finished=run.learner.spent >= 1)
    if not (result.finished and run.learner.team.leads):
        return result
    stored, asked = stored_result(run.folder), run.learner.config.evaluation
    # Nothing else in config.yaml can have been edited, or the run would have been refused.
    if not stored or Evaluation.parse(stored.config.get("evaluation")) != asked:
        finish(run)
    return stored_result(run.folder) or result


def _unmeasured(run: OpenRun, finished: bool) -> RunResult:
    config, done = run.learner.settings, run.learner.progress
    return RunResult(run.folder.path, config, finished, done.decisions, done.seconds)


class _Writer:
    """The leader's work between updates: evaluations, snapshots and logs."""

    def __init__(self, run: OpenRun) -> None:
        self.run, self.folder, self.learner = run, run.folder, run.learner
        self.margins: dict[str, Margin] = {}
        done = run.learner.progress.decisions
        with writing():  # What was logged after the checkpoint is dropped, to leave one curve.
            run.folder.result.unlink(missing_ok=True)
            self.metrics = _tabulate(run)
            self.logs = Logs(run.folder.logs, done + 1 if done else 0)
        if not done:  # so that the curves show where it started
            self.note({}, run.learner.config.evaluation.times > 0, False)

    def note(self, scalars: dict[str, float], evaluation: bool, snapshot: bool) -> None:
        learner, decisions = self.learner, self.learner.progress.decisions
        if evaluation:
            decks = learner.config.evaluation.decks
            self.margins = measures.margins(learner, decks, measures.CURVE_SEED)
            scalars |= {f"margin/{name}": margin.mean for name, margin in self.margins.items()}
            won = measures.shares_won(learner, decks, measures.CURVE_SEED)
            scalars |= {f"won/{name}": share for name, share in won.items()}
            exact = self.run.exploitabilities()
            scalars |= {f"exploitability/{name}": value for name, value in exact.items()}
        if snapshot and learner.league:
            ratings = learner.league.ratings(learner.temperature)
            scalars |= {f"{MEMBERS}{name:012}": elo for name, elo in ratings.items()}
            scalars |= {"league/newest": ratings[decisions], "league/best": max(ratings.values())}
        with writing():
            if snapshot:
                learner.write_model(self.folder.snapshot(decisions))
            self.metrics.add(decisions, learner.progress.seconds, scalars)
            self.logs.add(scalars, decisions)


def _tabulate(run: OpenRun) -> Metrics:
    """Bring the settings in TensorBoard, and `metrics.csv`, to where the learner stands."""
    done = run.learner.progress.decisions
    write_settings(run.folder.logs, run.learner.settings)
    return Metrics(run.folder.metrics, done + 1 if done else 0)


def _save(run: OpenRun, writer: _Writer | None) -> float:
    """Returns the time."""
    learner, games = run.learner, run.learner.gather_games()
    with learner.team.together(), learner.between_rounds(), writing():
        if writer:
            writer.logs.sync()
            writer.metrics.sync()
            learner.write_checkpoint(run.folder.checkpoint, games)
            learner.write_model(run.folder.model)
    return perf_counter()
