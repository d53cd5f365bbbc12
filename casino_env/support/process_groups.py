"""Ends a process together with all that it has started, even if we are killed first."""

import os
import signal
import subprocess
from contextlib import suppress

_GUARD = ("/bin/sh", "-c", "read line; kill -s KILL 0")


class ProcessGroup:
    """A group for one process to join, by its `number`. On Windows there is none.

    Its first member is a guard, which waits on a pipe from us and kills the group when that closes.
    """

    def __init__(self) -> None:
        self.number: int | None = None
        if os.name == "posix":
            self._guard = subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0)
            self.number = self._guard.pid

    def kill(self, member: int | None = None) -> None:
        """`member` may have left for a group of its own. It must not have been waited for."""
        if self.number is None:
            return
        for target in (-self.number, *((-member, member) if member else ())):
            with suppress(OSError):
                os.kill(target, signal.SIGKILL)
        self.number = None
        self._guard.communicate()
