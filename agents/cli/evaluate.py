"""`casino evaluate`: a tournament, from its arguments to its report."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from .reporting import for_shell


def _value(name: str, metavar: str, about: str) -> Any:
    return typer.Option(name, metavar=metavar, help=about, show_default=False)


def evaluate(
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="AGENT AGENT...",
            help="Agent specs (see `casino agents`). Or one tournament: a YAML file, a ready "
            "one's name such as baselines, or a results.json to reproduce.",
            show_default=False,
        ),
    ] = None,
    rules: Annotated[
        str | None, _value("--rules", "R", "A preset or a rule file; classic by default.")
    ] = None,
    deals: Annotated[
        str | None, _value("--deals", "N", "Deals a pairing, over all seatings; 1000 by default.")
    ] = None,
    matches: Annotated[
        str | None, _value("--matches", "N", "Play whole matches in place of single deals.")
    ] = None,
    seed: Annotated[
        str | None, _value("--seed", "S", "Fixes the results; drawn at random by default.")
    ] = None,
    out: Annotated[
        str | None, _value("--out", "DIR", "Where to write; by default a new folder in results/.")
    ] = None,
    gauntlet: Annotated[
        bool, typer.Option("--gauntlet", help="Play only the first agent against the others.")
    ] = False,
    sequential: Annotated[
        bool, typer.Option("--sequential", help="Stop a pairing once it is clear who is stronger.")
    ] = False,
    records: Annotated[
        bool, typer.Option("--records", help="Write every game to games.jsonl.")
    ] = False,
    time_limit: Annotated[
        str | None, _value("--time-limit", "SECONDS", "For a move of your own bot; 10 by default.")
    ] = None,
    workers: Annotated[
        str | None, _value("--workers", "N", "Processes to play in; one a core by default.")
    ] = None,
    ray: Annotated[
        str | None,
        _value("--ray", "ADDRESS", "Play on a Ray cluster: HOST:PORT, ray://HOST:PORT or auto."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the tournament in --out.")
    ] = False,
) -> None:
    """Play a tournament, each deck from every seat, and rate the agents."""
    from casino_env import CasinoError
    from casino_env.support.text import printable, to_int, to_path

    from ..arena.reports.terminal import ProgressDisplay, plain_console, print_results
    from ..arena.request import Request
    from ..arena.tournament import REPORT, RESULTS, Tournament
    from ..arena.workers.cluster.pool import MAX_WORKERS, ClusterError

    values = {"rules": rules, "deals": deals, "matches": matches, "seed": seed}
    flags: dict[str, Any] = values | {"time_limit": time_limit}
    switches = {"gauntlet": gauntlet, "sequential": sequential, "records": records}
    flags |= {name: on or None for name, on in switches.items()}
    if resume and not agents and any(value is not None for value in flags.values()):
        raise CasinoError(
            "A tournament resumes with its own settings. Give only --out, --workers and --ray."
        )
    if out is not None and not out.strip():
        raise CasinoError("--out is empty. Name a folder, or leave it out.")
    processes = None if workers is None else to_int(workers, "workers", 1, MAX_WORKERS)
    request = Request.of(agents or [], **flags) if agents or not resume else None
    tournament = Tournament(request, None if out is None else to_path(out), resume)

    def to_go_on() -> str:
        words = ["--out", tournament.folder, *(["--ray", ray] if ray else [])]
        return f"To go on: casino evaluate --resume {for_shell(*words)}"

    try:
        with _stop_on_sigterm(), ProgressDisplay() as progress:
            results = tournament.run(processes, progress, ray)
    except ClusterError as error:
        raise CasinoError(
            f"{error}\nNo finished game is lost, and without --ray the rest are played here.\n"
            + to_go_on()
        ) from None
    except KeyboardInterrupt:
        print(printable("Stopped." + f" {to_go_on()}" * tournament.resumable), file=sys.stderr)
        raise typer.Exit(130) from None
    assert tournament.folder
    print_results(results, plain_console())
    print(f"\nReport:    {printable(tournament.folder / REPORT)}")
    print(f"Reproduce: casino evaluate {printable(for_shell(tournament.folder / RESULTS))}")


@contextmanager
def _stop_on_sigterm() -> Iterator[None]:
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
