"""A run's TensorBoard events.

They are written at once. TensorBoard's own writer keeps them in a thread, which loses some when the
run is killed, and dies with a traceback when the disk is full.
"""

import os
import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from ..support.storage import naming


class Logs:
    """A new file in `folder`. Readers drop what earlier files hold from `first_step` on."""

    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(exist_ok=True)
        # Files are read in the order of their names, so this one sorts last whatever the time.
        stamps = [path.name.split(".")[3] for path in folder.glob("events.out.tfevents.*")]
        stamp = max([int(time.time()), *(int(s) + 1 for s in stamps if s.isdecimal())])
        self.path = folder / f"events.out.tfevents.{stamp:010}.casino"
        self._append(
            Event(file_version="brain.Event:2"),
            Event(step=first_step, session_log=SessionLog(status=SessionLog.START)),
        )

    def add(self, scalars: Mapping[str, float], step: int) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._append(Event(step=step, summary=Summary(value=values)))

    def sync(self) -> None:
        """Put the events on the disk, so that a checkpoint is never ahead of them."""
        with naming(self.path), self.path.open("ab") as file:
            os.fsync(file.fileno())

    def _append(self, *events: Event) -> None:
        with naming(self.path), self.path.open("ab") as file:
            for event in events:
                event.wall_time = time.time()
                RecordWriter(file).write(event.SerializeToString())
