"""What a sweep shows: a bar for the whole and for each run in progress, and then the results."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.progress import TaskID

from casino_env import CasinoError
from casino_env.support.text import exists, printable

from ...storage.models import read_model
from ...storage.trust import trust_flag
from ...support.shell import command
from ..outcome import RunProgress, RunResult
from ..run.display import Bars, describe
from ..run.folder import RunFolder


class SweepDisplay:
    def __init__(self, sweep: RunFolder, runs: Sequence[RunFolder], verbose: bool) -> None:
        self._path, self._verbose = sweep.path, verbose
        self._spent = {run: float(exists(run.result)) for run in runs}
        self._finished = int(sum(self._spent.values()))
        self._bars: Bars | None = None
        self._tasks: dict[RunFolder, TaskID] = {}

    @contextmanager
    def showing(self, left: int, on_ray: bool) -> Iterator[None]:
        if not self._verbose:
            yield
            return
        runs = len(self._spent)
        count = f"{left} of {runs} runs" if left < runs else f"{runs} run{'s' * (runs > 1)}"
        print(f"Training {printable(self._path)}: {count}{', on Ray' * on_ray}")
        print(f"Watch it with: {command('tensorboard', '--logdir', self._path)}", flush=True)
        with Bars(self._finished / runs) as self._bars:
            self._show_whole(self._bars)
            yield

    def advance(self, run: RunFolder, progress: RunProgress) -> None:
        if bars := self._bars:
            self._spent[run] = progress.spent
            if run not in self._tasks:
                self._tasks[run] = bars.add_task("", total=1)
            text = f"{run.path.name}: {describe(progress)}"
            bars.update(self._tasks[run], completed=progress.spent, description=text)
            self._show_whole(bars)

    def end(self, run: RunFolder, error: str | None) -> None:
        if bars := self._bars:
            if run in self._tasks:
                bars.remove_task(self._tasks.pop(run))
            self._finished += exists(run.result)
            if error:
                self._spent[run] = 1.0
                cause = printable(error.splitlines()[-1])
                print(f"{run.path.name} failed: {cause}", file=sys.stderr, flush=True)
            self._show_whole(bars)

    def conclude(self, results: Sequence[RunResult], go_on: str | None) -> None:
        if not self._verbose:
            return
        finished = [result for result in results if result.finished]
        if go_on:
            print(f"Stopped and saved, with {len(finished)} of {len(results)} runs finished.")
            print(f"To go on:\n  {go_on}")
        elif finished:
            print("\nPoints a deal on new decks, with 95% intervals over the decks alone:")
            width = max(len(result.folder.name) for result in finished)
            for result in sorted(finished, key=_setting_and_seed):
                text = f"  {result.folder.name:<{width}}  {result.decisions / 1e6:6.2f}M decisions"
                for spec, margin in list(result.margins.items())[-1:]:
                    text += f"  {margin} against {printable(spec)}"
                print(text)
            trust = trust_flag(code=[name for run in finished for name in _network_code(run)])
            print("\nTo compare them over seeds:")
            print("  " + command("casino", "compare", self._path, *trust))

    def _show_whole(self, bars: Bars) -> None:
        runs = len(self._spent)
        bars.show(sum(self._spent.values()) / runs, f"{self._finished} of {runs} runs finished")


def _network_code(result: RunResult) -> tuple[str, ...]:
    try:
        return read_model(result.folder).code
    except CasinoError:  # a comparison leaves that run out
        return ()


def _setting_and_seed(result: RunResult) -> tuple[str, int]:
    return result.folder.name.rpartition("seed-")[0], result.config["seed"]
