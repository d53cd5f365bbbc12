"""Model files and checkpoints: safetensors whose metadata is enough to load them.

Nothing here unpickles. The metadata is text: `format`, `format_version`, `encoding_version`,
`casino_env_version`, and as JSON `rules`, `rules_mix`, `network` and `training`. From version 2 it
has `checksum`, the CRC-32 of the tensors' bytes, and where they apply `afterstates_version`,
`histories_version` and `code_from_here`, the way from the model's folder to a custom network's
file.
"""

import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata as packages
from pathlib import Path, PureWindowsPath
from typing import Any

import safetensors
import safetensors.torch
import torch

from casino_env import CasinoError, Rules
from casino_env.core.encoding.afterstate_slices import AFTERSTATES_VERSION
from casino_env.core.encoding.histories import HISTORIES_VERSION
from casino_env.core.rules.layout import ENCODING_VERSION
from casino_env.rules import RULES_VERSION, check_version
from casino_env.support.text import exists, quoted_path, to_path
from casino_env.support.torch_threads import one_torch_thread

from ..storage.files import write_atomically
from .afterstate_policy import AfterstatePolicy
from .architecture import NetworkSettings
from .custom_policy import custom_policy
from .policy import Policy
from .preview_policy import PreviewNetwork, PreviewPolicy

FORMAT = "casino-env-model"
FORMAT_VERSION = 2
MODEL_NAME = "model.safetensors"
MAX_BYTES = 2**31
MAX_HEADER_BYTES = 2**20
EXTRA = "extra."  # the prefix of a checkpoint's tensors that are not the policy's


@dataclass
class Model:
    policy: Policy
    rules: Rules
    training: dict[str, Any]  # how far training had come, and with which seed
    extra: dict[str, torch.Tensor]
    other_rules: tuple[Rules, ...] = ()  # the rest of a mix


def make_policy(settings: NetworkSettings) -> Policy:
    if settings.widths:
        return AfterstatePolicy(settings)
    if settings.custom:
        return custom_policy(settings)
    return PreviewPolicy(settings, PreviewNetwork(settings.hidden, settings.action_hidden))


def write_model(path: Path, model: Model) -> None:
    metadata = {
        "format": FORMAT,
        "format_version": str(FORMAT_VERSION),
        "encoding_version": str(ENCODING_VERSION),
        "casino_env_version": packages.version("casino-env"),
        "rules": json.dumps({"version": RULES_VERSION} | model.rules.to_dict()),
        "rules_mix": json.dumps([rules.to_dict() for rules in model.other_rules]),
        "network": model.policy.settings.model_dump_json(),
        "training": json.dumps(model.training),
    }
    if model.policy.reads_afterstates:
        metadata["afterstates_version"] = str(AFTERSTATES_VERSION)
    if model.policy.reads_history:
        metadata["histories_version"] = str(HISTORIES_VERSION)
    source = (model.policy.settings.custom or "").rpartition(":")[0]
    if source.endswith(".py"):
        with suppress(ValueError):  # on Windows, no way leads to another drive
            metadata["code_from_here"] = Path(os.path.relpath(source, path.parent)).as_posix()
    tensors = model.policy.state_dict() | {EXTRA + key: t for key, t in model.extra.items()}
    # Cloned, because safetensors refuses the shared weights that a custom network may have.
    copies = {key: t.detach().cpu().clone().contiguous() for key, t in tensors.items()}
    metadata["checksum"] = _checksum(safetensors.torch.save(copies))
    write_atomically(path, safetensors.torch.save(copies, metadata))


def _checksum(data: bytes) -> str:
    """Of all that follows the header of a safetensors file."""
    return f"{zlib.crc32(memoryview(data)[8 + int.from_bytes(data[:8], 'little') :]):08x}"


def find_model(source: str | Path) -> Path:
    """A model file, or the one in a run folder."""
    path = to_path(source)
    if not exists(path):
        raise CasinoError(f"There is no model file or run folder {quoted_path(source)}.")
    if path.is_dir() and not exists(path / MODEL_NAME):
        raise CasinoError(f"{quoted_path(source)} holds no {MODEL_NAME}. Name a run folder.")
    return path / MODEL_NAME if path.is_dir() else path


@one_torch_thread()
def load_model(
    path: Path, trust: bool = False, code: str | None = None, follow: bool = False
) -> Model:
    """Read a model. A custom network's code runs only with `trust`, or if `code` names it.

    With `follow`, a `code` that names the stored place gives way to a copy that came with the file.
    """
    try:
        metadata, tensors = _read(path)
        (rules, *mix), settings, training = _parse(metadata)
        named = settings.with_code(code)
        stays = code and not (follow and named == settings)
        settings = named if stays else _with_code_nearby(settings, path, metadata)
        if settings.custom and not (trust or code):
            raise CasinoError(
                f"It needs the code in {quoted_path(settings.custom)}. If you trust that code, add "
                "`:trust=true` to the model's path; if it has moved, `:network=FILE.py:Class`."
            )
        extra = {
            k.removeprefix(EXTRA): tensors.pop(k) for k in list(tensors) if k.startswith(EXTRA)
        }
        return Model(_policy(settings, tensors), rules, training, extra, tuple(mix))
    except CasinoError as error:
        raise CasinoError(f"Cannot load the model {quoted_path(path)}. {error}") from None


def _with_code_nearby(
    settings: NetworkSettings, path: Path, metadata: Mapping[str, str]
) -> NetworkSettings:
    """Code that was moved or copied along with the model counts before that at its old place."""
    nearby = Path(
        os.path.normpath(path.absolute().parent / str(metadata.get("code_from_here", "")))
    )
    source, _, name = (settings.custom or "").rpartition(":")
    if source.endswith(".py") and nearby.name == PureWindowsPath(source).name and exists(nearby):
        return settings.with_code(f"{nearby}:{name}")
    return settings


def _read(path: Path) -> tuple[dict[str, str], dict[str, torch.Tensor]]:
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise CasinoError(f"A model is a file of at most {MAX_BYTES // 2**30} GB.")
        with path.open("rb") as file:
            start = file.read(9)
            header_size = int.from_bytes(start[:8], "little")
            if start[:2] == b"PK":
                raise CasinoError(
                    "It is a zip file. For a Stable-Baselines3 model, write sb3:PATH."
                )
            if len(start) == 9 and (start[8:] != b"{" or header_size > MAX_HEADER_BYTES):
                raise CasinoError(f"It is not a safetensors file. Name a run's {MODEL_NAME}.")
            data = start + file.read()  # one read, so that a save in between cannot mix two models
        metadata = json.loads(data[8 : 8 + header_size]).get("__metadata__") or {}
        if not isinstance(metadata, dict) or metadata.get("format") != FORMAT:
            raise CasinoError(f"It is not a Casino model. Name a run's {MODEL_NAME}.")
        check_version(metadata.get("format_version"), FORMAT_VERSION, "model")
        check_version(metadata.get("encoding_version"), ENCODING_VERSION, "encoding")
        check_version(metadata.get("afterstates_version", 1), AFTERSTATES_VERSION, "encoding")
        check_version(metadata.get("histories_version", 1), HISTORIES_VERSION, "encoding")
        if metadata["format_version"] != "1" and metadata["checksum"] != _checksum(data):
            raise ValueError
        return metadata, safetensors.torch.load(data)
    except CasinoError:
        raise
    except OSError as error:
        raise CasinoError(f"{error.strerror}.") from None
    except (ValueError, KeyError, RecursionError, safetensors.SafetensorError):
        raise CasinoError("The file is truncated or damaged. Copy it again.") from None


def _parse(metadata: Mapping[str, str]) -> tuple[list[Rules], NetworkSettings, dict[str, Any]]:
    try:
        keys = ("rules", "rules_mix", "network", "training")
        rules, mix, network, training = (json.loads(metadata[key]) for key in keys)
        if not all(isinstance(part, dict) for part in (rules, *mix, network, training)):
            raise TypeError
    except (KeyError, TypeError, ValueError, RecursionError):
        raise CasinoError("Its metadata is damaged. Copy the file again.") from None
    return [Rules.load(part) for part in (rules, *mix)], NetworkSettings.parse(network), training


def all_finite(tensors: Mapping[str, torch.Tensor]) -> bool:
    return all(torch.isfinite(tensor.float()).all() for tensor in tensors.values())


def _policy(settings: NetworkSettings, tensors: Mapping[str, torch.Tensor]) -> Policy:
    if not all_finite(tensors):
        raise CasinoError("Some of its weights are not numbers. Use an earlier snapshot.")
    with torch.random.fork_rng(devices=[]):  # loading must not disturb the caller's random stream
        policy = make_policy(settings)
    try:
        policy.load_state_dict(tensors)
    except RuntimeError:
        fix = "Has the network's code changed?" if settings.custom else "Copy the file again."
        raise CasinoError(f"Its weights do not fit the network that it names. {fix}") from None
    return policy.eval()
