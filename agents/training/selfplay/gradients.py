"""A step's gradients, side by side in one tensor, so that a few operations serve for all."""

from collections.abc import Mapping
from functools import reduce

import numpy as np
import torch
from torch import Tensor

from casino_env.core.compiler.jit import kernel
from casino_env.core.rules.layout import Array

from .team import Team

_LANES = 64  # sums of squares that grow side by side, so that they can be vector instructions
_TINY = 1e-6


class Gradients:
    """Each of up to `shares` threads finds its own, and then they are averaged."""

    def __init__(self, parameters: Mapping[str, Tensor], shares: int, team: Team) -> None:
        self._names, self._parameters, self._team = list(parameters), [*parameters.values()], team
        sizes = [p.numel() for p in self._parameters]
        dtype = reduce(torch.promote_types, (p.dtype for p in self._parameters), torch.float32)
        device = next((p.device for p in self._parameters), None)
        self._all = torch.zeros(shares, sum(sizes), dtype=dtype, device=device)
        self._rows = self._all.unbind()
        self._views = [
            [t.view(p.shape) for t, p in zip(row.split(sizes), self._parameters, strict=True)]
            for row in self._rows
        ]
        self._reached: list[list[int]] = [[] for _ in range(shares)]

    def find(self, loss: Tensor, share: int) -> None:
        found = torch.autograd.grad(loss, self._parameters, allow_unused=True)
        self._reached[share] = reached = [i for i, own in enumerate(found) if own is not None]
        self._rows[share].zero_()
        if reached:
            views = self._views[share]
            torch._foreach_copy_([views[i] for i in reached], [found[i] for i in reached])

    def mean(self, shares: int, most: float) -> tuple[dict[str, Tensor], Tensor | float]:
        """Over the first `shares` and all ranks, cut to the norm `most`; and the norm before that.

        A parameter that no loss reached is left out. The tensors are good until the next `find`.
        """
        reached, total = set().union(*self._reached[:shares]), self._rows[0]
        if self._team.size > 1:
            total.copy_(self._team.average(self._all[:shares].mean(0)))
            reached, shares = set(range(len(self._names))), 1
        found = {self._names[i]: self._views[0][i] for i in reached}
        if total.is_cpu:
            return found, _average_and_cut(self._all.numpy()[:shares], float(most))
        # Elsewhere there is one share, and reading a number would wait for the device.
        norm = torch.linalg.vector_norm(total)
        total *= (most / (norm + _TINY)).clamp(max=1)
        return found, norm


@kernel
def _average_and_cut(rows: Array, most: float) -> float:
    """Write the mean of `rows` to the first, with a norm of at most `most`. Returns what it had."""
    total, squares, norm = rows[0], np.zeros(_LANES), 0.0
    for share in range(1, len(rows)):
        for i in range(len(total)):
            total[i] += rows[share, i]
    for first in range(0, len(total), _LANES):
        some = total[first : first + _LANES]
        for i in range(len(some)):
            squares[i] += np.float64(some[i]) * some[i]
    for i in range(_LANES):
        norm += squares[i]
    norm = np.sqrt(norm) / len(rows)
    factor = np.float32((1.0 if norm + _TINY <= most else most / (norm + _TINY)) / len(rows))
    for i in range(len(total)):
        total[i] *= factor
    return norm
