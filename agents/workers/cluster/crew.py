"""The user's end of a cluster: workers in numbered slots, which the relay hires and asks."""

import functools
import pickle
import queue
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from casino_env import CasinoError, CasinoWarning
from casino_env.support.text import printable, quoted

from ..hosting.processes import Child, Inbox
from . import relay
from .actor import LIBRARIES, installation
from .address import Cluster, ClusterError
from .shipping import Packer

_QUEUEING_SECONDS = 15  # after which the user hears that no CPU is free
_CONNECTING_SECONDS = 30  # and one more for each MB of files
_SILENT_SECONDS = 15  # after which the cluster counts as lost
_TICK = 0.5

Installation = dict[str, str | None]


class RayCrew:
    """Each slot holds `cpus` CPUs on a node that has been checked, and has the packed files."""

    error: type[CasinoError] = ClusterError

    def __init__(
        self,
        module: str,
        cluster: Cluster,
        packer: Packer,
        warn: Callable[[str], None],
        cpus: int = 1,
    ) -> None:
        self.capacity = 0  # until the cluster has said how large it is
        self._name, self._cpus = f"the Ray cluster at {quoted(cluster.address)}", cpus
        self._warn = functools.cache(warn)  # each message once
        self._ours, self._queued, self._connected = installation(), 0, False
        self._unchecked: dict[int, bytes] = {}  # with the first message for each
        self._hosts: dict[int, str] = {}
        self._scratch = tempfile.TemporaryDirectory(prefix="casino-ray-")
        packer.add(cluster.files())
        packer.write(archive := Path(self._scratch.name) / "files.zip")
        if cluster.verbose:
            print(_listing(packer), file=sys.stderr, flush=True)
        self._connecting_seconds = _CONNECTING_SECONDS + archive.stat().st_size // 2**20
        self._inbox: Inbox = queue.SimpleQueue()
        self._relay = Child(relay.__name__, self._inbox, leader=True)
        self._relay.send((cluster.address, archive, module, cpus))

    def hire(self, slot: int, first: bytes) -> None:
        self._unchecked[slot] = first
        self._relay.send((slot, relay.HIRE))

    def send(self, slot: int, message: bytes) -> None:
        self._relay.send((slot, message))

    def receive(self) -> tuple[int, bytes | None] | None:
        slot, answer = self._hear()
        if slot == relay.CPUS:
            self._count(answer)
        elif slot in self._unchecked and answer is not None:
            _check_node(theirs := pickle.loads(answer), self._ours, self._warn)
            self._hosts[slot] = theirs["host"]
            self.send(slot, self._unchecked.pop(slot))
        else:
            return slot, answer
        return None

    def where(self, slot: int) -> str:
        return f"On the Ray node {quoted(self._hosts[slot])}: "

    def dismiss(self, slot: int) -> str:
        self._relay.send((slot, relay.DISMISS))
        self._unchecked.pop(slot, None)
        node = f"the node {quoted(self._hosts.pop(slot))}" if slot in self._hosts else "a node"
        return f"on {node} (see Ray's logs)"

    def close(self) -> None:
        self._relay.kill()  # it may be stuck in Ray, which ends a dead driver's actors
        self._relay.stop()
        self._scratch.cleanup()

    def _count(self, cpus: int) -> None:
        """Nodes may join at any time."""
        if cpus == 0:
            raise ClusterError(f"There are no CPUs in {self._name}. Add a node with `ray start`.")
        if cpus < self._cpus:
            raise ClusterError(
                f"A worker needs {self._cpus} of the {cpus} CPUs in {self._name}. Add a node, or "
                "lower threads."
            )
        self.capacity = cpus // self._cpus
        self._queued = 0 if self._hosts else self._queued + 1
        if self._queued == _QUEUEING_SECONDS:  # not by `warn`, whose messages go into results
            message = f"Waiting for a node with {self._cpus} free CPU(s) in {self._name}."
            warnings.warn(message, CasinoWarning, stacklevel=1)

    def _hear(self) -> tuple[Any, Any]:
        """The relay's next message, or an error that says why there is none."""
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

    def _error(self, why: str) -> ClusterError:
        why = why.splitlines()[-1] if "Traceback" in why else why
        why = printable(" ".join(why.split()).partition(". ")[0][:300].rstrip("."))
        if self._connected:
            return ClusterError(f"Lost {self._name}: {why}.")
        return ClusterError(
            f"Cannot join {self._name}: {why}. Give HOST:PORT or auto on one of its nodes, or "
            "ray://HOST:PORT elsewhere, and use the same Ray, Python and token as it does."
        )


def _listing(packer: Packer) -> str:
    files, here = [file.absolute() for _, file in sorted(packer.files.items())], Path.cwd()
    names = (file.relative_to(here) if file.is_relative_to(here) else file for file in files)
    listed = "".join(f"\n  {printable(name)}" for name in names)
    return f"Sending to Ray:{listed or ' no files'}"


def _check_node(theirs: Installation, ours: Installation, warn: Callable[[str], None]) -> None:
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
