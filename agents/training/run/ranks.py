"""A team on `torch.distributed`. Tensors on a GPU go by NCCL if torch has it; all else by gloo."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from torch import Tensor, distributed

from casino_env import CasinoError, CasinoWarning
from casino_env.core.compiler import progress
from casino_env.support.importing import summary

from ..selfplay.team import T, Team

_PATIENCE = timedelta(hours=1)  # the others wait while the leader evaluates


class Ranks(Team):
    def __init__(self) -> None:
        self.rank, self.size = distributed.get_rank(), distributed.get_world_size()
        self.local_rank = int(os.environ.get("LOCAL_RANK", 0))
        self.local_size = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        self.nccl: Any = None

    def gather(self, value: T) -> list[T]:
        values = [value] * self.size
        with self._in_contact():
            distributed.all_gather_object(values, value)
        return values

    def average(self, tensor: Tensor) -> Tensor:
        shares = tensor / self.size
        with self._in_contact():
            distributed.all_reduce(shares, group=self._group(tensor))
        return shares

    def copy_from_leader(self, tensors: Iterable[Tensor]) -> None:
        with self._in_contact():
            for tensor in tensors:
                distributed.broadcast(tensor.detach(), 0, self._group(tensor))

    @contextmanager
    def together(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            ours = isinstance(error, CasinoError)
            self.gather(str(error) if ours else summary(error))
            if self.leads or not isinstance(error, CasinoError | OSError):
                raise
            raise SystemExit(2) from None
        for rank, message in enumerate(self.gather("")):
            if message:
                raise self.failure(f"Rank {rank} failed. {message}")

    def _group(self, tensor: Tensor) -> Any:
        if tensor.is_cuda and self.nccl is None and distributed.is_nccl_available():
            self.nccl = distributed.new_group(backend="nccl")
        return self.nccl if tensor.is_cuda else None

    @contextmanager
    def _in_contact(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise self.failure(
                "Another rank stopped or cannot be reached. The last checkpoint is kept: add "
                f"--resume to go on. ({summary(error)})"
            ) from None


@contextmanager
def join_ranks() -> Iterator[Ranks]:
    try:
        distributed.init_process_group("gloo", timeout=_PATIENCE)
    except (RuntimeError, ValueError) as error:
        raise CasinoError(
            "RANK and WORLD_SIZE are set, but the ranks cannot meet. Start them with torchrun, or "
            f"unset both. ({summary(error)})"
        ) from None
    ranks = Ranks()
    if not ranks.leads:
        warnings.simplefilter("ignore", CasinoWarning)
        progress.quiet = True
    try:
        yield ranks
    except BaseException:
        if ranks.nccl is None:  # closing NCCL may wait for a rank that is gone
            distributed.destroy_process_group()
        raise
    distributed.destroy_process_group()
