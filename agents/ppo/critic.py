"""A critic that sees all hands. It serves training alone, and is never part of a model file."""

import torch
from torch import Tensor, nn

from casino_env.core.layout import SEATS
from casino_env.core.observing import FULL_STATE
from casino_env.view import Int8s

from .network import Policy, relu_layers, seat_values

_WIDTHS = (FULL_STATE.slices["other_hands"].stop, 128, 64)


class Critic(nn.Module):
    """Corrects the policy's own values by what the other hands hold."""

    def __init__(self) -> None:
        super().__init__()
        self.layers, self.correction = relu_layers(_WIDTHS), nn.Linear(_WIDTHS[-1], SEATS, False)
        nn.init.zeros_(self.correction.weight)

    def forward(self, policy: Policy, observations: Int8s, hands: Int8s, values: Tensor) -> Tensor:
        scaled = policy.scale_observations(observations)
        correction = self.correction(self.layers(torch.cat([scaled, policy.tensor(hands)], 1)))
        return values.detach() + seat_values(correction, policy.tensor(observations))
