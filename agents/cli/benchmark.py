"""`casino benchmark`: which algorithm learns most in the same CPU time?"""

from typing import TYPE_CHECKING, Annotated

import typer

from .evaluate import stopping
from .options import value
from .train import exiting_when_stopped

if TYPE_CHECKING:
    from ..benchmark.planning import Sweep
    from ..training.outcome import Callback, RunProgress


def benchmark(
    out: Annotated[
        str | None, value("DIR", "Where to write; by default a new folder in results/.")
    ] = None,
    add: Annotated[
        list[str] | None,
        value("FILE.py:CLASS", "Your algorithm, as one more row; also with --resume. Repeatable."),
    ] = None,
    drop: Annotated[
        list[str] | None,
        value("NAME", "With --resume, take out a row that --add brought. Repeatable."),
    ] = None,
    algorithms: Annotated[
        str | None, value("A,B", "The rows; by default ppo, dmc, mmd, nfsp and psro.")
    ] = None,
    rules: Annotated[
        str | None, value("A,B", "Of mini8, mini10 and classic; by default all.")
    ] = None,
    seeds: Annotated[
        str | None, value("N", "Runs of each algorithm in a game; 5 by default.")
    ] = None,
    scale: Annotated[
        str | None, value("X", "Multiplies a run's CPU time: 2 minutes in mini8, else 5.")
    ] = None,
    deals: Annotated[
        str | None, value("N", "Deals for a run against each opponent; 2000 by default.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override a key, such as mine.rate=0.1."),
    ] = None,
    workers: Annotated[str | None, value("N", "Runs at a time; one a core by default.")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the benchmark in --out.")
    ] = False,
    trust: Annotated[
        bool, typer.Option("--trust", help="Run the code that the benchmark's files name.")
    ] = False,
) -> None:
    """Train every algorithm with the same seeds and CPU time, and rank them in one report."""
    import sys
    from pathlib import Path

    from casino_env import CasinoError
    from casino_env.support.importing import require
    from casino_env.support.text import printable, to_int

    from ..benchmark.planning import planned
    from ..storage.files import claim_new_folder, out_folder
    from ..storage.trust import Trust
    from ..training.run.overrides import words_in
    from ..workers.pool import MAX_WORKERS

    require("torch", "train")
    from ..arena.reports.terminal import ProgressDisplay, Terminal
    from ..benchmark.folder import REPORT, begun_in, carry_out, check, to_go_on
    from ..benchmark.reports import print_benchmark
    from ..comparison.wording import counted
    from ..training.run.process import Stopped

    processes = None if workers is None else to_int(workers, "workers", 1, MAX_WORKERS)
    flags = {"rules": _listed(rules), "seeds": seeds, "scale": scale, "deals": deals}
    given = {key: text for key, text in flags.items() if text is not None}
    begun = begun_in(folder := out_folder(out), resume)
    plan = planned(begun, given, _listed(algorithms), add or (), drop or (), overrides or ())
    own = [*(add or ()), *(_listed(algorithms) or ()), *words_in(overrides or ())]
    trusted, usual = Trust.of(trust, own, own), Path("results/benchmark")
    check(plan, begun, folder or usual, trusted)
    folder = folder or claim_new_folder(usual)
    runs = len(plan.algorithms) * plan.seeds
    minutes = runs * sum(map(plan.seconds, plan.rules)) / 60
    work = f"{counted(runs, 'run')} a game, and {minutes:.3g} CPU minutes of training"
    print(f"{printable(folder)}: {work}.")

    found = None
    with stopping(), exiting_when_stopped() as while_read:
        try:
            with ProgressDisplay("Starting") as progress:

                def training(sweep: "Sweep") -> "Callback":
                    spent = {run.path: float(run.result.exists()) for run, _ in sweep.runs}
                    total = len(sweep.entry.algorithms) * plan.seeds

                    def note(run: "RunProgress") -> bool:
                        spent[run.folder] = run.spent
                        words = f"Training in {sweep.rules}: {run.folder.name}"
                        progress.show(words, sum(spent.values()), total)
                        return while_read(run)

                    return note

                found = carry_out(plan, folder, processes, trusted, training, progress.show)
        except CasinoError as error:
            cause = str(error).partition("\nTo try them again")[0]
            without = "\nTo go on without an added row, add --drop NAME." * (len(plan.kept) > 1)
            raise CasinoError(f"{cause}\nTo go on: {to_go_on(plan, folder)}{without}") from None
        except (KeyboardInterrupt, OSError) as stop:  # in place of a comparison's own way on
            stop.__notes__ = [f"To go on: {to_go_on(plan, folder)}"]
            raise
        except Stopped:
            print(f"Stopped and saved. To go on: {to_go_on(plan, folder)}", file=sys.stderr)
            raise
    if found:
        print_benchmark(found, Terminal())
        print(f"\nReport: {printable(folder / REPORT)}")


def _listed(text: str | None) -> list[str] | None:
    if text is None:
        return None
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))
