"""Borrows what the whole process shares, and gives it back: signals, and torch's global state."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_TURN = threading.RLock()  # torch has one random generator for all threads


class Stopped(BaseException):
    """A signal stopped training, and everything is saved. `left` is what `train` would return."""

    def __init__(self, number: int, left: object) -> None:
        self.number, self.left = number, left


@contextmanager
def own_torch(threads: int = 1) -> Iterator[None]:
    """For one step of a run. Runs on several threads take turns, so each keeps to its seed."""
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with _TURN, torch.random.fork_rng(gpus), torch.enable_grad():
        before = torch.get_num_threads()
        torch.set_num_threads(threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Note Ctrl-C, SIGTERM or a closed terminal instead of stopping. Then Ctrl-C stops at once.

    Another SIGTERM does not: schedulers, `timeout` and `torchrun` may each send their own.
    """
    received: list[int] = []

    def note(number: int, frame: object) -> None:
        if received and number == signal.SIGINT:
            raise KeyboardInterrupt
        received.append(number)

    in_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    # A handler that was not set from Python could not be put back.
    ours = [number for number in numbers if in_main and signal.getsignal(number) is not None]
    before = {number: signal.signal(number, note) for number in ours}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
