"""What a training run shows: a progress bar, the result, and the commands to go on with."""

import os
import sys
from collections.abc import Callable

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from casino_env import Rules
from casino_env.support.text import printable

from ..arena.paired import Margin
from ..support.shell import command
from ..training.learner import Learner
from ..training.loop import Run, finish, train
from .closed_output import SIGPIPE, watching_output


def model_spec(run: Run) -> str:
    """The spec that loads a run's model."""
    path = run.folder.path
    spec = str(path) if len(path.parts) > 1 else f".{os.sep}{path}"  # not an agent's name
    return spec + ":trust=true" * (run.learner.config.network.custom is not None)


def train_with_progress(run: Run, *resume_with: object) -> None:
    """Train to the end of the budget. After Ctrl-C or a closed pipe, save, and exit."""
    with watching_output() as output_closed:
        signal = _train_and_show(run, resume_with, output_closed)
    if signal:
        raise typer.Exit(128 + signal)


def _train_and_show(
    run: Run, resume_with: tuple[object, ...], output_closed: Callable[[], bool]
) -> int | None:
    learner, path = run.learner, run.folder.path
    if not learner.team.leads:
        return train(run) if learner.spent < 1 else None
    if learner.spent >= 1:
        print("This run has spent its budget. To train on, add a larger --set budget.seconds=N.")
        return None
    start = "Resuming" if learner.progress.updates else "Training"
    tables = list(learner.config.training_rules)
    rules = f"a mix of {len(tables)} rules" if len(tables) > 1 else tables[0]
    device, ranks = learner.policy.device, learner.team.size
    where = f"{ranks} ranks on {device.type}" if ranks > 1 else f"on {device}"
    print(f"{start} {printable(path)}: {rules}, {where}")
    print(f"Watch it with: {command('tensorboard', '--logdir', path)}", flush=True)
    console = Console(stderr=True)
    columns = (BarColumn(16), TaskProgressColumn(), TimeRemainingColumn(compact=True))
    status = TextColumn("{task.description}", markup=False)
    tenths = int(10 * learner.spent)
    with Progress(*columns, status, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)

        def report(learner: Learner, margins: dict[str, Margin]) -> int | None:
            nonlocal tenths
            done, spent = learner.progress, min(learner.spent, 1)
            text = f"{done.decisions / 1e6:.2f}M decisions, {done.decisions / done.seconds:,.0f}/s"
            for spec, margin in list(margins.items())[-1:]:
                text += f", {margin.mean:+.1f} vs {printable(spec)}"
            bar.update(task, completed=spent, description=text)
            if not console.is_terminal and int(10 * spent) > tenths:  # a log gets plain lines
                tenths = int(10 * spent)
                print(f"{spent:4.0%}  {text}", file=sys.stderr, flush=True)
            return SIGPIPE if output_closed() else None

        signal = train(run, report)
    if signal is not None:
        print(f"Stopped and saved after {learner.progress.decisions:,} decisions. To go on:")
        print("  " + command("casino", *(resume_with or ("train", path)), "--resume"))
        if ranks > 1:
            print("Or add --resume under torchrun, with any number of ranks.")
    else:
        done = learner.progress
        print(f"Trained for {done.decisions:,} decisions, {done.seconds:.0f} s.")
    return signal


def print_result(run: Run) -> None:
    config = run.learner.config
    decks = config.evaluation.final_decks
    if run.learner.baselines:
        print(
            f"\nPoints a deal on {decks * config.rules.sides:,} new deals (95% intervals):",
            flush=True,
        )
    margins = finish(run)["margins"]
    for spec, margin in margins.items():
        name = printable(spec).ljust(max(map(len, margins)))
        print(f"  against {name}  {Margin(margin['margin'], margin['half_width'], decks)}")
    spec, rules = model_spec(run), str(run.learner.model().rules)
    own_rules = rules != str(Rules())
    print(f"\nThe model is {printable(run.folder.model)}. To use it:")
    print(
        "  "
        + command("casino", "evaluate", "greedy", "mcts", spec, *["--rules", rules] * own_rules)
    )
    rules_argument = f"rules={rules!r}, " * own_rules
    print(f"  gymnasium.make('casino_env:Casino-v0', {rules_argument}opponent={spec!r})")
