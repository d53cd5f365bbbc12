"""`train`: one run or a sweep, for Python and for the command alike."""

import json
import signal
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from casino_env import CasinoError, Rules
from casino_env.support.importing import require
from casino_env.support.text import quoted

from ..support.callbacks import check_callback
from .outcome import Callback, RunResult
from .request import Request
from .run.config import KEYS, Config
from .run.folder import RunFolder
from .run.launch import join_team
from .run.overrides import Override, load_config
from .selfplay.team import Team


def train(
    config: str | Path = "quick",
    *,
    out: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    seeds: int | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    send: str | Path | Iterable[str | Path] = (),
    trust: bool = False,
    callback: Callback | None = None,
    verbose: bool = False,
) -> Any:
    """Train a player, as `casino train` does.

    It works on any thread, and leaves the libraries' settings and generators, and the handlers of
    signals, as they were. Ctrl-C takes effect once the run is saved.

    Args:
        config: A YAML file or a ready config's name. With `resume`, also a run's or sweep's folder.
        out: The folder to write. By default a new one under `runs/`.
        overrides: Settings to change, such as `{"seed": 3, "ppo.games": 256}`. A function or a
            class stands for its `module:name`.
        resume: Go on with `out`, or with this config's newest run.
        seeds: Make a sweep, with this many runs for each setting.
        vary: Make a sweep over every combination, such as `{"ppo.entropy": [0.1, 0.2]}`.
        workers: The most runs of a sweep to train at a time.
        ray: Train a sweep on the Ray cluster at this address.
        send: With `ray`: files or folders for the nodes, beyond what the config names and its
            code imports.
        trust: Run the code that a resumed run names, even if this call does not name it.
        callback: Is given a `RunProgress` after each update. If it returns False or raises,
            training saves and stops.
        verbose: Print what the command prints.

    Returns:
        A `RunResult`, or for a sweep a list with one for each run.

    Raises:
        CasinoError: A setting is wrong, the folder is in use, or a run failed. In a sweep, the
            other runs finish first.
    """
    check_callback(callback)
    assignments = [
        Override.of(key, _as_text(value), f"overrides[{quoted(key)}]")
        for key, value in _by_key(overrides, "overrides")
    ]
    grid = {key: _as_texts(key, values) for key, values in _by_key(vary, "vary")}
    torch = require("torch", "train")
    from .run.process import Stopped

    # A run on cuda:N makes that the current GPU.
    current_gpu = torch.cuda.current_device() if torch.cuda.is_initialized() else -1
    with torch.cuda.device(current_gpu), join_team() as team:
        with team.together():
            request = Request.checked(
                config,
                team,
                out=out,
                overrides=assignments,
                resume=resume,
                seeds=seeds,
                vary=grid,
                workers=workers,
                ray=ray,
                send=send,
                trust=trust,
            )
        try:
            return carry_out(request, team, callback or (lambda _: None), verbose)
        except Stopped as stop:
            number, left = stop.number, stop.left
    signal.raise_signal(number)  # for the caller's own handler
    return left


def carry_out(
    request: Request, team: Team, callback: Callback, verbose: bool
) -> RunResult | list[RunResult]:
    """Raises `Stopped` after a signal."""
    from .run import display, loop
    from .sweeps.schedule import run_sweep

    if request.is_sweep:
        return run_sweep(request, callback, verbose)
    source, overrides, verbose = request.source, request.overrides, verbose and team.leads
    with (
        loop.resumed_run(RunFolder(source), overrides, request.trust, team)
        if request.resume
        else loop.new_run(*load_config(source, overrides), request.out, team)
    ) as run:
        (display.train_aloud if verbose else loop.train)(run, callback)
        result = loop.result_of(run)
        if verbose and result.finished:
            display.print_result(run, result)
        return result


def _by_key(settings: object, name: str) -> list[tuple[str, Any]]:
    """With dotted keys. A mapping for a section, such as `ppo`, changes only the keys in it."""
    if not isinstance(settings, Mapping | None):
        raise CasinoError(f"{name} must be a dict by the config's keys, not {quoted(settings)}.")
    items = []
    for key, value in (settings or {}).items():
        section = getattr(Config.model_fields.get(key), "default", None)
        if (isinstance(section, BaseModel) or _is_algorithms(key)) and isinstance(value, Mapping):
            items += [(f"{key}.{inner}", each) for inner, each in value.items()]
        else:
            items.append((str(key), value))
    return items


def _is_algorithms(key: object) -> bool:
    return key not in KEYS and "." not in str(key)


def _as_texts(key: str, values: Any) -> list[str]:
    if isinstance(values, str) or not isinstance(values, Sequence | np.ndarray):
        raise CasinoError(f"vary needs a list of values for {quoted(key)}, not {quoted(values)}.")
    return [_as_text(value) for value in values]


def _as_text(value: Any) -> str:
    """As it would be written after `--set key=`."""
    try:
        text = json.dumps(value, ensure_ascii=False, default=_plain)
    except (TypeError, ValueError, RecursionError):
        raise CasinoError(
            f"{quoted(value)} cannot be stored in a config. Give text, numbers, lists, or a "
            "function or class from the top level of a module."
        ) from None
    return json.loads(text) if text.startswith('"') else text


def _plain(value: Any) -> Any:
    if isinstance(value, Path | Rules):
        return str(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if getattr(value, "__qualname__", "").isidentifier():
        return f"{value.__module__}:{value.__qualname__}"
    raise TypeError
