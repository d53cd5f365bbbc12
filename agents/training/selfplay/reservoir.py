"""A sample of all the decisions that were ever added."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn.functional import pad

from ...network.pytorch.decisions import Decisions, join
from .minibatches import picked

_COLUMNS = Decisions._fields[:-1]


class Reservoir:
    """What `run.reservoir` gives. Each rank has its own, and all resume with the leader's.

    Every decision draws a time, exponentially at the rate of its weight, and the earliest stay
    (Efraimidis and Spirakis, 2006). With equal weights that is a uniform sample.
    """

    def __init__(self, capacity: int, device: torch.device) -> None:
        self._capacity, self._device = capacity, device
        self._decisions: Decisions | None = None
        self._slots = torch.zeros(0, dtype=torch.int64, device=device)
        self._times = torch.zeros(0, dtype=torch.float64, device=device)

    def __len__(self) -> int:
        return len(self._slots)

    def add(
        self, decisions: Decisions, slots: Tensor, where: Tensor | None = None, weight: float = 1.0
    ) -> None:
        """Offer some decisions. Once it is full, those that enter push others out.

        Args:
            decisions: N of them, such as a rollout's.
            slots: (N,): which action each took.
            where: (N,) flags for the decisions to offer. By default all.
            weight: How likely each is to be kept, beside those of other calls.
        """
        times = self._times.new_empty(len(slots)).exponential_() / weight
        enters = times < (self._times.max() if len(self) >= self._capacity else torch.inf)
        new = (enters if where is None else enters & where).nonzero().flatten()
        times, held = torch.cat([self._times, times[new]]), len(self)
        kept = times.topk(min(self._capacity, len(times)), largest=False).indices.sort().values
        parts = [picked(decisions, new[kept[kept >= held] - held])]
        if self._decisions is not None:
            parts.insert(0, picked(self._decisions, kept[kept < held]))
        size = max(part.features.shape[1] for part in parts)
        self._decisions = join([_widened(part, size) for part in parts])
        self._slots, self._times = torch.cat([self._slots, slots[new]])[kept], times[kept]

    def sample(self, count: int) -> tuple[Decisions, Tensor]:
        """Some of the decisions, drawn uniformly, and their slots. Call `add` first.

        Args:
            count: How many; or all, if it holds fewer.
        """
        assert self._decisions is not None, "the reservoir is empty"
        chosen = torch.randperm(len(self), device=self._device)[:count]
        return picked(self._decisions, chosen), self._slots[chosen]

    def state_dict(self) -> dict[str, Tensor]:
        """What it holds, as tensors whose names start with `reservoir.`."""
        if self._decisions is None:
            return {}
        state = dict(zip(_COLUMNS, self._decisions[:-1], strict=True))
        state |= {"slots": self._slots, "times": self._times}
        return {f"reservoir.{name}": tensor for name, tensor in state.items()} | {
            "reservoir.width": torch.tensor(self._decisions.width)
        }

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        """Restore it.

        Args:
            state: As `state_dict` gave it. Anything else in it is passed over.
        """
        if "reservoir.width" in state:
            names = (*_COLUMNS, "slots", "times")
            *columns, self._slots, self._times = (
                state[f"reservoir.{name}"].to(self._device) for name in names
            )
            self._decisions = Decisions._make([*columns, int(state["reservoir.width"])])


def _widened(decisions: Decisions, size: int) -> Decisions:
    """A compiled rollout leaves out the last features while they are all zero."""
    missing = size - decisions.features.shape[1]
    return (
        decisions._replace(features=pad(decisions.features, (0, missing))) if missing else decisions
    )
