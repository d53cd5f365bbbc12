"""`casino train`."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from .closed_output import SIGPIPE, watching_output

Out = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="The folder to write. By default, a new one under runs/."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, such as ppo.games=256."),
]

Trusting = Annotated[
    bool, typer.Option("--trust", help="With --resume: run the code that the stored run names.")
]


def train(
    context: typer.Context,
    config: Annotated[
        str, typer.Argument(help="A YAML file, or a ready config: quick, or a preset's name.")
    ],
    out: Out = None,
    overrides: Overrides = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with --out, or with this config's newest run.")
    ] = False,
    seeds: Annotated[
        str | None,
        typer.Option(metavar="N", help="A sweep: N runs of each setting, with N seeds."),
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="A sweep: a run for each value. Repeat for a grid."),
    ] = None,
    workers: Annotated[
        str | None,
        typer.Option(metavar="N", help="The most runs of a sweep to train at a time."),
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Sweep on Ray: HOST:PORT, ray://HOST:PORT or auto."),
    ] = None,
    send: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH", help="With --ray: also send this file or folder. Repeat it for more."
        ),
    ] = None,
    trust: Trusting = False,
) -> None:
    """Train a player with a built-in algorithm or your own; or one for each seed and setting."""
    with _importing():
        from casino_env import CasinoError
        from casino_env.support.importing import require
        from casino_env.support.text import quoted

        from ..training.request import Request
        from ..training.run.launch import join_team
        from ..training.sweeps.grid import parse_vary

    with join_team() as team:
        with team.together():
            more = context.args
            if more and not overrides:
                fix = "--vary key=a,b without spaces" if vary else "--set key=value"
                raise CasinoError(f"Unexpected {quoted(more[0])}. To change a key, write {fix}.")
            request = Request.checked(
                config,
                team,
                out=out,
                overrides=[*(overrides or ()), *more],  # `--set a=1 b=2` sets both
                resume=resume,
                seeds=seeds,
                vary=parse_vary(vary or ()),
                workers=workers,
                ray=ray,
                send=send,
                trust=trust,
            )
        with _importing():
            require("torch", "train")
            from ..training.api import carry_out

        with exiting_when_stopped() as while_read:
            carry_out(request, team, while_read, verbose=True)


@contextmanager
def exiting_when_stopped() -> Iterator[Callable[[object], bool]]:
    """Gives a callback that stops training once nobody reads the output. Exits as a shell would."""
    from ..training.run.process import Stopped

    try:
        with watching_output() as output_closed:
            yield lambda _: not output_closed()
    except Stopped as stop:
        raise typer.Exit(128 + stop.number) from None
    if output_closed():
        raise typer.Exit(128 + SIGPIPE)


@contextmanager
def _importing() -> Iterator[None]:
    """Keep the garbage collector away from what is imported: it is a fifth of the start-up."""
    modules, collecting = len(sys.modules), gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            gc.freeze()
        if collecting:
            gc.enable()
