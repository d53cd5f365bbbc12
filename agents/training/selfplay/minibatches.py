"""Shuffles decisions on their device."""

import torch
from torch import Tensor

from ...network.pytorch.decisions import Decisions


class Shuffled:
    """Decisions, or those `where` flags, in `count` random parts. This waits for the device."""

    def __init__(self, decisions: Decisions, count: int, where: Tensor | None = None) -> None:
        order = torch.randperm(len(decisions.sizes), device=decisions.sizes.device)
        self._decisions, self._order = decisions, order if where is None else order[where[order]]
        self._sizes = sizes = decisions.sizes[self._order]
        ends = sizes.cumsum(0)
        self._cuts = [len(sizes) * part // count for part in range(count + 1)]
        self._row_cuts = [0, *ends[[cut - 1 for cut in self._cuts[1:]]].tolist()]
        shifts, rows = decisions.first_rows()[self._order] - (ends - sizes), self._row_cuts[-1]
        self._rows = torch.arange(rows, device=sizes.device)
        self._rows += shifts.repeat_interleave(sizes, output_size=rows)

    def part(self, number: int) -> tuple[Tensor, Decisions]:
        """The indices of one part's decisions, and those decisions."""
        observations, hands, _, actions, features, width = self._decisions
        own = slice(*self._cuts[number : number + 2])
        chosen, rows = self._order[own], self._rows[slice(*self._row_cuts[number : number + 2])]
        seen = observations.index_select(0, chosen), hands.index_select(0, chosen)
        legal = actions.index_select(0, rows), features.index_select(0, rows)
        return chosen, Decisions(*seen, self._sizes[own], *legal, width)
