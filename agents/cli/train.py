"""`casino train`."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="The run folder. By default, a new one under runs/."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, such as ppo.games=256."),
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
) -> None:
    """Train a player with PPO by self-play."""
    with _importing():
        from casino_env import CasinoError
        from casino_env.support.text import quoted, to_path

        from ..training.config import find_config, load_config
        from ..training.launch import join_team
        from ..training.run_folder import RunFolder

    with join_team() as team:
        with team.together():  # What needs no torch is checked before its slow import.
            more = context.args
            if more and not overrides:
                raise CasinoError(
                    f"Unexpected {quoted(more[0])}. To change a key, write --set key=value."
                )
            overrides = [*(overrides or ()), *more]  # `--set a=1 b=2` sets both
            folder = None if out is None else to_path(out)
            path = _config_to_resume(config, folder) if resume else find_config(config)
            load_config(path, overrides)
            if folder is not None and not resume and team.leads:
                RunFolder.check_unused(folder)

        with _importing():
            from ..training import loop
            from .training_display import print_result, train_with_progress

        with (
            loop.resumed_run(RunFolder(path.parent), overrides, team)
            if resume
            else loop.new_run(path, overrides, path.stem, folder, team)
        ) as run:
            train_with_progress(run)
            if team.leads:
                print_result(run)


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


def _config_to_resume(config: str, out: Path | None) -> Path:
    """The stored config of the run that a folder, that file, or the original config names."""
    from casino_env import CasinoError
    from casino_env.support.text import exists, to_path

    from ..training.config import find_config
    from ..training.run_folder import RunFolder

    named = to_path(config)
    if exists(RunFolder(named.parent).checkpoint) and named == RunFolder(named.parent).config:
        named = named.parent
    if not exists(RunFolder(named).config):
        return RunFolder.to_resume(find_config(config).stem, out).config
    if out is None or out.resolve() == named.resolve():
        return RunFolder(named).config
    raise CasinoError("A run is resumed in its own folder. Leave out --out.")
