"""Listens on an address, and runs an application there."""

import contextlib
import gc
import ipaddress
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from types import FrameType

import uvicorn
from fastapi import FastAPI

from ..errors import CasinoError
from ..support.text import quoted

DEFAULT_PORT = 8765
_PATIENCE = 1.0  # seconds between Ctrl-C and leaving a bot in mid-thought


class Server(uvicorn.Server):
    """A signal ends it even while a bot thinks. No thread can be stopped, so the process exits."""

    def __init__(self, config: uvicorn.Config, close: Callable[[], None]) -> None:
        super().__init__(config)
        self._close, self._deadline = close, threading.Timer(_PATIENCE, self._exit_now)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if not self.should_exit:
            super().handle_exit(sig, frame)
            self._deadline.start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await super().shutdown(sockets)
        self._close()
        self._deadline.cancel()

    def _exit_now(self) -> None:
        try:
            self._close()
            sys.stdout.flush()
        finally:
            os._exit(0)


def listen(host: str, port: int | None) -> socket.socket:
    """Without a port: the usual one if it is free, and else any."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        if not host:
            raise ValueError("the host is empty")
        wanted = DEFAULT_PORT if port is None else port
        listener = socket.create_server((host, wanted), family=family)
    except (OSError, TypeError, ValueError) as error:
        if port is None:
            return listen(host, 0)
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise CasinoError(
            f"Cannot listen on {quoted(host)}, port {port}: {cause}. Give another --host or --port."
        ) from None
    # Connections inherit this. Without it each answer waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def make_server(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_config=None,  # uvicorn's own would close the logging handlers of the whole process
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        limit_concurrency=512,
    )
    return Server(config, app.state.close)


def serve(app: FastAPI, listener: socket.socket, browser: bool) -> None:
    """Run until Ctrl-C."""
    print(f"The table is at {address(listener)} (Ctrl-C closes it).", flush=True)
    if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        print("It has no password: anybody who can reach this machine can use it.", flush=True)
    if browser:  # in a thread, as opening some browsers returns only when they close
        threading.Thread(target=webbrowser.open, args=[address(listener)], daemon=True).start()
    gc.freeze()  # or a full collection, over all the libraries' objects, holds up an answer
    with contextlib.suppress(KeyboardInterrupt):
        make_server(app).run([listener])
