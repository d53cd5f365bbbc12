"""Turns a network that was trained in a user's own loop into a model file."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

from casino_env import CasinoError, Game, Rules
from casino_env.rules import RulesLike
from casino_env.support.importing import summary
from casino_env.support.text import exists, quoted, quoted_path, to_path

from .architecture import NetworkSettings
from .custom_policy import custom_policy
from .model_file import Model, all_finite, write_model
from .players import PolicyAgent
from .policy import Policy


def save_model(
    network: nn.Module,
    path: str | Path,
    *,
    rules: RulesLike = "classic",
    options: Mapping[str, Any] | None = None,
) -> None:
    """Write a model file, which every command then takes as `PATH:trust=true`.

    The file names the network's class, and loading it imports that code. So a script that defines
    the class must do its work under `if __name__ == "__main__":`.

    Args:
        network: A custom network, of a class at the top level of a `.py` file. It is not changed.
        path: The file, which is replaced if it exists. Its folders are made.
        rules: Those that it was trained on. Under others it plays with a warning.
        options: The keyword arguments that the class was made with: numbers, text, flags and lists.

    Raises:
        CasinoError: The network cannot be made again from its class and `options`, does not play,
            or cannot be written. An earlier file is then kept.
    """
    file, rules = to_path(path), Rules.load(rules)
    if exists(file) and file.is_dir():
        raise CasinoError(f"Cannot write {quoted_path(path)}: it is a folder. Name a file.")
    settings = NetworkSettings.parse({"custom": _code_of(network), "options": _storable(options)})
    policy = _copy_of(network, settings)
    try:
        PolicyAgent(policy).choose(Game(rules, seed=0))
    except CasinoError:
        raise
    except Exception as error:
        raise CasinoError(f"The network failed to play. {summary(error)}") from error
    training = {"episode": "deal", "reward": "margin"}
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_model(file, Model(policy, rules, training, {}))
    except OSError as error:
        raise CasinoError(
            f"Cannot write {quoted_path(path)}: {error.strerror}. Name another file."
        ) from None


def _code_of(network: nn.Module) -> str:
    """Its class as `network.custom` names one: by its module in a package, or else by its file."""
    kind = type(network)
    module = sys.modules.get(kind.__module__)
    if not isinstance(network, nn.Module) or kind.__module__.partition(".")[0] == "torch":
        raise CasinoError(
            "save_model takes a network of your own subclass of torch.nn.Module, and then a path; "
            f"not a {quoted(kind.__name__)}."
        )
    file = getattr(module, "__file__", None) or ""
    if not (file.endswith(".py") and exists(Path(file)) and kind.__qualname__ == kind.__name__):
        raise CasinoError(
            f"A model file names its network's code, and {quoted(kind.__name__)} cannot be "
            "imported. Move the class to the top level of a .py file."
        )
    spec = getattr(module, "__spec__", None)
    return f"{spec.name if spec and spec.parent else file}:{kind.__name__}"


def _storable(options: Mapping[str, Any] | None) -> dict[str, Any]:
    try:
        return json.loads(json.dumps(dict(options or {}), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise CasinoError(
            f"options must map names to numbers, text, flags or lists. {summary(error)}"
        ) from None


def _copy_of(network: nn.Module, settings: NetworkSettings) -> Policy:
    """Made as loading will make it, so that a file that would not load is never written."""
    with torch.random.fork_rng(devices=[]):
        policy = custom_policy(settings, type(network))
    try:
        policy.network.load_state_dict(network.state_dict())
    except RuntimeError:
        raise CasinoError(
            f"The weights do not fit a new {type(network).__name__}. Give the arguments that it "
            'was made with, as in options={"width": 64}.'
        ) from None
    if not all_finite(policy.state_dict()):
        raise CasinoError("Some of the network's weights are not numbers. Train at a lower rate.")
    return policy.eval()
