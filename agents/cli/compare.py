"""`casino compare`: did a change to training help?"""

import sys
from typing import Annotated

import typer

from .closed_output import watching_output


@watching_output()  # it plays on if nobody reads the output
def compare(
    folders: Annotated[
        list[str],
        typer.Argument(
            metavar="FOLDER...",
            help="Runs, or folders of runs. The first run's setting is the reference.",
        ),
    ],
    out: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Where to write; by default a new folder in results/."),
    ] = None,
    deals: Annotated[
        str | None,
        typer.Option(metavar="N", help="Deals for a run against each opponent; 2000 by default."),
    ] = None,
    seed: Annotated[
        str | None, typer.Option(metavar="S", help="Fixes the decks; drawn at random by default.")
    ] = None,
    baselines: Annotated[
        list[str] | None,
        typer.Option(
            "--baseline",
            metavar="AGENT",
            help="An agent that every run plays; can be repeated. By default random and greedy. "
            "Your own bot runs in this process, with no time limit.",
        ),
    ] = None,
    rules: Annotated[
        str | None, typer.Option(metavar="R", help="The rules to play; by default the runs' own.")
    ] = None,
    gauntlet: Annotated[
        bool, typer.Option("--gauntlet", help="Play the other settings only against the reference.")
    ] = False,
    trust: Annotated[
        bool, typer.Option("--trust", help="Import the code of the runs' custom networks.")
    ] = False,
) -> None:
    """Find which training settings are stronger, over seeds as well as decks."""
    from casino_env import CasinoError
    from casino_env.support.text import printable, to_path

    from ..comparison.request import Request

    if out is not None and not out.strip():
        raise CasinoError("--out is empty. Name a folder, or leave it out.")
    request = Request.of(
        folders,
        baselines=baselines,
        rules=rules,
        deals=deals,
        seed=seed,
        gauntlet=gauntlet,
        trust=trust,
    )

    from ..arena.reports.terminal import ProgressDisplay, Terminal
    from ..comparison import results
    from ..comparison.folder import REPORT, check_unused, write_comparison
    from ..comparison.reports import print_comparison
    from ..support.shell import command

    folder = None if out is None else to_path(out)
    if folder:
        check_unused(folder)
    try:
        with ProgressDisplay() as progress:
            comparison = results.compare(
                request,
                lambda done, total: progress.show(f"{done:,} of {total:,} deals", done, total),
            )
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        raise typer.Exit(130) from None
    folder = write_comparison(comparison, folder)
    print_comparison(comparison, Terminal())
    print(f"\nReport:    {printable(folder / REPORT)}")
    print(f"Reproduce: {command('casino', 'compare', *comparison['arguments'])}")
