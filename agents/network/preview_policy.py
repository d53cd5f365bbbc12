"""Networks that read the observation and the previews: the built-in one, and custom ones."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from casino_env import CasinoError
from casino_env.core.encoding.observations import OBSERVATION
from casino_env.core.encoding.previews import PREVIEW
from casino_env.core.rules.layout import ACTIONS, SEATS
from casino_env.core.states import Records
from casino_env.support.torch_threads import one_torch_thread
from casino_env.view import Int8s, Previews, previews_of

from .architecture import NetworkSettings
from .decisions import Decisions
from .layers import pack_layers
from .policy import (
    VALUE_UNIT,
    Appraisal,
    Judgement,
    Policy,
    layer_matrix,
    log_softmax_by_game,
    movers_observations,
    relu_layers,
    slots_of,
)
from .preview_inference import Weights, forward


class PreviewNetwork(nn.Module):
    """Adds a trunk on the observation to each legal action's preview and embedding."""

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


class PreviewPolicy(Policy):
    observation_scale: Tensor
    preview_scale: Tensor

    def __init__(self, settings: NetworkSettings, network: nn.Module) -> None:
        super().__init__(settings)
        self.network = network
        self.register_buffer("observation_scale", torch.from_numpy(OBSERVATION.scales()))
        self.register_buffer("preview_scale", torch.from_numpy(PREVIEW.scales()))

    def forward(self, observations: Int8s, previews: Previews) -> tuple[Tensor, Tensor]:
        """The `log_probs` and `values` of a `Judgement`, for what an environment gives."""
        games, slots = previews.games, slots_of(previews, len(observations))
        arrays: list[np.ndarray] = [observations, previews.features, previews.actions, games, slots]
        return self._judge(
            int(slots.max()) + 1, *(torch.from_numpy(a).to(self.device) for a in arrays)
        )[:2]

    def encode(self, states: Records, logs: Records | None) -> tuple[Int8s, Previews]:
        return movers_observations(states), previews_of(states)

    def judge(self, decisions: Decisions) -> Judgement:
        observations, _, _, actions, features, width = decisions
        return self._judge(width, observations, features, actions, *decisions.games_and_slots())

    def appraise(self, states: Records, logs: Records | None = None) -> Appraisal:
        observations, rows = self.encode(states, logs)
        if type(self.network) is PreviewNetwork:
            chances, values = np.empty(len(rows.games)), np.empty((len(states), SEATS), np.float32)
            weights: Weights = self.packed()
            forward(*weights, observations, *rows, chances, values)
            return Appraisal(rows, chances, values)
        log_probs, values = self._in_torch(observations, rows)
        own = log_probs[rows.games, slots_of(rows, len(states))]
        return Appraisal(rows, np.exp(own, dtype=np.float64), values)

    def appraise_for_play(
        self, states: Records, logs: Records
    ) -> tuple[Previews, np.ndarray, np.ndarray]:
        """By torch: the compiled pass rounds otherwise, and would change a stored model's moves."""
        observations, rows = self.encode(states, logs)
        return rows, *self._in_torch(observations, rows)

    def _in_torch(self, observations: Int8s, rows: Previews) -> tuple[np.ndarray, np.ndarray]:
        with torch.inference_mode(), one_torch_thread():
            log_probs, values = self(observations, rows)
        return log_probs.cpu().numpy(), values.cpu().numpy()

    def _pack(self) -> Weights:
        net = self.network
        assert isinstance(net, PreviewNetwork)
        trunk, scorer = (
            [layer_matrix(layer) for layer in stack if isinstance(layer, nn.Linear)]
            for stack in (net.trunk, net.scorer)
        )
        preview = layer_matrix(net.preview)
        trunk[0][:-1] *= self.observation_scale[:, None]
        preview[:-1] *= self.preview_scale[:, None]
        context, head = (
            layer_matrix(net.context, net.value),
            layer_matrix(net.logit, net.action_value),
        )
        layers = [layer.cpu().numpy() for layer in (*trunk, context, preview, *scorer, head)]
        return Weights(
            *pack_layers(layers), len(trunk), net.embedding.weight.detach().cpu().numpy().copy()
        )

    def _judge(
        self,
        width: int,
        observations: Tensor,
        features: Tensor,
        actions: Tensor,
        games: Tensor,
        slots: Tensor,
    ) -> Judgement:
        count = len(observations)
        logits, values = self.network(
            observations.float().mul_(self.observation_scale),
            features.float().mul_(self.preview_scale),
            games,
            actions,
        )
        if logits.shape != games.shape or values.shape != (count, SEATS):
            raise CasinoError(
                f"The network must return logits of shape {tuple(games.shape)} and values of shape "
                f"{(count, SEATS)}, not {tuple(logits.shape)} and {tuple(values.shape)}."
            )
        log_probs = log_softmax_by_game(logits, games, slots, (count, width))
        return Judgement(log_probs, seat_values(values, observations))


def seat_values(raw: Tensor, observations: Tensor) -> Tensor:
    """A network's values in points: the same for partners, adding up to zero, 0 for empty seats."""
    seated = observations[:, OBSERVATION.slices["seated"]]
    paired = observations[:, OBSERVATION.slices["same_side"]][:, 2:3] > 0
    values = torch.where(paired, (raw + raw.roll(2, 1)) / 2, raw) * seated
    return (
        VALUE_UNIT * (values - values.sum(1, keepdim=True) / seated.sum(1, keepdim=True)) * seated
    )
