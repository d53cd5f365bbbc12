"""The Ray driver, in a process of its own.

Ray takes over signals, blocks where Ctrl-C cannot reach, and ends its driver without a word when
the cluster goes. Here, none of that touches the process that keeps the journal.

It is sent `(slot, HIRE)` for a new actor, `(slot, DISMISS)`, and `(slot, bytes)` for its worker.
It sends `(slot, answer)`, with None for a death; `(CPUS, count)` every second; and `(FAILED, why)`.
"""

import os
import queue
import threading
import time
from pathlib import Path
from typing import Any

from ..hosting.processes import Link
from . import actor

HIRE, DISMISS, CPUS, FAILED = "hire", "dismiss", "cpus", "failed"

_ENVIRONMENT = {
    "RAY_NUM_REDIS_GET_RETRIES": "1",
    "RAY_py_gcs_connect_timeout_s": "5",
    "RAY_gcs_server_request_timeout_seconds": "10",
    "RAY_CLIENT_RECONNECT_GRACE_PERIOD": "5",  # how long a ray:// server keeps our actors after us
    "RAY_OVERRIDE_JOB_RUNTIME_ENV": "1",  # our files, not those of `ray job submit`
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}


def serve(link: Link) -> None:
    address, archive, worker, cpus = link.receive()
    for stream in (1, 2):  # Ray's C++ logs too
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    try:
        _relay(link, address, archive, worker, cpus)
    except Exception as error:
        link.send((FAILED, str(error).strip() or type(error).__name__))


def _relay(link: Link, address: str, archive: Path, worker: str, cpus: int) -> None:
    import ray

    ray.init(address, runtime_env={"working_dir": str(archive)}, log_to_driver=False)
    ray.cloudpickle.register_pickle_by_value(actor)
    remote = ray.remote(num_cpus=cpus)(actor.Actor)
    actors: dict[int, Any] = {}
    events: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()

    def listen() -> None:
        while True:
            events.put(link.receive())

    def await_answer(slot: int, call: Any) -> None:
        call.future().add_done_callback(lambda future: events.put((slot, future)))

    threading.Thread(target=listen, daemon=True).start()
    counted = -float("inf")
    while True:
        if time.monotonic() - counted >= 1:
            nodes = [node for node in ray.nodes() if node["Alive"]]
            link.send((CPUS, sum(int(node["Resources"].get("CPU", 0)) for node in nodes)))
            counted = time.monotonic()
        try:
            slot, event = events.get(timeout=1)
        except queue.Empty:
            continue
        if event == HIRE:
            actors[slot] = remote.remote(worker)
            await_answer(slot, actors[slot].describe.remote())
        elif event == DISMISS:
            ray.kill(actors.pop(slot))
        elif isinstance(event, bytes):
            await_answer(slot, actors[slot].ask.remote(event))
        else:
            try:
                link.send((slot, event.result()))
            except (ray.exceptions.RayTaskError, ray.exceptions.RuntimeEnvSetupError):
                raise
            except ray.exceptions.RayError:
                link.send((slot, None))
