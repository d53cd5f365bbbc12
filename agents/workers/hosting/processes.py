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
from typing import IO, Any, NoReturn, TypeAlias

from casino_env.core.compiler import progress

# Only the parent answers Ctrl-C. The pipes move off the standard streams before anything can print.
# Collecting garbage among the modules would only slow the start, and every later collection.
_START = """
import gc, importlib, json, os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
pipes = os.dup(0), os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:], module, threadless = json.loads(sys.argv.pop())
gc.disable()
link = importlib.import_module("casino_agents.workers.hosting.processes").Link(*pipes, threadless)
serve = importlib.import_module(module).serve
gc.freeze()
gc.enable()
serve(link)
"""
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    "PYTHONHASHSEED": "0",  # a bot may iterate over a set of cards
    "PYTHONUNBUFFERED": "1",
}

Inbox: TypeAlias = "queue.SimpleQueue[tuple[Any, bytes | None]]"  # from a Channel, a message
_children: "weakref.WeakSet[Child]" = weakref.WeakSet()


class Channel:
    """A parent's end of the pipes. Messages arrive in `inbox`, and None once the child ends."""

    def __init__(self, reading: Any, writing: Any, inbox: Inbox) -> None:
        self._writing = writing
        _listen(reading, lambda message: inbox.put((self, message)))

    def send(self, message: object) -> None:
        self.send_pickled(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))

    def send_pickled(self, message: bytes) -> None:
        with contextlib.suppress(OSError):  # if it has ended, the inbox will say so
            _write(self._writing, message)

    def dismiss(self) -> None:
        """Tell the process to exit, without waiting for it."""
        self._writing.close()


class Child(Channel):
    """Runs `serve(link)` of a module. `options` are those of `subprocess.Popen`.

    A `leader` has a process group of its own, so that stopping it stops all that it started. What a
    `relayed` child prints goes through us, so that it never meets a closed pipe or a full disk. A
    `threadless` one may fork, and learns of our end only when it next waits for a message.
    """

    def __init__(
        self,
        module: str,
        inbox: Inbox,
        *,
        leader: bool = False,
        relayed: bool = False,
        threadless: bool = False,
        **options: Any,
    ) -> None:
        self._leader = leader
        start = json.dumps([list(map(str, sys.path)), module, threadless])
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if relayed else None,
            bufsize=0,
            env=os.environ | _ENVIRONMENT,
            start_new_session=leader,
            **options,
        )
        self.pid = self._process.pid
        _children.add(self)
        super().__init__(self._process.stdout, self._process.stdin, inbox)
        self._relay = threading.Thread(target=_relay, args=[self._process.stderr], daemon=True)
        if relayed:
            self._relay.start()

    def stop(self) -> int:
        """End the process, and return its exit status."""
        self.dismiss()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        if self._leader and hasattr(os, "killpg"):
            self._leader = False  # once only: the group's number may then be given to another
            with contextlib.suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        self.kill()
        if self._relay.is_alive():
            self._relay.join(1)
        return self._process.wait()

    def kill(self) -> None:
        self._process.kill()


class Link:
    """A child's end of the pipes. The process exits at once when the parent's end closes."""

    def __init__(self, reading: int, writing: int, threadless: bool = False) -> None:
        self._in, self._out = io.FileIO(reading), io.FileIO(writing, "w")
        self._sending = threading.Lock()
        self._next: Callable[[], bytes]
        if threadless:
            reader = io.BufferedReader(self._in)
            self._next = lambda: _read(reader) or _exit()
        else:
            inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
            _listen(self._in, lambda data: _exit() if data is None else inbox.put(data))
            self._next = inbox.get
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._disconnect)

    def receive(self) -> Any:
        return pickle.loads(self._next())

    def send(self, message: object) -> None:
        try:
            with self._sending:
                _write(self._out, pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
        except OSError:
            _exit()

    def _disconnect(self) -> None:
        """A fork must neither speak for this process, nor hide its end from the parent."""
        self._sending = threading.Lock()
        with io.FileIO(os.devnull, "r+") as nothing:
            for pipe in (self._in, self._out):
                os.dup2(nothing.fileno(), pipe.fileno(), inheritable=False)


def _relay(pipe: IO[bytes]) -> None:
    """Pass on what a child prints. However many children compile, that is said once."""
    notice = (progress.NOTICE + os.linesep).encode()
    with pipe:
        while data := pipe.read(2**16):
            if notice in data:
                progress.announce()
            with contextlib.suppress(OSError):
                os.write(2, data.replace(notice, b""))


def _exit() -> NoReturn:
    for child in list(_children):
        child.kill()
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)  # a leader takes along whatever a bot has started
    os._exit(0)


def _write(pipe: IO[bytes], data: bytes) -> None:
    rest = memoryview(len(data).to_bytes(8, "little") + data)
    while rest:
        rest = rest[pipe.write(rest) :]


def _read(pipe: IO[bytes]) -> bytes | None:
    size = int.from_bytes(header, "little") if len(header := pipe.read(8)) == 8 else 0
    return data if size and len(data := pipe.read(size)) == size else None


def _listen(pipe: Any, deliver: Callable[[bytes | None], object]) -> None:
    """Deliver a pipe's messages from a thread: no other way to wait on pipes works everywhere."""

    def read() -> None:
        with contextlib.suppress(OSError), io.BufferedReader(pipe) as reader:
            while data := _read(reader):
                deliver(data)
        deliver(None)

    threading.Thread(target=read, daemon=True).start()
