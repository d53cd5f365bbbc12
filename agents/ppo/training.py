"""Runs a learner to the end of its budget, with logs, evaluations, snapshots and checkpoints."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from torch.utils.tensorboard import SummaryWriter

from casino_env import CasinoError
from casino_env.errors import SettingError
from casino_env.text import exists

from ..arena.paired import Margin, margin_against
from .agent import PolicyAgent
from .config import load_config
from .learner import Learner
from .model_file import load_model, save_model
from .run_folder import RunFolder

# Decks for the curves, and other decks for the result. Training deals neither.
CURVE_SEED, FINAL_SEED = 2**70, 2**70 + 1

Reporter = Callable[[Learner, dict[str, Margin]], None]


@dataclass
class Run:
    folder: RunFolder
    learner: Learner


@contextmanager
def new_run(
    config_path: Path, overrides: Sequence[str], name: str, out: Path | None
) -> Iterator[Run]:
    """Check a config, and only then make its folder."""
    config, document = load_config(config_path, overrides)
    with document.blame():
        learner = Learner(config)
    folder = RunFolder.create(name, out)
    with folder.locked():
        RunFolder.check_unused(folder.path)  # another run may have come first
        folder.write_config(learner.config.to_yaml())
        folder.write_origin(name)
        yield Run(folder, learner)


@contextmanager
def resumed_run(folder: RunFolder, overrides: Sequence[str]) -> Iterator[Run]:
    """Go on from a run's checkpoint, with the config that it stored."""
    with folder.locked():
        config, document = load_config(folder.config, overrides)
        stored, checkpoint = load_config(folder.config)[0], None
        if exists(folder.checkpoint) or exists(folder.model):
            try:
                checkpoint = load_model(folder.checkpoint, code=config.network.custom)
            except CasinoError as error:
                raise CasinoError(
                    f"{error} Or train on from the model: a new run with --set start_from=FOLDER."
                ) from None
        with document.blame():
            if config.training_rules.keys() != stored.training_rules.keys():
                raise SettingError(_fixed("rules"), ("rules_mix" if config.rules_mix else "rules",))
            if config.network != stored.network.with_code(config.network.custom):
                raise SettingError(_fixed("network"), ("network",))
            learner = Learner(config, checkpoint)
        if learner.league:
            learner.league.restore(folder.snapshots, learner.progress.decisions)
        if overrides:
            folder.write_config(learner.config.to_yaml())
        yield Run(folder, learner)


def _fixed(key: str) -> str:
    return f"A resumed run keeps its {key}. Start a new run to change that."


def evaluate(learner: Learner, decks: int, seed: int) -> dict[str, Margin]:
    agent, rules = PolicyAgent(learner.policy), learner.config.rules
    return {
        spec: margin_against(agent, baseline, rules, decks, seed)
        for spec, baseline in learner.baselines.items()
    }


def train(run: Run, report: Reporter = lambda learner, margins: None) -> int | None:
    """Train until the budget is spent. If a signal stops it first, returns the signal's number."""
    learner, folder = run.learner, run.folder
    config, progress = learner.config, learner.progress
    times, every = config.evaluation.times, config.snapshot_every
    margins: dict[str, Margin] = {}
    # Scalars that were logged after the checkpoint are dropped, so a resumed run has one curve.
    logs = SummaryWriter(str(folder.logs), purge_step=progress.decisions + 1, flush_secs=5)
    with logs, _deferred_signals() as signals:
        _save(run)
        if times and not progress.updates:  # so that the curves show where it started
            for spec, margin in evaluate(learner, config.evaluation.decks, CURVE_SEED).items():
                logs.add_scalar(f"margin/{spec}", margin.mean, 0)
        saved = perf_counter()
        while learner.spent < 1 and not signals:
            spent, decisions = learner.spent, progress.decisions
            clock = perf_counter()
            scalars = learner.learn()
            took = perf_counter() - clock  # evaluation is not charged to the budget
            progress.seconds += took
            scalars["speed/decisions_per_second"] = (progress.decisions - decisions) / took
            if int(learner.spent * times) > int(spent * times):
                margins = evaluate(learner, config.evaluation.decks, CURVE_SEED)
                scalars |= {f"margin/{spec}": margin.mean for spec, margin in margins.items()}
            if every and progress.decisions // every > decisions // every:
                scalars |= _take_snapshot(run)
            for name, value in scalars.items():
                logs.add_scalar(name, value, progress.decisions)
            if clock - saved >= config.checkpoint_seconds:
                _save(run)
                saved = clock
            report(learner, margins)
        _save(run)
    return signals[0] if signals else None


def _take_snapshot(run: Run) -> dict[str, float]:
    """Save a snapshot. If there is a league it joins, and the ratings are returned."""
    learner, decisions = run.learner, run.learner.progress.decisions
    save_model(run.folder.snapshot(decisions), learner.model())
    if learner.league is None:
        return {}
    learner.league.add(decisions, learner.policy)
    ratings = learner.league.ratings()
    scalars = {f"league_members/{name:012}": elo for name, elo in ratings.items()}
    return scalars | {"league/newest": ratings[decisions], "league/best": max(ratings.values())}


def _save(run: Run) -> None:
    save_model(run.folder.checkpoint, run.learner.checkpoint())
    save_model(run.folder.model, run.learner.model())


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Note the first Ctrl-C or SIGTERM instead of stopping; a second one stops at once."""
    received: list[int] = []

    def note(number: int, frame: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
