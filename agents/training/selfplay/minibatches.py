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
        rows = _rows_of(decisions, order, total)
        self._decisions, self._rows = decisions, rows.tensor_split(row_cuts)
        self._chosen, self._sizes = order.tensor_split(cuts[:-1]), sizes.tensor_split(cuts[:-1])

    def part(self, number: int) -> tuple[Tensor, Decisions]:
        """The indices of one part's decisions, and those decisions."""
        chosen = self._chosen[number]
        return chosen, _gathered(self._decisions, chosen, self._sizes[number], self._rows[number])


def picked(decisions: Decisions, chosen: Tensor) -> Decisions:
    """Those with some indices. This waits for the device."""
    sizes = decisions.sizes.index_select(0, chosen)
    return _gathered(decisions, chosen, sizes, _rows_of(decisions, chosen, int(sizes.sum())))


def _rows_of(decisions: Decisions, chosen: Tensor, total: int) -> Tensor:
    """The places of the chosen decisions' actions, of which there are `total`."""
    sizes = decisions.sizes.index_select(0, chosen)
    shifts = decisions.sizes.cumsum(0).index_select(0, chosen) - sizes.cumsum(0)
    rows = torch.arange(total, device=sizes.device)
    return rows.add_(shifts.repeat_interleave(sizes, output_size=total))


def _gathered(decisions: Decisions, chosen: Tensor, sizes: Tensor, rows: Tensor) -> Decisions:
    observations, hands, _, actions, features, width = decisions
    seen = observations.index_select(0, chosen), hands.index_select(0, chosen)
    legal = actions.index_select(0, rows), features.index_select(0, rows)
    return Decisions(*seen, sizes, *legal, width)
