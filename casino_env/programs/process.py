"""One run of a program. Threads tend its pipes, so that nothing that it does can block us."""

import io
import math
import os
import queue
import select
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..support.process_groups import ProcessGroup
from .protocol import MAX_LINE

LOG_BYTES = 1000  # kept, from the end of its standard error
_LEAVING_SECONDS = 1.0  # after the end of its input
_TICK, _SHORT_TICK = 0.05, 0.005


class Process:
    """All that it starts ends with it. Starting it may raise `OSError`."""

    def __init__(self, words: Sequence[str], folder: Path) -> None:
        self._asked = False
        self.log = b""
        self.owner = os.getpid()  # a fork of ours has this object, and must leave it alone
        self._group, self._killing = ProcessGroup(), threading.Lock()
        reading, writing = os.pipe()
        self._unread, self._input = io.FileIO(reading), io.FileIO(writing, "w")
        # Every request starts like this. When it has been read, the program is ready.
        self._input.write(b"{")
        try:
            self._process = subprocess.Popen(
                words,
                stdin=self._unread,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                cwd=folder,
                process_group=self._group.number,
            )
        except OSError:
            self._unread.close()
            self._input.close()
            self._group.kill()
            raise
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._logger = threading.Thread(target=self._keep_log, daemon=True)
        self._logger.start()
        threading.Thread(target=self._exchange, daemon=True).start()

    @property
    def status(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    def wait_until_ready(self, seconds: float) -> bool:
        """Whether it reads or writes within that time, and before it ends. Windows cannot tell."""
        if not hasattr(select, "poll"):
            return True
        unread, output = select.poll(), select.poll()
        unread.register(self._unread, select.POLLIN)
        output.register(self._process.stdout or -1, select.POLLIN)
        for _ in range(math.ceil(seconds / _SHORT_TICK)):
            ended = self.status is not None
            if not unread.poll(0):
                return True
            if ended:
                return False
            if any(flags == select.POLLIN for _, flags in output.poll(0)):
                return True
            time.sleep(_SHORT_TICK)
        return False

    def ask(self, request: bytes, limit: float) -> bytes | None:
        """The next line of its output: empty if there will be no more, and None if it is late."""
        if not self._asked:
            self._unread.close()
            request = request.removeprefix(b"{")
        self._asked = True
        self._requests.put(request)
        # Counting ticks, not reading a clock: a machine that was suspended forfeits nothing.
        ticks = math.ceil(limit / _TICK)
        for _ in range(ticks):
            with suppress(queue.Empty):
                return self._replies.get(timeout=limit / ticks)
        return None if self.status is None else b""  # a child of its own may hold the pipe open

    def close(self) -> None:
        """End its input, and give it a moment to exit."""
        if self.owner != os.getpid():
            return
        if self._asked:  # or it would see a request that was cut short
            self._requests.put(None)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_LEAVING_SECONDS)
        self.kill()

    def kill(self) -> None:
        with self._killing:  # another thread may close it while one waits for a reply
            self._group.kill(self._process.pid if self._process.returncode is None else None)
            self._process.kill()
            self._process.wait()
        self._requests.put(None)
        self._unread.close()

    def last_words(self) -> str:
        """The end of its log, once it has been ended."""
        self._logger.join(_LEAVING_SECONDS)
        return self.log.decode(errors="replace").strip()

    def _exchange(self) -> None:
        with self._input, io.BufferedReader(self._process.stdout) as output:  # type: ignore[type-var]
            while request := self._requests.get():
                with suppress(OSError):  # if it has ended, its output says so
                    while request:
                        request = request[self._input.write(request) :]
                self._replies.put(output.readline(MAX_LINE + 1))
            self._input.close()
            output.read(MAX_LINE)  # it may say goodbye

    def _keep_log(self) -> None:
        assert self._process.stderr
        with self._process.stderr as errors:
            while data := errors.read(2**16):
                self.log = (self.log + data)[-LOG_BYTES:]
