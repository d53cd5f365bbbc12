"""The processes that train one model together: one, or several under `torchrun`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from casino_env import CasinoError

if TYPE_CHECKING:
    from torch import Tensor

T = TypeVar("T")


class Team:
    """A team of one. In a larger one, every rank makes the same calls in the same order."""

    rank, size = 0, 1
    local_rank, local_size = 0, 1  # on this machine

    @property
    def leads(self) -> bool:
        """Whether this is the rank that writes and prints."""
        return self.rank == 0

    def gather(self, value: T) -> list[T]:
        """Every rank's value, in order."""
        return [value]

    def average(self, tensor: "Tensor") -> "Tensor":
        return tensor

    def copy_from_leader(self, tensors: Iterable["Tensor"]) -> None:
        pass

    @contextmanager
    def together(self) -> Iterator[None]:
        """Wait for all ranks, and stop all if one fails. The block must not call on the team."""
        yield

    def failure(self, message: str) -> BaseException:
        """What to raise for an error that every rank knows of, so that it is shown once."""
        return CasinoError(message) if self.leads else SystemExit(2)


ALONE = Team()
