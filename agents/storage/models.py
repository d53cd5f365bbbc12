"""Model files and checkpoints: safetensors whose metadata is enough to load them.

Reading one runs no code, unpickles nothing and needs no torch. docs/models.md has the format.
"""

import json
import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import metadata as packages
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import safetensors

from casino_env import CasinoError, Rules
from casino_env.core.encoding.afterstate_slices import AFTERSTATES
from casino_env.core.encoding.histories import HISTORIES_VERSION
from casino_env.core.rules.layout import ENCODING_VERSION
from casino_env.rules import RULES_VERSION, check_version
from casino_env.support.text import exists, quoted_path, to_float, to_path

from .files import write_atomically
from .networks import NetworkSettings, migrate_network

FORMAT = "casino-env-model"
FORMAT_VERSION = 3  # 2 added the checksum; 3 the network's kind, the temperature and mixtures
MODEL_NAME = "model.safetensors"
# In `training`, of a model for wins: its `values` are what the deal does for the match, in points.
VALUES_BY_DEAL = "deal"
MAX_BYTES = 2**31
MAX_MEMBERS = 1000  # of a mixture
NETWORK, EXTRA = "network.", "extra."  # the prefixes of the tensors' names
_NEWEST_INPUTS = {"afterstates_version": max(AFTERSTATES), "histories_version": HISTORIES_VERSION}
_DAMAGED = (
    "It is truncated or damaged, or it is not a safetensors file. Copy it again, or name a run's "
    f"{MODEL_NAME}."
)
_READS = 5


@dataclass(frozen=True)
class ModelFile:
    path: Path
    settings: NetworkSettings  # a custom network's name says where its code is now
    stored_code: str | None  # and this, where it was
    rules: Rules
    other_rules: tuple[Rules, ...]  # the rest of a mix
    training: dict[str, Any]  # what the values were trained for and, in a run, how far it had come
    data: bytes = field(repr=False)
    temperature: float = 0.0  # at which it plays, unless it is told another
    shares: tuple[float, ...] = ()  # of its members, if it is a mixture
    prefix: str = NETWORK  # of its tensors' names

    def members(self) -> list["ModelFile"]:
        """Each network of a mixture, as if it were a model by itself."""
        prefixes = (f"{NETWORK}members.{number}." for number in range(len(self.shares)))
        return [replace(self, shares=(), prefix=prefix) for prefix in prefixes]

    @property
    def code(self) -> tuple[str, ...]:
        """What loading it would import, as `file.py:Class` or `module:Class`."""
        return (self.settings.custom,) if self.settings.custom else ()

    def arrays(self) -> dict[str, np.ndarray]:
        """The network's float32 weights. Other tensors may be of types that NumPy lacks."""
        return {
            name.removeprefix(self.prefix): np.frombuffer(t["data"], "<f4").reshape(t["shape"])
            for name, t in safetensors.deserialize(self.data)
            if name.startswith(self.prefix) and t["dtype"] == "F32"
        }

    def allowed(self, trust: bool, code: str | None) -> NetworkSettings:
        """The network to make. A custom one needs `trust`, or the caller's name for its `code`."""
        if code and not self.code:
            raise self.refusal("Its network is built in, so it takes no network=. Leave that out.")
        if self.code and not (trust or code):
            raise self.refusal(
                f"It needs the code in {quoted_path(self.code[0])}. If you trust that code, add "
                "`:trust=true` to the model's path; if it has moved, `:network=FILE.py:Class`."
            )
        return self.settings.with_code(code)

    def refusal(self, reason: object) -> CasinoError:
        return _refusal(self.path, reason)


def check_temperature(temperature: Any) -> float:
    return to_float(temperature, "temperature", 0, 1000)


def check_shares(shares: Any) -> tuple[float, ...]:
    """Those of a mixture's members."""
    if not isinstance(shares, list) or not 1 <= len(shares) <= MAX_MEMBERS:
        raise CasinoError(f"A mixture has a list of 1 to {MAX_MEMBERS:,} shares.")
    if not any(numbers := tuple(to_float(share, "A mixture's share") for share in shares)):
        raise CasinoError("A mixture needs a share above 0.")
    return numbers


def find_model(source: str | Path) -> Path:
    """A model file, or the one in a run folder."""
    path = to_path(source)
    if not exists(path):
        raise CasinoError(f"There is no model file or run folder {quoted_path(source)}.")
    if path.is_dir() and not exists(path / MODEL_NAME):
        raise CasinoError(f"{quoted_path(source)} holds no {MODEL_NAME}. Name a run folder.")
    return path / MODEL_NAME if path.is_dir() else path


def read_model(source: str | Path) -> ModelFile:
    """A model file of any version, or the one in a run folder."""
    path = find_model(source)
    try:
        metadata, data = _read(path)
        if metadata.get("format") != FORMAT:
            raise CasinoError(f"It is not a Casino model. Name a run's {MODEL_NAME}.")
        check_version(metadata.get("format_version"), FORMAT_VERSION, "model")
        check_version(metadata.get("encoding_version"), ENCODING_VERSION, "encoding")
        for key, newest in _NEWEST_INPUTS.items():
            check_version(metadata.get(key, 1), newest, "encoding")
        checksum = _checksum(data)
        if metadata["format_version"] != "1" and metadata.get("checksum") != checksum:
            raise CasinoError(_DAMAGED)
        return _parse(path, metadata, data)
    except CasinoError as error:
        raise _refusal(path, error) from None
    except OSError as error:
        raise _refusal(path, f"{error.strerror or error}.") from None
    except safetensors.SafetensorError:
        raise _refusal(path, _DAMAGED) from None


def write_model(
    path: Path,
    settings: NetworkSettings,
    inputs: Sequence[str],
    rules: Sequence[Rules],
    training: Mapping[str, Any],
    save: Callable[[dict[str, str]], bytes],
    temperature: float = 0.0,
    shares: Sequence[float] = (),
) -> None:
    """`save` gives the file's bytes with some metadata. The first of `rules` is the main one."""
    metadata = {
        "format": FORMAT,
        "format_version": str(FORMAT_VERSION),
        "encoding_version": str(ENCODING_VERSION),
        "casino_env_version": packages.version("casino-env"),
        "rules": json.dumps({"version": RULES_VERSION} | rules[0].to_dict()),
        "rules_mix": json.dumps([other.to_dict() for other in rules[1:]]),
        "network": settings.model_dump_json(),
        "training": json.dumps(training),
        "checksum": _checksum(save({})),
        "temperature": repr(temperature),
    }
    if "afterstates" in inputs:
        metadata["afterstates_version"] = str(settings.afterstates_version)
    if "history" in inputs:
        metadata["histories_version"] = str(HISTORIES_VERSION)
    if shares:
        metadata["shares"] = json.dumps(shares)
    if way := way_to(settings.custom or "", path):
        metadata["code_from_here"] = way
    write_atomically(path, save(metadata))


def way_to(code: str, path: Path) -> str:
    """From a stored file's folder to the file of `file.py:name`. Empty if there is none."""
    if (source := code.rpartition(":")[0]).endswith(".py"):
        with suppress(ValueError):  # on Windows, no way leads to another drive
            return Path(os.path.relpath(source, path.parent)).as_posix()
    return ""


def code_nearby(code: str, path: Path, way: str) -> str:
    """Code that was moved or copied along with a file counts before that at its old place."""
    nearby = Path(os.path.normpath(path.absolute().parent / way))
    source, _, name = code.rpartition(":")
    came_along = source.endswith(".py") and nearby.name == PureWindowsPath(source).name
    return f"{nearby}:{name}" if came_along and exists(nearby) else code


def _read(path: Path) -> tuple[dict[str, str], bytes]:
    """safetensors reads metadata only by a file's name, so a save in between means a new try."""
    if path.stat().st_size > MAX_BYTES or not path.is_file():
        raise CasinoError(f"A model is a file of at most {MAX_BYTES // 2**30} GB.")
    for _ in range(_READS):
        with path.open("rb") as file:
            if file.read(4) == b"PK\x03\x04":
                raise CasinoError(
                    "It is a zip file. For a Stable-Baselines3 model, write sb3:PATH."
                )
            with safetensors.safe_open(path, "numpy") as header:
                metadata = header.metadata() or {}
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                file.seek(0)
                return metadata, file.read()
    raise CasinoError("It is being replaced all the time. Load a copy of it.")


def _checksum(data: bytes) -> str:
    """The CRC-32 of the tensors' bytes, with which a file ends."""
    size = sum(len(tensor["data"]) for _, tensor in safetensors.deserialize(data))
    return f"{zlib.crc32(memoryview(data)[len(data) - size :]):08x}"


def _parse(path: Path, metadata: Mapping[str, str], data: bytes) -> ModelFile:
    try:
        keys = ("rules", "rules_mix", "network", "training")
        main, mix, network, training = (json.loads(metadata[key]) for key in keys)
        if not all(isinstance(part, dict) for part in (main, *mix, network, training)):
            raise TypeError
        temperature = check_temperature(metadata.get("temperature", 0))
        shares = check_shares(json.loads(metadata["shares"])) if "shares" in metadata else ()
    except (KeyError, TypeError, ValueError, RecursionError):
        raise CasinoError("Its metadata is damaged. Copy the file again.") from None
    stored = NetworkSettings.parse(migrate_network(network))
    settings = stored.with_code(
        code_nearby(stored.custom or "", path, metadata.get("code_from_here", ""))
    )
    rules, others = Rules.load(main), tuple(map(Rules.load, mix))
    return ModelFile(
        path, settings, stored.custom, rules, others, training, data, temperature, shares
    )


def _refusal(path: Path, reason: object) -> CasinoError:
    return CasinoError(f"Cannot load the model {quoted_path(path)}. {reason}")
