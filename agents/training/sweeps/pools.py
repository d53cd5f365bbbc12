"""Workers in numbered slots: processes of this machine, or of a Ray cluster's nodes."""

import json
import pickle
import queue
import re
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from enum import Enum
from pathlib import Path

import torch

from casino_env import CasinoWarning
from casino_env.specs import parse_spec
from casino_env.support.text import quoted

from ...storage.files import write_atomically, write_json
from ...support.cores import usable_cores
from ...workers.cluster import relay
from ...workers.cluster.actor import installation
from ...workers.cluster.connection import (
    QUEUEING_SECONDS,
    ClusterError,
    Connection,
    check_node,
)
from ...workers.cluster.shipping import ROOT, Packer, mirrored
from ...workers.hosting.processes import Child, Inbox
from ..run.config import LEAGUE, SELF, Config, load_config
from ..run.folder import RunFolder
from ..run.logs import write_settings
from . import worker
from .worker import Job, Report

News = Enum("News", ["READY", "DEAD"])
Event = tuple[int, Report | News] | None  # None comes about once a second


class LocalPool:
    def __init__(self, configs: Sequence[Config]) -> None:
        on_gpu = any(config.device != "cpu" for config in configs) and torch.cuda.is_available()
        self.capacity = 1 if on_gpu else max(usable_cores() // _cores_a_run(configs), 1)
        self._inbox: Inbox = queue.SimpleQueue()
        self._slots: dict[Child, int] = {}
        self._children: dict[int, Child] = {}
        self._new: list[int] = []

    def hire(self, slot: int) -> None:
        self._children[slot] = child = Child(
            worker.__name__, self._inbox, leader=True, relayed=True
        )
        self._slots[child] = slot
        self._new.append(slot)

    def start(self, slot: int, folder: RunFolder, until_done: ExitStack) -> None:
        self.send(slot, Job(str(folder.path)))

    def send(self, slot: int, message: object) -> None:
        self._children[slot].send(pickle.dumps(message))

    def receive(self) -> Event:
        if self._new:
            return self._new.pop(0), News.READY
        with suppress(queue.Empty):
            child, message = self._inbox.get(timeout=0.5)  # or Windows would ignore Ctrl-C
            return self._slots[child], News.DEAD if message is None else pickle.loads(message)
        return None

    def dismiss(self, slot: int) -> None:
        self._children.pop(slot).stop()

    def close(self) -> None:
        for child in self._children.values():
            child.dismiss()
        for child in self._children.values():
            child.stop()


class RayPool:
    """A run trains in a copy of its folder on a node. Whatever it saves there is written here."""

    def __init__(self, connection: Connection, cpus: int) -> None:
        self.capacity = 0  # until the cluster has said how large it is
        self._connection, self._cpus = connection, cpus
        self._ours, self._queued = installation(), 0
        self._hosts: dict[int, str] = {}
        self._folders: dict[int, RunFolder] = {}

    def hire(self, slot: int) -> None:
        self._connection.send(slot, relay.HIRE)

    def start(self, slot: int, folder: RunFolder, until_done: ExitStack) -> None:
        until_done.enter_context(folder.locked())
        folder.remove_partial_files()
        self._folders[slot] = folder
        settings = _for_a_node(load_config(folder.config)[0], Packer())
        here, files = ROOT + mirrored(Path.cwd()), worker.read_files(folder)
        self.send(slot, Job(ROOT + mirrored(folder.path), worker.Luggage(settings, here, files)))

    def send(self, slot: int, message: object) -> None:
        self._connection.send(slot, pickle.dumps(message))

    def receive(self) -> Event:
        slot, answer = self._connection.receive()
        if slot == relay.CPUS:
            self._count(answer)
            return None
        if answer is None:
            return slot, News.DEAD
        if isinstance(report := pickle.loads(answer), dict):
            check_node(report, self._ours, _warn)
            self._hosts[slot] = report["host"]
            return slot, News.READY
        if slot in self._hosts:
            _store(self._folders[slot], report.files)
            if report.error:
                report.error = f"On the Ray node {quoted(self._hosts[slot])}: {report.error}"
        return slot, report

    def dismiss(self, slot: int) -> None:
        self._hosts.pop(slot, None)
        self._connection.send(slot, relay.DISMISS)

    def _count(self, cpus: int) -> None:
        self.capacity, name = cpus // self._cpus, self._connection.name
        if not self.capacity:
            raise ClusterError(
                f"A run needs {self._cpus} of the {cpus} CPUs in {name}. Add a node, or lower "
                "threads."
            )
        self._queued = 0 if self._hosts else self._queued + 1
        if self._queued == QUEUEING_SECONDS:
            _warn(f"Waiting for a node with {self._cpus} free CPU(s) in {name}.")


@contextmanager
def open_pool(configs: Sequence[Config], ray: str | None) -> Iterator[LocalPool | RayPool]:
    if ray is None:
        with closing(LocalPool(configs)) as pool:
            yield pool
        return
    with tempfile.TemporaryDirectory(prefix="casino-ray-") as scratch:
        packer, archive, cpus = Packer(), Path(scratch) / "files.zip", _cores_a_run(configs)
        for config in configs:
            _for_a_node(config, packer)
            for spec in _specs(config):
                packer.spec(spec, parse_spec(spec).source is not None)
        packer.write(archive)
        with closing(Connection(ray, archive, worker.__name__, cpus)) as connection:
            yield RayPool(connection, cpus)


def _cores_a_run(configs: Sequence[Config]) -> int:
    alone = usable_cores()  # for a run that was planned for a GPU, and so has no share
    return max(max(config.threads or alone, config.stepping_threads or 0) for config in configs)


def _specs(config: Config) -> list[str]:
    """A node finds their files by the same relative paths. The specs are labels, so they stay."""
    playing = [spec for spec, share in config.opponents.items() if share]
    specs = [*playing, *config.evaluation.baselines, *filter(None, [config.start_from])]
    return [spec for spec in specs if spec.strip().lower() not in (SELF, LEAGUE)]


def _for_a_node(config: Config, packer: Packer) -> list[str]:
    """Overrides for the settings that name the user's code, which `packer` takes note of."""
    named = {"network.custom": config.network.custom or "", "reward": config.reward}
    found = {key: re.fullmatch(r"(.+):(\w+)", name) for key, name in named.items()}
    return [f"{key}={packer.code(name[1])}:{name[2]}" for key, name in found.items() if name]


def _store(folder: RunFolder, files: worker.Files) -> None:
    """With the config as it reads here, where a node's files have the node's paths."""
    if not files:
        return
    config = load_config(folder.config)[0].model_dump(mode="json")
    for name, data in files.items():
        (path := folder.path / name).parent.mkdir(exist_ok=True)
        if path == folder.result:
            write_json(path, json.loads(data) | {"config": config})
        else:
            write_atomically(path, data)
    write_settings(folder.logs, config)


def _warn(message: str) -> None:
    warnings.warn(message, CasinoWarning, stacklevel=1)
