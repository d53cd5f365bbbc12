"""`casino compare`: did a change to training help?"""

from typing import Annotated

import typer

from .closed_output import watching_output
from .evaluate import stopping
from .options import value


@watching_output()  # it plays on if nobody reads the output
def compare(
    folders: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FOLDER...",
            help="Runs, or folders of runs. The first run's setting is the reference. Or a "
            "comparison.json, to reproduce it.",
            show_default=False,
        ),
    ] = None,
    out: Annotated[
        str | None, value("DIR", "Where to write; by default a new folder in results/.")
    ] = None,
    deals: Annotated[
        str | None, value("N", "Deals for a run against each opponent; 2000 by default.")
    ] = None,
    seed: Annotated[str | None, value("S", "Fixes the decks; drawn at random by default.")] = None,
    baselines: Annotated[
        list[str] | None,
        typer.Option(
            "--baseline",
            metavar="AGENT",
            help="An agent that every run plays; can be repeated. By default random and greedy.",
        ),
    ] = None,
    rules: Annotated[str | None, value("R", "The rules to play; by default the runs' own.")] = None,
    gauntlet: Annotated[
        bool, typer.Option("--gauntlet", help="Play the other settings only against the reference.")
    ] = False,
    time_limit: Annotated[
        str | None, value("SECONDS", "For a move of your own bot; 10 by default, 120 for text:.")
    ] = None,
    workers: Annotated[
        str | None, value("N", "Processes to play in; one a core by default.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the comparison in --out.")
    ] = False,
    trust: Annotated[
        bool,
        typer.Option("--trust", help="Run the code that the runs' models or a comparison name."),
    ] = False,
) -> None:
    """Find which training settings are stronger, over seeds as well as decks."""
    from casino_env.support.text import printable, to_int

    from ..comparison.request import Request
    from ..storage.files import out_folder

    asked = out_folder(out)
    request = Request.of(
        folders or (),
        baselines=baselines,
        rules=rules,
        deals=deals,
        seed=seed,
        gauntlet=gauntlet,
        time_limit=time_limit,
        trust=trust,
    )

    from ..arena.reports.terminal import ProgressDisplay, Terminal
    from ..comparison.folder import REPORT, compare
    from ..comparison.reports import print_comparison
    from ..comparison.wording import reproduce
    from ..workers.pool import MAX_WORKERS

    processes = None if workers is None else to_int(workers, "workers", 1, MAX_WORKERS)
    with stopping(), ProgressDisplay("Reading the runs") as progress:
        comparison, folder = compare(request, asked, resume, processes, progress.show)
    print_comparison(comparison, Terminal())
    print(f"\nReport:    {printable(folder / REPORT)}")
    print(f"Reproduce: {reproduce(comparison, folder)}")
