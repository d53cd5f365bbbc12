"""Checks what `--ray` was given, before anything slow happens."""

import importlib.util
import socket
from urllib.parse import urlsplit

from casino_env import CasinoError
from casino_env.support.importing import require
from casino_env.support.text import quoted

_CONNECTING_SECONDS = 5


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
