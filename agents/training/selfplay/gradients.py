"""A step's gradients, side by side in one tensor, so that a few operations serve for all."""

from collections.abc import Mapping
from functools import reduce

import torch
from torch import Tensor

from .team import Team


class Gradients:
    """Each of up to `shares` threads finds its own, and then they are averaged."""

    def __init__(self, parameters: Mapping[str, Tensor], shares: int, team: Team) -> None:
        self._names, self._parameters, self._team = list(parameters), [*parameters.values()], team
        sizes = [p.numel() for p in self._parameters]
        dtype = reduce(torch.promote_types, (p.dtype for p in self._parameters), torch.float32)
        device = next((p.device for p in self._parameters), None)
        self._flat = [torch.zeros(sum(sizes), dtype=dtype, device=device) for _ in range(shares)]
        self._views = [
            [t.view(p.shape) for t, p in zip(flat.split(sizes), self._parameters, strict=True)]
            for flat in self._flat
        ]
        self._reached: list[list[int]] = [[] for _ in range(shares)]

    def find(self, loss: Tensor, share: int) -> None:
        found = torch.autograd.grad(loss, self._parameters, allow_unused=True)
        self._reached[share] = reached = [i for i, own in enumerate(found) if own is not None]
        self._flat[share].zero_()
        if reached:
            views = self._views[share]
            torch._foreach_copy_([views[i] for i in reached], [found[i] for i in reached])

    def mean(self, shares: int, max_norm: float) -> tuple[dict[str, Tensor], Tensor]:
        """Over the first `shares` and all ranks, cut to `max_norm`; and the norm before that.

        A parameter that no loss reached is left out. The tensors are good until the next `find`.
        """
        total, *others = self._flat[:shares]
        for other in others:
            total += other
        reached = {i for own in self._reached[:shares] for i in own}
        if self._team.size > 1:
            total.copy_(self._team.average(total))
            reached = set(range(len(self._names)))
        norm = torch.linalg.vector_norm(total)
        if norm.is_cpu:  # elsewhere, reading the number would wait for the device
            total *= min(max_norm / (norm.item() + 1e-6), 1 / shares)
        else:
            total *= (max_norm / (norm + 1e-6)).clamp(max=1 / shares)
        return {self._names[i]: self._views[0][i] for i in reached}, norm / shares
