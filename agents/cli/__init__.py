"""The `casino` command. Commands import what they need when they run, so `--help` is quick."""

import sys
from collections.abc import Sequence

import typer

from . import (
    advise,
    benchmark,
    bot,
    catalog,
    compare,
    compiling,
    evaluate,
    exploit,
    play,
    replay,
    train,
)
from .reporting import plain_errors

app = typer.Typer(
    help="Play the card game Casino, and train, rate and inspect its players.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(context_settings={"allow_extra_args": True})(train.train)
app.command()(compare.compare)
app.command()(benchmark.benchmark)
app.command()(evaluate.evaluate)
app.command()(exploit.exploit)
app.command()(play.play)
app.command()(replay.replay)
app.command()(advise.advise)
app.command()(bot.bot)
app.command()(catalog.rules)
app.command()(catalog.agents)
app.command("compile")(compiling.compile_kernels)


def main(arguments: Sequence[str] | None = None) -> None:
    with plain_errors():
        app(arguments, prog_name="casino")


def run_script(command: str) -> None:
    """Run one command with the script's arguments, as `train.py` and `evaluate.py` do."""
    main([command, *sys.argv[1:]])
