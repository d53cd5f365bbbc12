"""The Ray actor, which holds a CPU for a worker process and passes its messages on.

This module travels by value and imports only the standard library, so that it can report on a node
with another casino-env, or none.
"""

import hashlib
import importlib.util
import json
import pickle
import queue
import socket
from importlib import metadata
from pathlib import Path
from typing import Any

LIBRARIES = ("numpy", "numba", "torch")
EXECUTABLES = "casino-files/.executables"  # lists those among the files sent: Ray drops modes


class Actor:
    """Games are played in a child, not here, so that it is set up and ends as a local worker does.

    When Ray stops an actor it first kills the actor's children, which must not look like a bot's
    crash to anybody who could still report it.
    """

    def __init__(self, worker: str) -> None:
        self._worker = worker
        self._child: Any = None
        self._inbox: Any = None

    def describe(self) -> bytes:
        return pickle.dumps(installation())

    def ask(self, message: bytes) -> bytes | None:
        """The worker's answer; None if it has died."""
        if self._child is None:
            from casino_agents.workers.hosting.processes import Child

            if (listed := Path(EXECUTABLES)).exists():
                for name in json.loads(listed.read_bytes()):
                    Path(name).chmod(0o755)
            self._inbox = queue.SimpleQueue()
            self._child = Child(self._worker, self._inbox, leader=True)
        self._child.send_pickled(message)
        _, answer = self._inbox.get()
        if answer is None:
            self._child.stop()
        return answer


def installation() -> dict[str, str | None]:
    """This machine's name, and what it has that results depend on."""
    versions = {name: _version(name) for name in ("casino-env", *LIBRARIES)}
    return versions | {"host": socket.gethostname(), "code": _code_hash()}


def _version(name: str) -> str | None:
    try:
        return metadata.version(name).partition("+")[0]
    except metadata.PackageNotFoundError:
        return None


def _code_hash() -> str | None:
    """Two checkouts can differ and have one version number."""
    digest = hashlib.sha256()
    for package in ("casino_env", "casino_agents"):
        spec = importlib.util.find_spec(package)
        if spec is None or spec.origin is None:
            return None
        folder = Path(spec.origin).parent
        files = {path.relative_to(folder).parts: path for path in folder.rglob("*")}
        for parts, path in sorted(files.items()):
            # Only a wheel has the configs inside the package.
            if path.suffix in (".py", ".safetensors") and parts[0] != "configs":
                digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:8]
