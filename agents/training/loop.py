"""Runs a learner to the end of its budget, with logs, evaluations, snapshots and checkpoints."""

import errno
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

from casino_env import CasinoError, CasinoWarning
from casino_env.errors import SettingError
from casino_env.support.text import exists, quoted_path

from ..arena.paired import Margin, margin_against
from ..network.model_file import load_model, save_model
from ..network.players import PolicyAgent
from ..ppo.team import ALONE, Team
from .config import CONFIG_VERSION, load_config
from .learner import Learner
from .logs import Logs, write_settings
from .metrics import MEMBERS, SPEED, Metrics
from .result import read_result, write_result
from .run_folder import RunFolder

# Decks for the curves, and other decks for the result. Training deals neither.
CURVE_SEED, FINAL_SEED = 2**70, 2**70 + 1

# Called after each update. Like a signal's handler it may stop the run, by returning that number.
Reporter = Callable[[Learner, dict[str, Margin]], int | None]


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
        with document.blame():
            learner = Learner(config, team=team)
    if "version" not in document.data:
        warnings.warn(
            f"{quoted_path(config_path)} names no version, so it has version 1's defaults. For "
            f"the stronger network and the newest shipped models, add `version: {CONFIG_VERSION}`.",
            CasinoWarning,
            stacklevel=2,
        )
    learner.line_up()
    with ExitStack() as lock:
        folder = RunFolder(Path())
        with team.together():
            if team.leads:
                folder = RunFolder.create(name, out)
                lock.enter_context(folder.locked())
                RunFolder.check_unused(folder.path)  # another run may have come first
                folder.remove_partial_files()
                with _writing("start again"):
                    folder.write_origin(name)
                    folder.write_config(learner.config.to_yaml())
        yield Run(team.gather(folder)[0], learner)


@contextmanager
def resumed_run(folder: RunFolder, overrides: Sequence[str], team: Team = ALONE) -> Iterator[Run]:
    """Go on from a run's checkpoint, with the config that it stored. Every rank reads both."""
    with ExitStack() as lock:
        with team.together():
            if team.leads:
                lock.enter_context(folder.locked())
        with team.together():
            learner = _resumed_learner(folder, overrides, team)
        learner.line_up()
        with team.together():
            if team.leads:
                folder.remove_partial_files()
                # A custom network's code may have moved with the run.
                if overrides or learner.config.network != load_config(folder.config)[0].network:
                    with _writing():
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
        if config.training_rules.keys() != stored.training_rules.keys():
            raise SettingError(_fixed("rules"), ("rules_mix" if config.rules_mix else "rules",))
        if config.network != stored.network.with_code(config.network.custom):
            raise SettingError(_fixed("network"), ("network",))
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
        with _writing():
            save_model(folder.model, learner.model())


def _fixed(key: str) -> str:
    return f"A resumed run keeps its {key}. Start a new run to change that."


def evaluate(learner: Learner, decks: int, seed: int) -> dict[str, Margin]:
    agent, rules = PolicyAgent(learner.policy), learner.config.rules
    return {
        spec: margin_against(agent, baseline, rules, decks, seed)
        for spec, baseline in learner.baselines.items()
    }


def train(run: Run, report: Reporter = lambda learner, margins: None) -> int | None:
    """Train until the budget is spent. If a signal stops it first, returns the signal's number.

    Ranks pool their clocks and signals, so they all make the same updates.
    """
    learner, team, progress = run.learner, run.learner.team, run.learner.progress
    with _deferred_signals() as signals:
        with team.together():
            writer = _Writer(run) if team.leads else None
        _save(run, writer)
        saved = perf_counter()
        while not (stop := max(team.gather(max(signals, default=0)))) and learner.spent < 1:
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
                    if number := report(learner, writer.margins):
                        signals.append(number)
            if unsaved >= learner.config.checkpoint_seconds:
                _save(run, writer)
                saved = perf_counter()
        _save(run, writer)
    return stop or None


def finish(run: Run, margins: dict[str, Margin] | None = None) -> dict[str, Any]:
    """The result of a run that has spent its budget, measured and written if it has none."""
    if margins is not None or not exists(run.folder.result):
        margins = margins or evaluate(
            run.learner, run.learner.config.evaluation.final_decks, FINAL_SEED
        )
        with _writing():
            _tabulate(run)
            write_result(run.folder, run.learner, margins)
    return read_result(run.folder) or {}


class _Writer:
    """The leader's work between updates: evaluations, snapshots and logs."""

    def __init__(self, run: Run) -> None:
        self.folder, self.learner = run.folder, run.learner
        self.margins: dict[str, Margin] = {}
        done = run.learner.progress.decisions
        with _writing():  # What was logged after the checkpoint is dropped, to leave one curve.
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
        with _writing():
            if snapshot:
                save_model(self.folder.snapshot(decisions), learner.model())
            self.metrics.add(decisions, learner.progress.seconds, scalars)
            self.logs.add(scalars, decisions)


def _tabulate(run: Run) -> Metrics:
    """Bring the settings in TensorBoard, and `metrics.csv`, to where the learner stands."""
    done = run.learner.progress.decisions
    write_settings(run.folder.logs, run.learner.config.model_dump(mode="json"))
    return Metrics(run.folder, done + 1 if done else 0)


def _save(run: Run, writer: _Writer | None) -> None:
    checkpoint = run.learner.checkpoint()
    with run.learner.team.together(), _writing():
        if writer:
            writer.logs.sync()
            save_model(run.folder.checkpoint, checkpoint)
            save_model(run.folder.model, run.learner.model())


@contextmanager
def _writing(then: str = "add --resume: the last checkpoint is kept") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Put that right"
        raise CasinoError(
            f"Cannot write {quoted_path(error.filename)}: {error.strerror}. {fix}, and {then}."
        ) from None


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Note Ctrl-C, SIGTERM or a closed terminal instead of stopping. Then Ctrl-C stops at once.

    Another SIGTERM does not: schedulers, `timeout` and `torchrun` may each send their own.
    """
    received: list[int] = []

    def note(number: int, frame: object) -> None:
        if received and number == signal.SIGINT:
            raise KeyboardInterrupt
        received.append(number)

    in_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, note) for number in numbers if in_main}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
