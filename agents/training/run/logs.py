"""A run's TensorBoard events.

They are written at once. TensorBoard's own writer keeps them in a thread, which loses some when the
run is killed, and dies with a traceback when the disk is full.

The HParams tab makes a column of every scalar that lies in or under the folder with a run's
settings. So these have a folder of their own, with a copy of the few curves that runs are compared
by. An experiment's summary could name those too, but TensorBoard reads only the first one that it
finds: it would hide the settings that other runs add, and not put first the ones that differ.
"""

import io
import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb  # `api` needs TensorFlow
from tensorboard.summary.writer.record_writer import RecordWriter

from ...storage.files import naming, write_atomically
from ...support.settings import flattened

_HEADER, _FOOTER = 12, 4  # of a record: its length in 8 bytes and a checksum; another checksum
_CURVES = "events.out.tfevents.*.casino"
_SETTINGS = "events.out.tfevents.0000000000.settings"
_FILE_VERSION = "brain.Event:2"
_HPARAMS, _COMPARED = "hparams", ("margin/", "won/", "exploitability/")


class Logs:
    """New files in `folder`. What earlier files hold from `first_step` on is dropped."""

    def __init__(self, folder: Path, first_step: int) -> None:
        self._all = _Curves(folder, first_step)
        self._compared = _Curves(folder / _HPARAMS, first_step)

    def add(self, scalars: Mapping[str, float], step: int) -> None:
        self._all.add(scalars, step)
        if compared := {tag: n for tag, n in scalars.items() if tag.startswith(_COMPARED)}:
            self._compared.add(compared, step)

    def sync(self) -> None:
        """Put the events on the disk, so that a checkpoint is never ahead of them."""
        for path in (self._all.path, self._compared.path):
            with naming(path), path.open("ab") as file:
                os.fsync(file.fileno())


class _Curves:
    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(exist_ok=True)
        # Files are read in the order of their names, so this one sorts last whatever the time.
        earlier = sorted(folder.glob(_CURVES))
        stamps = [path.name.split(".")[3] for path in earlier]
        stamp = max([int(time.time()), *(int(s) + 1 for s in stamps if s.isdecimal())])
        self.path = folder / f"events.out.tfevents.{stamp:010}.casino"
        limit = first_step
        for path in reversed(earlier):
            limit = min(limit, _cut_at(path, limit))
        self._append(
            Event(file_version=_FILE_VERSION),
            Event(step=first_step, session_log=SessionLog(status=SessionLog.START)),
        )

    def add(self, scalars: Mapping[str, float], step: int) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._append(Event(step=step, summary=Summary(value=values)))

    def _append(self, *events: Event) -> None:
        with naming(self.path), self.path.open("ab") as file:
            file.write(_records(*events))


def write_settings(folder: Path, settings: Mapping[str, Any]) -> None:
    """For the HParams tab. It shows the first that a run has, so their file is replaced."""
    values = {
        key: json.dumps(value) if isinstance(value, list) else value
        for key, value in flattened(settings).items()
        if value is not None
    }
    event = Event(summary=hparams_pb(values, trial_id=""))  # so the trial has the run's name
    (path := folder / _HPARAMS / _SETTINGS).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, _records(Event(file_version=_FILE_VERSION), event))
    (folder / _SETTINGS).unlink(missing_ok=True)  # or an older run would be listed twice
    if not any(path.parent.glob(_CURVES)) and (earlier := list(_compared_so_far(folder))):
        copy = path.with_name(_CURVES.replace("*", f"{1:010}"))
        write_atomically(copy, _records(Event(file_version=_FILE_VERSION), *earlier))


def _compared_so_far(folder: Path) -> Iterator[Event]:
    for path in sorted(folder.glob(_CURVES)):
        for _, event in _events(path):
            if values := [v for v in event.summary.value if v.tag.startswith(_COMPARED)]:
                yield Event(step=event.step, summary=Summary(value=values))


def _records(*events: Event) -> bytes:
    records = io.BytesIO()
    for event in events:
        event.wall_time = time.time()
        RecordWriter(records).write(event.SerializeToString())
    return records.getvalue()


def _events(path: Path) -> Iterator[tuple[int, Event]]:
    """Each with its place in the file."""
    data, at = path.read_bytes(), 0
    with suppress(DecodeError):  # readers stop at a damaged record too
        while at < len(data):
            end = at + _HEADER + int.from_bytes(data[at : at + 8], "little")
            yield at, Event.FromString(data[at + _HEADER : end])
            at = end + _FOOTER


def _cut_at(path: Path, step: int) -> int:
    """Cut a file off before its first point at or after `step`. Returns the step it started from.

    Marking the restart is not enough. TensorBoard's default loader ignores the mark, and drops a
    tag's old points only when that tag gets a new one at an earlier step.
    """
    started = step
    for at, event in _events(path):
        if event.session_log.status == SessionLog.START:
            started = event.step
        if event.HasField("summary") and event.step >= step:
            with suppress(PermissionError):  # on Windows a reader may forbid it
                os.truncate(path, at)
            break
    return started
