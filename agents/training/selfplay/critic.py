"""A critic that sees all hands. It serves training alone, and is never part of a model file."""

import torch
from torch import Tensor, nn

from casino_env.core.encoding.observations import FULL_STATE, OBSERVATION
from casino_env.core.rules.layout import SEATS

from ...network.pytorch.decisions import Decisions
from ...network.pytorch.judging import seat_values
from ...network.pytorch.kinds import relu_layers

_WIDTHS = (FULL_STATE.slices["other_hands"].stop, 128, 64)


class Critic(nn.Module):
    """Corrects a network's values by what the other hands hold."""

    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.layers, self.correction = relu_layers(_WIDTHS), nn.Linear(_WIDTHS[-1], SEATS, False)
        nn.init.zeros_(self.correction.weight)
        self.register_buffer("scale", torch.from_numpy(OBSERVATION.scales()), persistent=False)

    def forward(self, decisions: Decisions, values: Tensor) -> Tensor:
        seen = [decisions.observations[:, : OBSERVATION.size] * self.scale, decisions.other_hands]
        correction = self.correction(self.layers(torch.cat(seen, 1)))
        return values.detach() + seat_values(correction, decisions.observations)
