"""Child processes that exchange pickled messages with their parent, and never outlive it.

A child is a new interpreter, on every system. Unlike one of `multiprocessing`, it does not import
the parent's main script or inherit its command line, which may hold the tournament's seed.
"""

import contextlib
import io
import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from typing import IO, Any, TypeAlias

# Only the parent answers Ctrl-C. The pipes move off the standard streams before anything can print.
_START = """
import importlib, json, os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
pipes = os.dup(0), os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:], module = json.loads(sys.argv.pop())
link = importlib.import_module("casino_agents.arena.hosting.processes").Link(*pipes)
importlib.import_module(module).serve(link)
"""
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    "PYTHONHASHSEED": "0",  # a bot may iterate over a set of cards
    "PYTHONUNBUFFERED": "1",
}

Inbox: TypeAlias = "queue.SimpleQueue[tuple[Child, bytes | None]]"
_children: "weakref.WeakSet[Child]" = weakref.WeakSet()


class Child:
    """Runs `serve(link)` of a module. Its messages arrive in `inbox`, and None once it has ended.

    A `leader` has a process group of its own, so that stopping it stops all that it started.
    """

    def __init__(self, module: str, inbox: Inbox, *, leader: bool) -> None:
        self._leader = leader
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, json.dumps([list(map(str, sys.path)), module])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=os.environ | _ENVIRONMENT,
            start_new_session=leader,
        )
        _children.add(self)
        _listen(self._process.stdout, lambda message: inbox.put((self, message)))

    def send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # if it has ended, the inbox will say so
            _write(self._process.stdin, message)

    def dismiss(self) -> None:
        """Tell the process to exit, without waiting for it."""
        assert self._process.stdin
        self._process.stdin.close()

    def stop(self) -> int:
        """End the process, and return its exit status."""
        self.dismiss()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        if self._leader and hasattr(os, "killpg"):
            self._leader = False  # once only: the group's number may then be given to another
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self.kill()
        return self._process.wait()

    def kill(self) -> None:
        self._process.kill()


class Link:
    """A child's end of the pipes. The process exits at once when the parent's end closes."""

    def __init__(self, reading: int, writing: int) -> None:
        self._out = io.FileIO(writing, "w")
        self._inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        _listen(io.FileIO(reading), lambda data: _exit() if data is None else self._inbox.put(data))

    def receive(self) -> Any:
        return pickle.loads(self._inbox.get())

    def send(self, message: object) -> None:
        try:
            _write(self._out, message)
        except OSError:
            _exit()


def _exit() -> None:
    for child in list(_children):
        child.kill()
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)  # a leader takes along whatever a bot has started
    os._exit(0)


def _write(pipe: IO[bytes] | None, message: object) -> None:
    assert pipe
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    rest = memoryview(len(data).to_bytes(8, "little") + data)
    while rest:
        rest = rest[pipe.write(rest) :]


def _listen(pipe: Any, deliver: Callable[[bytes | None], object]) -> None:
    """Deliver a pipe's messages from a thread: no other way to wait on pipes works everywhere."""

    def read() -> None:
        with contextlib.suppress(OSError), io.BufferedReader(pipe) as reader:
            while len(header := reader.read(8)) == 8:
                size = int.from_bytes(header, "little")
                if len(data := reader.read(size)) < size:
                    break
                deliver(data)
        deliver(None)

    threading.Thread(target=read, daemon=True).start()
