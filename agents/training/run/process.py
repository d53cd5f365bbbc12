"""Borrows what the whole process shares, and gives it back: signals, and libraries' state."""

import random
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from ...network.pytorch.making import torch_defaults
from ...network.pytorch.saving import generators_kept

_TURN = threading.RLock()  # each library has one global generator for all threads


class Stopped(BaseException):
    """A signal stopped training, and everything is saved. `left` is what `train` would return."""

    def __init__(self, number: int, left: object) -> None:
        self.number, self.left = number, left


@contextmanager
def own_process(seed: int, device: torch.device, threads: int) -> Iterator[None]:
    """For one step of a run: the libraries' defaults, and their global generators at `seed`.

    Runs on several threads take turns, so each keeps to its seed.
    """
    with (
        _TURN,
        generators_kept(device),
        torch_defaults(),
        torch.inference_mode(False),
        torch.enable_grad(),
        np.errstate(all="warn", under="ignore"),
    ):
        before = torch.get_num_threads()
        try:
            torch.set_num_threads(threads)
            random.seed(seed)
            np.random.seed(divmod(seed, 2**32))  # noqa: NPY002
            # Not `torch.manual_seed`, which also seeds every other GPU, even before CUDA starts.
            torch.default_generator.manual_seed(seed)
            if device.type == "cuda":
                torch.cuda.default_generators[device.index].manual_seed(seed)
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
