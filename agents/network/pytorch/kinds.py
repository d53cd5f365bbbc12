"""The built-in networks. They have the form of a custom one."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from casino_env.core.encoding.afterstate_slices import (
    AFTERSTATES,
    AFTERSTATES_VERSION,
    AT,
    BASIC_SIZE,
    WON_POINT,
)
from casino_env.core.encoding.observations import OBSERVATION
from casino_env.core.encoding.previews import PREVIEW
from casino_env.core.rules.layout import ACTIONS, SEATS

from ...storage.networks import DEFAULT_WIDTHS, NetworkSettings
from ..afterstate_layers import HEADS, LOGIT, VALUE, VALUE_UNIT
from ..heads import SHARES
from .compiled import Heads, can_read, is_plain, is_watched

MOST_FOR_KERNELS = 2**18  # `matrix_weights`: more do not stay in the cache, and torch is quicker
_ROW_STEP = 256  # oneDNN compiles its bf16 kernels anew for each shape, so the shapes are kept few


def matrix_weights(widths: Sequence[int]) -> int:
    """How many an afterstate network has between its wide layers."""
    return sum(a * b for a, b in pairwise([BASIC_SIZE, *widths]))


def relu_layers(widths: Sequence[int]) -> nn.Sequential:
    return nn.Sequential(
        *(m for a, b in pairwise(widths) for m in (nn.Linear(a, b), nn.ReLU(True)))
    )


class AfterstateNetwork(nn.Module):
    """The default network: one small MLP, which scores the afterstate of each legal action.

    Saved by `save_model`, it plays and searches in compiled code, with no trust and no torch. A
    subclass is a custom network. On the CPU, in float32, the gradients of any loss come from
    compiled code too, unless it is very wide.

    Args:
        widths: Of its 1 to 8 hidden layers.
        afterstates_version: Of the features that it reads. Given those of an earlier version, it
            takes the rest to be zeros, and so plays otherwise than its saved model.

    Attributes:
        precision: `torch.bfloat16` makes torch multiply its wide layers in that type.
    """

    inputs = ("afterstates",)
    scale: Tensor
    shares: Tensor

    def __init__(
        self, widths: Sequence[int] = DEFAULT_WIDTHS, afterstates_version: int = AFTERSTATES_VERSION
    ) -> None:
        super().__init__()
        own = NetworkSettings.parse({"widths": widths, "afterstates_version": afterstates_version})
        self.widths = widths = own.widths
        self.afterstates_version = own.afterstates_version
        layout = AFTERSTATES[self.afterstates_version]
        self.precision = torch.float32
        self.basic = nn.Linear(BASIC_SIZE, widths[0])
        # The features that only some games use have a layer of their own, which starts at zero. So
        # an option or a score that training never showed adds no noise, and `classic` can skip it.
        self.further = nn.Linear(layout.size - BASIC_SIZE, widths[0], bias=False)
        self.hidden = relu_layers(widths)
        self.head = nn.Linear(widths[-1], HEADS)
        # The points that a move wins go round the layers, to the logit and the value.
        self.won = nn.Parameter(torch.tensor([2.0, 1.0, 0.0, 0.0]))
        self.register_buffer("scale", torch.tensor(layout.scales()))
        self.register_buffer("shares", torch.tensor(SHARES), persistent=False)
        nn.init.zeros_(self.further.weight)
        self.head.weight.data *= 0.1
        self._usual_shapes = [tensor.shape for tensor in self._plain_tensors()]

    def forward(self, afterstates: Tensor, games: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """A logit and the mover's value, in units of 4 points, for each of L legal actions.

        Args:
            afterstates: int8 (L, F), the features of `views.afterstates(version)`.
            games: (L,), which it does not read.
            actions: The same.
        """
        heads = self._heads(afterstates)
        return heads[:, LOGIT], heads[:, VALUE] / VALUE_UNIT

    def by_seat(self, afterstates: Tensor) -> tuple[Tensor, Tensor]:
        """The logits (L,) of `afterstates`, and every seat's value (L, 4), in points.

        Seats go clockwise from the mover. With three or four sides, train on these values: they
        also say how the others share what the mover gains.
        """
        return self._by_seat(afterstates, self._heads(afterstates))

    def matrices(self) -> list[Tensor]:
        """The weights between wide layers."""
        return [m.weight for m in (self.basic, *self.hidden) if isinstance(m, nn.Linear)]

    def _by_seat(self, afterstates: Tensor, heads: Tensor) -> tuple[Tensor, Tensor]:
        shares = self.shares[:1]
        if afterstates.shape[1] > BASIC_SIZE:
            seating = afterstates[:, AT.players] + afterstates[:, AT.partnerships]
            shares = self.shares[seating.long()]
        # The mover's value learns from the mover's returns alone.
        own = heads[:, VALUE : VALUE + 1]
        parts = torch.cat([own.detach(), heads[:, VALUE + 1 :]], 1)
        return heads[:, LOGIT], torch.cat([own, (parts[:, :, None] * shares[:, :, 1:]).sum(1)], 1)

    def _heads(self, features: Tensor) -> Tensor:
        """(L, HEADS) outputs for `features`, of which the basic ones may come alone."""
        tensors = self._plain_tensors()
        if features.shape[1:] in [
            (AFTERSTATES[n].size,) for n in range(1, self.afterstates_version)
        ]:
            features = functional.pad(features, (0, len(self.scale) - features.shape[1]))
        if not self._suit_kernels(features, tensors):
            return self._heads_in_torch(features)
        scale, further, basic, *others = tensors
        first = basic if features.shape[1] == BASIC_SIZE else torch.cat([basic, further], 1)
        return Heads.apply(features, scale, first, *others)

    def _plain_tensors(self) -> list[Tensor]:
        """Empty if a layer has been changed, or has a hook."""
        if not is_plain(hidden := self.hidden, nn.Sequential):
            return []
        layers: list[Any] = [self.basic, *hidden, self.head]
        kinds = [nn.Linear, *[nn.Linear, nn.ReLU] * len(self.widths[1:]), nn.Linear]
        if len(layers) != len(kinds) or not all(map(is_plain, layers, kinds)):
            return []
        linear = (t for layer in (layers[0], *layers[1::2]) for t in (layer.weight, layer.bias))
        return [self.scale, self.further.weight, *linear, self.won]

    def _suit_kernels(self, features: Tensor, tensors: list[Tensor]) -> bool:
        return (
            self.precision == torch.float32
            and matrix_weights(self.widths) <= MOST_FOR_KERNELS
            and not is_watched()
            and can_read(torch.int8, [features])
            and can_read(torch.float32, tensors)
            and features.shape[1:] in ((BASIC_SIZE,), self.scale.shape)
            and [tensor.shape for tensor in tensors] == self._usual_shapes
        )

    def _heads_in_torch(self, features: Tensor) -> Tensor:
        (count, size), weight = features.shape, self.basic.weight
        won = features[:, AT.won, None] * (self.won / WON_POINT)
        if size != BASIC_SIZE:
            weight = torch.cat([weight, self.further.weight], 1)
        if rough := self.precision != torch.float32:
            features = functional.pad(features, (0, 0, 0, -count % _ROW_STEP))
        with torch.autocast(features.device.type, torch.bfloat16, rough):
            features = features.to(self.precision if rough else weight.dtype)
            first = functional.linear(features, weight * self.scale[:size], self.basic.bias)
            hidden = self.hidden(first.relu_())
        return torch.add(won, self.head(hidden.to(weight.dtype)[:count]), alpha=VALUE_UNIT)


class PreviewNetwork(nn.Module):
    """Adds a trunk on the observation to each legal action's preview and embedding."""

    inputs = ("observation", "previews")

    def __init__(self, hidden: Sequence[int], action_hidden: Sequence[int]) -> None:
        super().__init__()
        self.trunk = relu_layers([OBSERVATION.size, *hidden])
        self.context = nn.Linear(hidden[-1], action_hidden[0])
        self.preview = nn.Linear(PREVIEW.size, action_hidden[0], bias=False)
        self.embedding = nn.Embedding(ACTIONS, action_hidden[0])
        self.scorer = relu_layers(action_hidden)
        self.logit = nn.Linear(action_hidden[-1], 1)
        self.action_value = nn.Linear(action_hidden[-1], SEATS)
        self.value = nn.Linear(hidden[-1], SEATS)
        nn.init.zeros_(self.embedding.weight)
        nn.init.zeros_(self.logit.weight)
        scale_inputs(self)

    def forward(
        self, observations: Tensor, previews: Tensor, games: Tensor, actions: Tensor
    ) -> tuple[Tensor, Tensor]:
        """(N, O) observations and L legal actions give (L,) logits and (N, 4) values."""
        trunk = self.trunk(observations)
        rows = self.preview(previews) + self.context(trunk).index_select(0, games)
        rows = self.scorer(torch.relu(rows + self.embedding.weight.index_select(0, actions)))
        logits = self.logit(rows).squeeze(1)
        # A position is worth what its likely actions are, so the critic reads the previews too.
        weights = logits.detach().clamp(-30, 30).exp().unsqueeze(1)
        sums = trunk.new_zeros(len(trunk), SEATS + 1)
        sums = sums.index_add(0, games, torch.cat([weights * self.action_value(rows), weights], 1))
        return logits, self.value(trunk) + sums[:, :SEATS] / sums[:, SEATS:]


def scale_inputs(network: nn.Module) -> None:
    """Have a network's `forward` get the observation and the previews as floats of about 1."""
    for name, layout in (("_observation_scale", OBSERVATION), ("_preview_scale", PREVIEW)):
        network.register_buffer(name, torch.tensor(layout.scales()), persistent=False)
    network.register_forward_pre_hook(_scaled)


def _scaled(network: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    observations, previews, *rest = inputs
    return (
        observations.float().mul_(network.get_buffer("_observation_scale")),
        previews.float().mul_(network.get_buffer("_preview_scale")),
        *rest,
    )
