"""The default network: one small MLP, which scores the afterstate of each legal action."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from casino_env.core.encoding.afterstate_slices import AFTERSTATE, AT, BASIC_SIZE, WON_POINT
from casino_env.core.rules.layout import SEATS
from casino_env.core.states import Records
from casino_env.view import Int8s, Previews, afterstates_of

from .afterstate_inference import HEADS, LOGIT, SHARES, VALUE, read_heads, run_layers
from .architecture import NetworkSettings
from .decisions import Decisions
from .layers import pack_layers
from .policy import (
    VALUE_UNIT,
    Appraisal,
    Judgement,
    Policy,
    judge_actions,
    layer_matrix,
    log_softmax_by_game,
    relu_layers,
)

_ROW_STEP = 256  # oneDNN compiles its bf16 kernels anew for each shape, so the shapes are kept few


class AfterstateNetwork(nn.Module):
    """The features that only some games use have a layer of their own, which starts at zero.

    So an option or a score that training never showed adds no noise, and `classic` can skip them.
    """

    scale: Tensor

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.basic = nn.Linear(BASIC_SIZE, widths[0])
        self.further = nn.Linear(AFTERSTATE.size - BASIC_SIZE, widths[0], bias=False)
        self.hidden = relu_layers(widths)
        self.head = nn.Linear(widths[-1], HEADS)
        # The points that a move wins go round the layers, to the logit and the value.
        self.won = nn.Parameter(torch.tensor([2.0, 1.0, 0.0, 0.0]))
        self.register_buffer("scale", torch.from_numpy(AFTERSTATE.scales()))
        nn.init.zeros_(self.further.weight)
        self.head.weight.data *= 0.1

    def forward(self, features: Tensor, dtype: torch.dtype) -> Tensor:
        """(L, HEADS) outputs for int8 `features`, of which the basic ones may come alone."""
        count, size = features.shape
        won = features[:, AT.won, None] * (self.won / WON_POINT)
        weight = self.basic.weight if size == BASIC_SIZE else self.first_weight()
        if dtype != torch.float32:
            features = functional.pad(features, (0, 0, 0, -count % _ROW_STEP))
        with torch.autocast(features.device.type, torch.bfloat16, dtype != torch.float32):
            first = functional.linear(
                features.to(dtype), weight * self.scale[:size], self.basic.bias
            )
            hidden = self.hidden(first.relu_())
        return torch.add(won, self.head(hidden.float()[:count]), alpha=VALUE_UNIT)

    def first_weight(self) -> Tensor:
        return torch.cat([self.basic.weight, self.further.weight], 1)

    def matrices(self) -> list[Tensor]:
        """The weights between wide layers."""
        return [m.weight for m in (self.basic, *self.hidden) if isinstance(m, nn.Linear)]


class AfterstatePolicy(Policy):
    reads_afterstates = has_compiled_rollout = True
    network: AfterstateNetwork
    shares: Tensor

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.network = AfterstateNetwork(settings.widths)
        self.register_buffer("shares", torch.tensor(SHARES), persistent=False)
        self.precision = torch.float32  # of `judge`'s layers; `appraise` is always fp32

    def encode(self, states: Records, logs: Records | None) -> tuple[Int8s, Previews]:
        return np.zeros((len(states), 0), np.int8), afterstates_of(states)

    def judge(self, decisions: Decisions) -> Judgement:
        features, count = decisions.features, len(decisions.sizes)
        games, slots = decisions.games_and_slots()
        heads = self.network(features, self.precision)
        log_probs = log_softmax_by_game(heads[:, LOGIT], games, slots, (count, decisions.width))
        shares = self.shares[:1]
        if features.shape[1] > BASIC_SIZE:
            shares = self.shares[(features[:, AT.players] + features[:, AT.partnerships]).long()]
        # The mover's value learns from the mover's returns alone.
        own = heads[:, VALUE : VALUE + 1]
        parts = torch.cat([own.detach(), heads[:, VALUE + 1 :]], 1)
        by_action = torch.cat([own, (parts[:, :, None] * shares[:, :, 1:]).sum(1)], 1)
        return judge_actions(log_probs, games, slots, by_action)

    def appraise(self, states: Records, logs: Records | None = None) -> Appraisal:
        rows, (numbers, layers, won) = afterstates_of(states), self.packed()
        heads, chances = np.empty((len(rows.games), HEADS), np.float32), np.empty(len(rows.games))
        values = np.zeros((len(states), SEATS), np.float32)
        run_layers(numbers, layers, rows.games, rows.features, heads)
        read_heads(heads, won, rows.games, rows.features, chances, values)
        return Appraisal(rows, chances, values, heads[:, VALUE])

    def _pack(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        net = self.network
        first = torch.vstack([(net.first_weight() * net.scale).T, net.basic.bias])
        hidden = [layer_matrix(layer) for layer in net.hidden if isinstance(layer, nn.Linear)]
        layers = [
            layer.cpu().numpy() for layer in (first, *hidden, VALUE_UNIT * layer_matrix(net.head))
        ]
        return *pack_layers(layers), net.won.detach().cpu().numpy().copy()
