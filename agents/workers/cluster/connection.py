"""The user's end of a cluster: workers in numbered slots, which the relay hires and asks."""

import pickle
import queue
from collections.abc import Callable
from pathlib import Path
from typing import Any

from casino_env import CasinoError
from casino_env.support.text import printable, quoted

from ..hosting.processes import Child, Inbox
from . import relay
from .actor import LIBRARIES

QUEUEING_SECONDS = 15  # after which the user hears that no CPU is free
_CONNECTING_SECONDS = 30  # and one more for each MB of files
_SILENT_SECONDS = 15  # after which the cluster counts as lost
_TICK = 0.5

Installation = dict[str, str | None]


class ClusterError(CasinoError):
    """The cluster cannot go on, but the work can: there later, or anywhere else."""


class Connection:
    """The relay's messages, or an error that says why there are none.

    Each slot holds `cpus` CPUs, and runs `serve(link)` of the module `worker`.
    """

    def __init__(self, address: str, archive: Path, worker: str, cpus: int = 1) -> None:
        self.name = f"the Ray cluster at {quoted(address)}"
        self._inbox: Inbox = queue.SimpleQueue()
        self._connected = False
        self._connecting_seconds = _CONNECTING_SECONDS + archive.stat().st_size // 2**20
        self._relay = Child(relay.__name__, self._inbox, leader=True)
        self._relay.send((address, archive, worker, cpus))

    def send(self, slot: int, message: bytes | str) -> None:
        self._relay.send((slot, message))

    def receive(self) -> tuple[Any, Any]:
        patience = _SILENT_SECONDS if self._connected else self._connecting_seconds
        for _ in range(int(patience / _TICK)):
            try:
                _, message = self._inbox.get(timeout=_TICK)
            except queue.Empty:
                continue
            if message is None:
                raise self._error("Ray closed the connection")
            about, content = pickle.loads(message)
            if about == relay.FAILED:
                raise self._error(content)
            self._connected = True
            return about, content
        raise self._error(f"no answer in {patience} s")

    def close(self) -> None:
        self._relay.kill()  # it may be stuck in Ray, which ends a dead driver's actors
        self._relay.stop()

    def _error(self, why: str) -> ClusterError:
        why = why.splitlines()[-1] if "Traceback" in why else why
        why = printable(" ".join(why.split()).partition(". ")[0][:300].rstrip("."))
        if self._connected:
            return ClusterError(f"Lost {self.name}: {why}.")
        return ClusterError(
            f"Cannot join {self.name}: {why}. Give HOST:PORT or auto on one of its nodes, or "
            "ray://HOST:PORT elsewhere, and use the same Ray, Python and token as it does."
        )


def check_node(theirs: Installation, ours: Installation, warn: Callable[[str], None]) -> None:
    """Refuse a node with other code, and warn of one with other libraries."""
    node = f"The Ray node {quoted(theirs['host'])}"
    has, needs = (
        f"casino-env {it['casino-env']} (code {it['code']})"
        if it["casino-env"] and it["code"]
        else "no casino-env"
        for it in (theirs, ours)
    )
    if has != needs:
        raise ClusterError(
            f"{node} has {has}, and this machine has {needs}. Install the same on every node, "
            "in the Python that runs Ray."
        )
    for name in LIBRARIES:
        if theirs[name] != ours[name]:
            warn(
                f"A Ray node has {name} {theirs[name]}, and this machine has {ours[name]}, so "
                "results may differ from a local run's."
            )
