"""The policy and value network, which scores only the legal actions."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from casino_env import CasinoError
from casino_env.core.encoding.observations import OBSERVATION
from casino_env.core.encoding.previews import PREVIEW
from casino_env.core.rules.layout import ACTIONS, SEATS
from casino_env.support.importing import import_object, summary
from casino_env.support.text import quoted_path
from casino_env.view import Int8s, Previews

from ..support.settings import typed
from .architecture import NetworkSettings
from .decisions import Decisions

VALUE_UNIT = 4.0  # points: networks give values in this unit, so that they are about 1


def relu_layers(widths: Sequence[int]) -> nn.Sequential:
    return nn.Sequential(
        *(m for a, b in pairwise(widths) for m in (nn.Linear(a, b), nn.ReLU(True)))
    )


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


class Judgement(NamedTuple):
    """A network's answer for N decisions."""

    log_probs: Tensor  # (N, K): of each game's legal actions in order, then very negative padding
    values: Tensor  # (N, 4): each seat's margin still to come, counted from the mover


class Policy(nn.Module):
    """A network, with what lies between it and the engine's arrays."""

    observation_scale: Tensor
    preview_scale: Tensor

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.settings = settings
        self.network = (
            _custom_network(settings)
            if settings.custom
            else PreviewNetwork(settings.hidden, settings.action_hidden)
        )
        self.register_buffer("observation_scale", torch.from_numpy(OBSERVATION.scales()))
        self.register_buffer("preview_scale", torch.from_numpy(PREVIEW.scales()))

    @property
    def device(self) -> torch.device:
        return self.observation_scale.device

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def scale_observations(self, observations: Tensor) -> Tensor:
        return observations.float().mul_(self.observation_scale)

    def forward(self, observations: Int8s, previews: Previews) -> Judgement:
        games, slots = previews.games, slots_of(previews, len(observations))
        arrays: list[np.ndarray] = [observations, previews.features, previews.actions, games, slots]
        return self._judge(int(slots.max()) + 1, *map(self.tensor, arrays))

    def judge(self, decisions: Decisions) -> Judgement:
        """The same for decisions that are on the device already. It never waits for the device."""
        observations, _, sizes, actions, features, width = decisions
        games = torch.repeat_interleave(sizes, output_size=len(actions))
        slots = torch.arange(len(actions), device=self.device)
        slots -= decisions.first_rows().index_select(0, games)
        return self._judge(width, observations, features, actions, games, slots)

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
            self.scale_observations(observations),
            features.float().mul_(self.preview_scale),
            games,
            actions,
        )
        if logits.shape != games.shape or values.shape != (count, SEATS):
            raise CasinoError(
                f"The network must return logits of shape {tuple(games.shape)} and values of shape "
                f"{(count, SEATS)}, not {tuple(logits.shape)} and {tuple(values.shape)}."
            )
        padded = logits.new_full((count, width), -1e9).index_put((games, slots), logits)
        return Judgement(padded.log_softmax(1), seat_values(values, observations))


def seat_values(raw: Tensor, observations: Tensor) -> Tensor:
    """A network's values in points: the same for partners, adding up to zero, 0 for empty seats."""
    seated = observations[:, OBSERVATION.slices["seated"]]
    paired = observations[:, OBSERVATION.slices["same_side"]][:, 2:3] > 0
    values = torch.where(paired, (raw + raw.roll(2, 1)) / 2, raw) * seated
    return (
        VALUE_UNIT * (values - values.sum(1, keepdim=True) / seated.sum(1, keepdim=True)) * seated
    )


def first_rows(previews: Previews, count: int) -> np.ndarray:
    """Where each game's rows start."""
    sizes = np.bincount(previews.games, minlength=count)
    return sizes.cumsum() - sizes


def slots_of(previews: Previews, count: int) -> np.ndarray:
    """Each row's place among its game's, which is its column in `Judgement.log_probs`."""
    return np.arange(len(previews.games)) - first_rows(previews, count)[previews.games]


def sample_slots(log_probs: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    """Draw a column of each row, given a uniform number for each. Padding is never drawn."""
    weights = np.exp(log_probs - log_probs.max(1, keepdims=True)).cumsum(1, dtype=np.float64)
    return (weights <= fractions[:, None] * weights[:, -1:]).sum(1)


def _custom_network(settings: NetworkSettings) -> nn.Module:
    source, _, name = str(settings.custom).rpartition(":")
    network_class = import_object(source, name)
    if not (isinstance(network_class, type) and issubclass(network_class, nn.Module)):
        raise CasinoError(f"{quoted_path(settings.custom)} must be a subclass of torch.nn.Module.")
    try:
        return network_class(OBSERVATION.size, PREVIEW.size, ACTIONS, **typed(settings.options))
    except Exception as error:
        raise CasinoError(f"Making the network {name} failed: {summary(error)}") from error
