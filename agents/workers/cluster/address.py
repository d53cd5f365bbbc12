"""Checks what `--ray` and `--send` were given, before anything slow happens."""

import importlib.util
import os
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias
from urllib.parse import urlsplit

from casino_env import CasinoError
from casino_env.support.importing import require
from casino_env.support.text import exists, quoted, quoted_path, to_path

_CONNECTING_SECONDS = 5

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class ClusterError(CasinoError):
    """The cluster cannot go on, but the work can: there later, or anywhere else."""


@dataclass(frozen=True)
class Cluster:
    address: str
    send: tuple[Path, ...] = ()  # files and folders, beyond those that specs name and code imports
    verbose: bool = False  # whether to list what is sent

    @classmethod
    def of(
        cls, ray: str | None, send: Paths | None = None, verbose: bool = False
    ) -> "Cluster | None":
        """None without `ray`."""
        several = isinstance(send, Iterable) and not isinstance(send, str)
        names = [] if send is None else [*send] if several else [send]  # type: ignore[misc]
        if ray is None:
            if names:
                raise CasinoError("--send is for a Ray cluster. Add --ray, or leave it out.")
            return None
        paths = tuple(to_path(os.fspath(n) if isinstance(n, os.PathLike) else n) for n in names)
        for name, path in zip(names, paths, strict=True):
            if not (name and exists(path) and (path.is_file() or path.is_dir())):
                raise CasinoError(f"--send: there is no file or folder {quoted_path(name)}.")
        return cls(check_address(ray), paths, verbose)

    @property
    def flags(self) -> list[str]:
        """For a command that goes on with the same work."""
        return ["--ray", self.address, *(w for path in self.send for w in ("--send", str(path)))]

    def files(self) -> list[Path]:
        """Those to `send`. Of a folder, not the hidden ones, which may well be secrets."""
        files = [path for path in self.send if path.is_file()]
        for folder, inner, names in (entry for path in self.send for entry in os.walk(path)):
            inner[:] = [name for name in inner if not name.startswith((".", "__pycache__"))]
            files += [Path(folder, name) for name in names if not name.startswith(".")]
        return [file for file in files if file.is_file()]


def check_address(text: str) -> str:
    """The address for `ray.init`, which would try a dead one for many minutes."""
    address = "auto" if text.strip().lower() == "auto" else text.strip()
    place = None if address == "auto" else _host_and_port(address)
    if importlib.util.find_spec("ray") is None:
        require("ray", "ray")
    if place:
        try:
            socket.create_connection(place, _CONNECTING_SECONDS).close()
        except (OSError, UnicodeError) as error:
            raise CasinoError(
                f"Cannot reach Ray at {quoted(address)}: {getattr(error, 'strerror', 0) or error}. "
                "Give the address that `ray start --head` printed."
            ) from None
    return address


def _host_and_port(address: str) -> tuple[str, int]:
    bare = address.removeprefix("ray://")
    try:
        parts = urlsplit(f"//{bare}")
        if parts.hostname and parts.port and parts.netloc == bare and not {"@", " "} & set(bare):
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise CasinoError(
        f"{quoted(address)} is not a Ray address. Give --ray HOST:PORT (Ray's usual port is 6379), "
        "ray://HOST:PORT (10001) or auto."
    )
