"""What a training run shows: a progress bar, the result, and the commands to go on with."""

import os
import sys

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from casino_env import Rules
from casino_env.support.text import printable

from ...storage.models import read_model
from ...storage.trust import trust_flag
from ...support.shell import command
from ..outcome import Callback, RunProgress, RunResult
from .loop import OpenRun, train
from .process import Stopped


class Bars(Progress):
    """On a terminal, a bar for the whole and any that are added. Elsewhere, a line each tenth."""

    def __init__(self, spent: float) -> None:
        console = Console(stderr=True)
        super().__init__(
            BarColumn(16),
            TaskProgressColumn(),
            TimeRemainingColumn(compact=True),
            TextColumn("{task.description}", markup=False),
            console=console,
            disable=console.is_jupyter or not console.is_terminal,
            redirect_stdout=Console().is_terminal,  # or a file's lines would go to the terminal
        )
        self._whole, self._tenths = self.add_task("", total=1), int(10 * spent)

    def show(self, spent: float, text: str) -> None:
        self.update(self._whole, completed=spent, description=text)
        if self.disable and int(10 * spent) > self._tenths:
            self._tenths = int(10 * spent)
            print(f"{spent:4.0%}  {text}", file=sys.stderr, flush=True)


def describe(progress: RunProgress) -> str:
    rate = progress.decisions / (progress.seconds or 1)
    text = f"{progress.decisions / 1e6:.2f}M decisions, {rate:,.0f}/s"
    for spec, margin in list(progress.margins.items())[-1:]:
        text += f", {margin.mean:+.1f} vs {printable(spec)}"
    return text


def train_aloud(run: OpenRun, callback: Callback, *resume_with: object) -> None:
    """`loop.train`, for the leader."""
    learner, path = run.learner, run.folder.path
    if learner.spent >= 1:
        key = f"budget.{'cpu_' * bool(learner.config.budget.cpu_seconds)}seconds"
        print(f"This run has spent its budget. To train on, add a larger --set {key}=N.")
        return
    start = "Resuming" if learner.progress.updates else "Training"
    tables = list(learner.config.training_rules)
    rules = f"a mix of {len(tables)} rules" if len(tables) > 1 else tables[0]
    device, ranks, done = learner.device, learner.team.size, learner.progress
    where = f"{ranks} ranks on {device.type}" if ranks > 1 else f"on {device}"
    print(f"{start} {printable(path)}: {learner.name} on {rules}, {where}")
    print(f"Watch it with: {command('tensorboard', '--logdir', path)}", flush=True)

    def report(progress: RunProgress) -> object:
        bars.show(progress.spent, describe(progress))
        return callback(progress)

    def say_stopped() -> None:
        print(f"Stopped and saved after {done.decisions:,} decisions. To go on:")
        trust = trust_flag(learner.config.specs(), learner.config.code().values())
        print("  " + command("casino", *(resume_with or ("train", path)), "--resume", *trust))
        if ranks > 1:
            print("Or add --resume under torchrun, with any number of ranks.")

    try:
        with Bars(learner.spent) as bars:
            train(run, report)
    except Stopped:
        say_stopped()
        raise
    if learner.spent < 1:
        say_stopped()
    else:
        print(f"Trained for {done.decisions:,} decisions, {done.seconds:.0f} s.", flush=True)


def print_result(run: OpenRun, result: RunResult) -> None:
    model, path = read_model(run.folder.model), run.folder.path
    if result.margins:
        deals = next(iter(result.margins.values())).deals
        print(f"\nPoints a deal on {deals:,} new deals (95% intervals):")
        width = max(map(len, result.margins))
        for spec, margin in result.margins.items():
            print(f"  against {printable(spec):<{width}}  {margin}")
    if exact := result.exploitability:
        print(
            f"\nExact exploitability: {exact['as_it_plays']:.3f} points a deal as it plays, and "
            f"{exact['sampled']:.3f} sampled."
        )
    spec = str(path) if len(path.parts) > 1 else f".{os.sep}{path}"  # not an agent's name
    spec += ":trust=true" * bool(model.code)
    rules = str(model.rules)
    own_rules = rules != str(Rules())
    print(f"\nThe model is {printable(run.folder.model)}. To use it:")
    print(
        "  "
        + command("casino", "evaluate", "greedy", "mcts", spec, *["--rules", rules] * own_rules)
    )
    rules_argument = f"rules={rules!r}, " * own_rules
    print(f"  gymnasium.make('casino_env:Casino-v0', {rules_argument}opponent={spec!r})")
