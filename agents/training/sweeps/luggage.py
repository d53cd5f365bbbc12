"""What a run takes to a node of a cluster, where it trains in a copy of its folder, and back."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...storage.files import write_atomically, write_json
from ...workers.cluster.shipping import Mirror, Packer, on_a_node
from ..run.config import Config
from ..run.folder import RunFolder
from ..run.logs import write_settings
from ..run.resuming import Stored
from ..run.sections import own_section

Files = dict[str, bytes]  # by their paths in a run's folder
Stamps = dict[Path, tuple[int, int]]  # times and sizes


class Luggage(NamedTuple):
    folder: str
    overrides: list[str]
    files: Files

    @classmethod
    def of(cls, run: RunFolder) -> "Luggage":
        """All that resuming needs."""
        overrides = pack_code(Stored.read(run).config, Packer())
        return cls(on_a_node(run.path), overrides, read_files(run, (run.config, *saved_files(run))))

    def unpack(self, mirror: Mirror) -> tuple[RunFolder, list[str]]:
        run = RunFolder(Path(mirror.locate(self.folder)))
        shutil.rmtree(run.path, ignore_errors=True)  # a dead worker's
        for name, data in self.files.items():
            (path := run.path / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        return run, list(map(mirror.locate, self.overrides))


def pack(configs: Iterable[Config]) -> Packer:
    """A node finds the agents' files by the same relative paths. Specs are labels, so they stay."""
    packer = Packer()
    for config in configs:
        pack_code(config, packer)
        for spec in config.specs():
            packer.spec(spec)
    return packer


def pack_code(config: Config, packer: Packer) -> list[str]:
    """Returns overrides for the settings that name the user's code."""
    return [f"{key}={packer.code(name)}" for key, name in config.code().items()]


def saved_files(run: RunFolder) -> Stamps:
    """In an order for copying: none is ahead of those before it."""
    logs, snapshots = run.logs.rglob("events.*"), run.snapshots.glob("*.safetensors")
    last = (run.metrics, run.checkpoint, run.model, run.result)
    stats = {path: path.stat() for path in (*sorted(logs), *snapshots, *last) if path.exists()}
    return {path: (stat.st_mtime_ns, stat.st_size) for path, stat in stats.items()}


def read_files(run: RunFolder, paths: Iterable[Path]) -> Files:
    return {path.relative_to(run.path).as_posix(): path.read_bytes() for path in paths}


def store_files(run: RunFolder, files: Files) -> None:
    """With the config as it reads here, where a node's files have the node's paths."""
    if not files:
        return
    config = own_section(Stored.read(run).config)[2].model_dump(mode="json")
    for name, data in files.items():
        (path := run.path / name).parent.mkdir(parents=True, exist_ok=True)
        if path == run.result:
            write_json(path, json.loads(data) | {"config": config})
        else:
            write_atomically(path, data)
    write_settings(run.logs, config)
