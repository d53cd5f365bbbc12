"""Shuffles decisions on their device."""

import torch
from torch import Tensor

from ...network.pytorch.decisions import Decisions


class Shuffled:
    """Decisions, or those `where` flags, in `count` random parts. This waits for the device."""

    def __init__(self, decisions: Decisions, count: int, where: Tensor | None = None) -> None:
        order = torch.randperm(len(decisions.sizes), device=decisions.sizes.device)
        order = order if where is None else order[where[order]]
        sizes = decisions.sizes.index_select(0, order)
        ends, cuts = sizes.cumsum(0), [len(sizes) * part // count for part in range(1, count + 1)]
        *row_cuts, total = ends[[cut - 1 for cut in cuts]].tolist()
        shifts = decisions.sizes.cumsum(0).index_select(0, order) - ends
        rows = torch.arange(total, device=sizes.device)
        rows += shifts.repeat_interleave(sizes, output_size=total)
        self._decisions, self._rows = decisions, rows.tensor_split(row_cuts)
        self._chosen, self._sizes = order.tensor_split(cuts[:-1]), sizes.tensor_split(cuts[:-1])

    def part(self, number: int) -> tuple[Tensor, Decisions]:
        """The indices of one part's decisions, and those decisions."""
        observations, hands, _, actions, features, width = self._decisions
        chosen, rows = self._chosen[number], self._rows[number]
        seen = observations.index_select(0, chosen), hands.index_select(0, chosen)
        legal = actions.index_select(0, rows), features.index_select(0, rows)
        return chosen, Decisions(*seen, self._sizes[number], *legal, width)
