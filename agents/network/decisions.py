"""Decisions as tensors. They go to the device once, and are joined and shuffled there."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Decisions(NamedTuple):
    """N decisions, with L legal actions in all."""

    observations: Tensor  # (N, O), int8
    other_hands: Tensor  # (N, H), int8: only for a critic, and H is 0 without one
    sizes: Tensor  # (N,): how many legal actions each has
    actions: Tensor  # (L,)
    features: Tensor  # (L, P), int8: the previews
    width: int  # no size is larger; known here, so that nobody waits to ask the device

    def first_rows(self) -> Tensor:
        return self.sizes.cumsum(0) - self.sizes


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


def minibatches(decisions: Decisions, count: int) -> Iterator[tuple[Tensor, Decisions]]:
    """Shuffle decisions into `count` parts, each with its indices. Waits for the device once."""
    observations, hands, sizes, actions, features, width = decisions
    order = torch.randperm(len(sizes), device=sizes.device)
    sizes = sizes[order]
    ends = sizes.cumsum(0)
    shifts = decisions.first_rows()[order] - (ends - sizes)
    all_rows = torch.arange(len(actions), device=sizes.device)
    all_rows += shifts.repeat_interleave(sizes, output_size=len(actions))
    cuts = [len(order) * part // count for part in range(count + 1)]
    row_cuts = [0, *ends[[cut - 1 for cut in cuts[1:]]].tolist()]
    for (start, first_row), (stop, last_row) in pairwise(zip(cuts, row_cuts, strict=True)):
        chosen, rows = order[start:stop], all_rows[first_row:last_row]
        seen = observations.index_select(0, chosen), hands.index_select(0, chosen)
        legal = actions.index_select(0, rows), features.index_select(0, rows)
        yield chosen, Decisions(*seen, sizes[start:stop], *legal, width)
