"""`casino evaluate`: a tournament, from its arguments to its report."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from .closed_output import watching_output
from .options import value
from .reporting import plain_errors


def evaluate(
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="AGENT AGENT...",
            help="Agent specs (see `casino agents`). Or one tournament: a YAML file, a ready "
            "one's name such as baselines or ladder, or a results.json to reproduce.",
            show_default=False,
        ),
    ] = None,
    rules: Annotated[str | None, value("R", "A preset or a rule file; classic by default.")] = None,
    deals: Annotated[
        str | None, value("N", "Deals a pairing, over all seatings; 1000 by default.")
    ] = None,
    matches: Annotated[
        str | None, value("N", "Play whole matches in place of single deals.")
    ] = None,
    seed: Annotated[
        str | None, value("S", "Fixes the results; drawn at random by default.")
    ] = None,
    out: Annotated[
        str | None, value("DIR", "Where to write; by default a new folder in results/.")
    ] = None,
    anchor: Annotated[
        str | None, value("AGENT", "Fix this agent at Elo 0, in place of the mean.")
    ] = None,
    add: Annotated[
        list[str] | None,
        value(
            "AGENT",
            "Add an agent to the results in --out, or to those named, such as ladder. Only its "
            "own pairings are played. May be repeated.",
        ),
    ] = None,
    gauntlet: Annotated[
        bool, typer.Option("--gauntlet", help="Play only the first agent against the others.")
    ] = False,
    partners: Annotated[
        bool,
        typer.Option("--partners", help="Play every pair as a team, and show who suits whom."),
    ] = False,
    sequential: Annotated[
        bool, typer.Option("--sequential", help="Stop a pairing once it is clear who is stronger.")
    ] = False,
    records: Annotated[
        bool, typer.Option("--records", help="Write every game to games.jsonl.")
    ] = False,
    time_limit: Annotated[
        str | None, value("SECONDS", "For a move of your own bot; 10 by default, 120 for text:.")
    ] = None,
    workers: Annotated[
        str | None, value("N", "Processes to play in; one a core by default.")
    ] = None,
    ray: Annotated[
        str | None, value("ADDRESS", "Play on a Ray cluster: HOST:PORT, ray://HOST:PORT or auto.")
    ] = None,
    send: Annotated[
        list[str] | None,
        value(
            "PATH", "With --ray: also send this file or folder to the nodes. Repeat it for more."
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the tournament in --out.")
    ] = False,
    trust: Annotated[
        bool,
        typer.Option("--trust", help="Run the code that results, a journal or a model file name."),
    ] = False,
) -> None:
    """Play a tournament, each deck from every seat, and rate the agents."""
    from ..arena import api

    with stopping(), watching_output():  # it plays on if nobody reads the output
        api.evaluate(
            agents or (),
            rules=rules,
            deals=deals,
            matches=matches,
            seed=seed,
            out=out,
            anchor=anchor,
            add=add or (),
            gauntlet=gauntlet or None,
            partners=partners or None,
            sequential=sequential or None,
            records=records or None,
            time_limit=time_limit,
            workers=workers,
            ray=ray,
            send=send or (),
            resume=resume,
            trust=trust,
            verbose=True,
        )


@contextmanager
def stopping() -> Iterator[None]:
    """Take SIGTERM for Ctrl-C. A stop or an error prints its notes, which say how to go on."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with plain_errors():
            yield
    except KeyboardInterrupt as stop:
        print("Stopped.", *getattr(stop, "__notes__", ()), file=sys.stderr)
        raise typer.Exit(130) from None
    except SystemExit as ending:
        for note in getattr(ending.__context__, "__notes__", ()):
            print(note, file=sys.stderr)
        raise
    finally:
        signal.signal(signal.SIGTERM, previous)
