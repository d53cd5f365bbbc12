"""Runs a learner to the end of its budget, with logs, evaluations, snapshots and checkpoints."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from casino_env import CasinoError, CasinoWarning
from casino_env.errors import SettingError
from casino_env.support.text import exists, quoted_path
from casino_env.support.yaml_files import Document

from ...arena.paired import Margin, margin_against
from ...network.model_file import load_model, write_model
from ...network.players import PolicyAgent
from ...support.callbacks import says_stop
from ..outcome import Callback, RunProgress, RunResult, stored_result
from ..selfplay.team import ALONE, Team
from .config import CONFIG_VERSION, Config, load_config
from .folder import RunFolder, writing
from .learner import Learner
from .logs import Logs, write_settings
from .metrics import MEMBERS, SPEED, Metrics
from .process import Stopped, deferred_signals, own_torch
from .result import write_result

# Decks for the curves, and other decks for the result. Training deals neither.
CURVE_SEED, FINAL_SEED = 2**70, 2**70 + 1


@dataclass
class Run:
    folder: RunFolder
    learner: Learner


@contextmanager
def new_run(
    config_path: Path, overrides: Sequence[str], name: str, out: Path | None, team: Team = ALONE
) -> Iterator[Run]:
    """Check a config, and only then make its folder."""
    with team.together():
        config, document = load_config(config_path, overrides)
        with document.blame(), own_torch():
            learner = Learner(config, team=team)
    warn_if_unversioned(config_path, document)
    learner.line_up()
    with ExitStack() as lock:
        folder = RunFolder(Path())
        with team.together():
            if team.leads:
                folder = lock.enter_context(RunFolder.claimed(name, out))
                with writing("start again"):
                    folder.write_config(learner.config.to_yaml())
        yield Run(team.gather(folder)[0], learner)


@contextmanager
def resumed_run(folder: RunFolder, overrides: Sequence[str], team: Team = ALONE) -> Iterator[Run]:
    """Go on from a run's checkpoint, with the config that it stored. Every rank reads both."""
    with ExitStack() as lock:
        with team.together():
            if team.leads:
                lock.enter_context(folder.locked())
        with team.together(), own_torch():
            learner = _resumed_learner(folder, overrides, team)
        learner.line_up()
        with team.together():
            if team.leads:
                folder.remove_partial_files()
                # A custom network's code may have moved with the run.
                if overrides or learner.config.network != load_config(folder.config)[0].network:
                    with writing():
                        folder.write_config(learner.config.to_yaml())
                _catch_up_model(folder, learner)
        yield Run(folder, learner)


def _resumed_learner(folder: RunFolder, overrides: Sequence[str], team: Team) -> Learner:
    config, document = load_config(folder.config, overrides)
    stored, checkpoint = load_config(folder.config)[0], None
    if exists(folder.checkpoint) or exists(folder.model):
        try:
            follow = not any(setting.strip().startswith("network") for setting in overrides)
            checkpoint = load_model(folder.checkpoint, code=config.network.custom, follow=follow)
        except CasinoError as error:
            raise CasinoError(
                f"{error} Or train on from the model: a new run with --set start_from=FOLDER."
            ) from None
    with document.blame():
        check_unchanged(config, stored)
        learner = Learner(config, checkpoint, team)
    if learner.league:
        learner.league.restore(folder.snapshots, learner.progress.decisions)
    return learner


def _catch_up_model(folder: RunFolder, learner: Learner) -> None:
    """A run that died between its last checkpoint and its model would never write that model."""
    with suppress(CasinoError):
        model = load_model(folder.model, code=learner.config.network.custom)
        if model.training.get("updates") == learner.progress.updates:
            return
    if exists(folder.checkpoint):
        with writing():
            write_model(folder.model, learner.model())


def check_unchanged(config: Config, stored: Config) -> None:
    """Refuse what a resumed run cannot change."""
    message = "A resumed run keeps its {}. Start a new run to change that."
    if config.training_rules.keys() != stored.training_rules.keys():
        raise SettingError(message.format("rules"), ("rules_mix" if config.rules_mix else "rules",))
    if config.network != stored.network.with_code(config.network.custom):
        raise SettingError(message.format("network"), ("network",))


def warn_if_unversioned(path: Path, document: Document) -> None:
    if "version" not in document.data:
        warnings.warn(
            f"{quoted_path(path)} names no version, so it has version 1's defaults. For the "
            f"stronger network and the newest shipped models, add `version: {CONFIG_VERSION}`.",
            CasinoWarning,
            stacklevel=2,
        )


def evaluate(learner: Learner, decks: int, seed: int) -> dict[str, Margin]:
    agent, rules = PolicyAgent(learner.policy), learner.config.rules
    return {
        spec: margin_against(agent, baseline, rules, decks, seed)
        for spec, baseline in learner.baselines.items()
    }


def train(run: Run, callback: Callback = lambda _: None) -> None:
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
        with own_torch(learner.threads.torch):
            with team.together():
                writer = _Writer(run) if team.leads else None
            saved = _save(run, writer)
        while not any(team.gather(bool(signals) or halted)) and learner.spent < 1:
            with own_torch(learner.threads.torch):
                progress, unsaved = _update(run, writer, saved)
                if unsaved >= learner.config.checkpoint_seconds:
                    saved = _save(run, writer)
            try:
                halted = team.leads and says_stop(callback(progress))
            except BaseException as error:
                halted, raised = True, error
        with own_torch(learner.threads.torch):
            _save(run, writer)
        number = max(team.gather(max(signals, default=0)))
    if raised:
        raise raised
    if number:
        raise Stopped(number, _unmeasured(run, finished=False))


def _update(run: Run, writer: "_Writer | None", saved: float) -> tuple[RunProgress, float]:
    """Learn once. Also returns the seconds since the last save."""
    learner, team, progress = run.learner, run.learner.team, run.learner.progress
    spent, decisions = learner.spent, progress.decisions
    clock = perf_counter()
    scalars = learner.learn()
    # Evaluation and saving are not charged to the budget.
    took, unsaved = max(team.gather((perf_counter() - clock, perf_counter() - saved)))
    progress.seconds += took
    scalars[SPEED] = (progress.decisions - decisions) / took
    every, times = learner.config.snapshot_every, learner.config.evaluation.times
    snapshot = every is not None and progress.decisions // every > decisions // every
    if snapshot and learner.league:
        learner.league.add(progress.decisions, learner.policy)
    with team.together():
        if writer:
            writer.note(scalars, int(learner.spent * times) > int(spent * times), snapshot)
    reached = progress.decisions, progress.seconds, min(learner.spent, 1.0)
    return RunProgress(
        run.folder.path, *reached, scalars, writer.margins if writer else {}
    ), unsaved


def finish(run: Run, margins: dict[str, Margin] | None = None) -> None:
    """Write the result of a run that has spent its budget. Without `margins`, measure them."""
    learner = run.learner
    with own_torch(learner.threads.torch):
        margins = margins or evaluate(learner, learner.config.evaluation.final_decks, FINAL_SEED)
    with writing():
        _tabulate(run)
        write_result(run.folder, learner, margins)


def result_of(run: Run) -> RunResult:
    """Finishes the run if that is due. Only the leader gets the margins."""
    result = _unmeasured(run, finished=run.learner.spent >= 1)
    if not (result.finished and run.learner.team.leads):
        return result
    stored = stored_result(run.folder)
    if not stored or stored.config != result.config:  # config.yaml may have been edited
        finish(run)
    return stored_result(run.folder) or result


def _unmeasured(run: Run, finished: bool) -> RunResult:
    config, done = run.learner.config.model_dump(mode="json"), run.learner.progress
    return RunResult(run.folder.path, config, finished, done.decisions, done.seconds)


class _Writer:
    """The leader's work between updates: evaluations, snapshots and logs."""

    def __init__(self, run: Run) -> None:
        self.folder, self.learner = run.folder, run.learner
        self.margins: dict[str, Margin] = {}
        done = run.learner.progress.decisions
        with writing():  # What was logged after the checkpoint is dropped, to leave one curve.
            run.folder.result.unlink(missing_ok=True)
            self.logs = Logs(run.folder.logs, done + 1 if done else 0)
            self.metrics = _tabulate(run)
        if not done:  # so that the curves show where it started
            self.note({}, run.learner.config.evaluation.times > 0, False)

    def note(self, scalars: dict[str, float], evaluation: bool, snapshot: bool) -> None:
        learner, decisions = self.learner, self.learner.progress.decisions
        if evaluation:
            self.margins = evaluate(learner, learner.config.evaluation.decks, CURVE_SEED)
            scalars |= {f"margin/{spec}": margin.mean for spec, margin in self.margins.items()}
        if snapshot and learner.league:
            ratings = learner.league.ratings()
            scalars |= {f"{MEMBERS}{name:012}": elo for name, elo in ratings.items()}
            scalars |= {"league/newest": ratings[decisions], "league/best": max(ratings.values())}
        with writing():
            if snapshot:
                write_model(self.folder.snapshot(decisions), learner.model())
            self.metrics.add(decisions, learner.progress.seconds, scalars)
            self.logs.add(scalars, decisions)


def _tabulate(run: Run) -> Metrics:
    """Bring the settings in TensorBoard, and `metrics.csv`, to where the learner stands."""
    done = run.learner.progress.decisions
    write_settings(run.folder.logs, run.learner.config.model_dump(mode="json"))
    return Metrics(run.folder, done + 1 if done else 0)


def _save(run: Run, writer: _Writer | None) -> float:
    """Returns the time."""
    checkpoint = run.learner.checkpoint()
    with run.learner.team.together(), writing():
        if writer:
            writer.logs.sync()
            write_model(run.folder.checkpoint, checkpoint)
            write_model(run.folder.model, run.learner.model())
    return perf_counter()
