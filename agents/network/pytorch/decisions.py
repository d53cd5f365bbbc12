"""Decisions as tensors. They go to the device once, and are joined there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from casino_env.core.states import Records
from casino_env.view import Int8s, Previews


class Decisions(NamedTuple):
    """N decisions, with L legal actions in all.

    Attributes:
        observations: int8 (N, O): each observation, and then the history if the network reads it.
            For the default network O may be 0.
        other_hands: int8 (N, H), for a critic alone. Without one H is 0.
        sizes: (N,): how many legal actions each has.
        actions: (L,), in the order of their decisions.
        features: int8 (L, F): each action's preview, its afterstate, or both in that order.
        width: No size is larger. It is known here, so that nobody waits to ask the device.
    """

    observations: Tensor
    other_hands: Tensor
    sizes: Tensor
    actions: Tensor
    features: Tensor
    width: int

    @classmethod
    def of(
        cls,
        observations: Int8s,
        hands: Int8s,
        states: Records,
        rows: Previews,
        device: torch.device,
    ) -> "Decisions":
        sizes = states["legal_count"].astype(np.int64)
        arrays = observations, hands, sizes, rows.actions, rows.features
        return cls._make([*(upload(array, device) for array in arrays), int(sizes.max())])

    def first_rows(self) -> Tensor:
        """Where each decision's actions start among the L, (N,)."""
        return self.sizes.cumsum(0) - self.sizes

    def games_and_slots(self) -> tuple[Tensor, Tensor]:
        """Each legal action's decision, and its place among that decision's actions."""
        games = torch.repeat_interleave(self.sizes, output_size=len(self.actions))
        slots = torch.arange(len(games), device=games.device)
        return games, slots - self.first_rows().index_select(0, games)


def upload(array: np.ndarray, device: torch.device) -> Tensor:
    """An array as a tensor. To a GPU it goes through pinned memory, and nothing waits for it."""
    tensor = torch.from_numpy(array)
    if device.type == "cpu":
        return tensor
    with torch.cuda.device(device):  # a new thread starts on the first GPU
        return tensor.pin_memory().to(device, non_blocking=True)


def join(parts: Sequence[Decisions]) -> Decisions:
    if len(parts) == 1:
        return parts[0]
    *columns, widths = zip(*parts, strict=True)
    return Decisions._make([*map(torch.cat, columns), max(widths)])
