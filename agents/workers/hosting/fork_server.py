"""Makes a fresh process cheap: it is forked from one that has imported the bot's libraries.

That server never runs the bot or sees a view, and is told nothing by the processes that do. It
forks only on Linux, and only while it has no other thread, native or not: a fork would lack that.
"""

import gc
import io
import os
import pickle
import queue
import socket
import warnings
from pathlib import Path
from typing import Any

from casino_env import CasinoError, CasinoWarning

from . import host
from .libraries import Libraries, preload
from .processes import Channel, Child, Inbox, Link


class ForkServer:
    """It gets ready in the background. One that has died is started again."""

    def __init__(self, libraries: Libraries) -> None:
        self._libraries = libraries
        self._start()

    def fork(self, inbox: Inbox, group: int) -> "Fork | None":
        """A process that runs `host.serve`; None if a library has threads, which a fork lacks."""
        fork = self._fork(inbox, group)
        if fork is None and self._ended:
            self.close()
            self._start()
            fork = self._fork(inbox, group)
        if self._ended:
            raise CasinoError(
                f"The process that imports a bot's libraries ended with status {self.close()}. If "
                "memory ran out, resume with fewer --workers."
            )
        return fork

    def close(self) -> int:
        self._socket.close()
        self._child.kill()
        return self._child.stop()

    def _start(self) -> None:
        self._inbox: Inbox = queue.SimpleQueue()
        self._ended = False
        self._socket, theirs = socket.socketpair()  # to pass pipes through
        with theirs:
            self._child = Child(
                __name__, self._inbox, relayed=True, threadless=True, pass_fds=[theirs.fileno()]
            )
            self._child.send((self._libraries, theirs.fileno()))

    def _fork(self, inbox: Inbox, group: int) -> "Fork | None":
        (reading, their_writing), (their_reading, writing) = os.pipe(), os.pipe()
        try:
            socket.send_fds(self._socket, [b"."], [their_reading, their_writing])
        except OSError:
            self._ended = True
        os.close(their_reading)
        os.close(their_writing)
        if (pid := self.ask("fork", group)) is None:
            os.close(reading)
            os.close(writing)
            return None
        return Fork(self, pid, io.FileIO(reading), io.FileIO(writing, "w"), inbox)

    def ask(self, request: str, number: int) -> int | None:
        if not self._ended:
            self._child.send((request, number))
            _, message = self._inbox.get()
            if message is not None:
                return pickle.loads(message)
        self._ended = True
        return None


class Fork(Channel):
    def __init__(
        self, server: ForkServer, pid: int, reading: Any, writing: Any, inbox: Inbox
    ) -> None:
        super().__init__(reading, writing, inbox)
        self._server, self.pid = server, pid

    def stop(self) -> int | None:
        """Wait for the process to end, and return its status, if the server lives to tell."""
        self.dismiss()
        return self._server.ask("wait", self.pid)


def serve(link: Link) -> None:
    warnings.simplefilter("ignore", CasinoWarning)
    libraries, number = link.receive()
    pipes = socket.socket(fileno=number)
    gc.disable()
    preload(libraries)
    gc.freeze()  # or each fork's first collection would copy every page
    gc.enable()
    while True:
        request, number = link.receive()
        if request == "wait":
            try:
                link.send(os.waitstatus_to_exitcode(os.waitpid(number, 0)[1]))
            except ChildProcessError:  # an earlier server forked it
                link.send(None)
            continue
        ends = socket.recv_fds(pipes, 1, 2)[1]
        pid = os.fork() if _has_one_thread() else None
        if pid == 0:
            pipes.close()
            for end in ends:
                os.set_inheritable(end, False)
            host.serve(Link(ends[0], ends[1]))
        if pid:
            os.setpgid(pid, number)  # before it is told to make a bot
        for end in ends:
            os.close(end)
        link.send(pid)


def _has_one_thread() -> bool:
    return len(list(Path("/proc/self/task").glob("*"))) == 1
