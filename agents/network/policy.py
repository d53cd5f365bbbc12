"""What every policy and value network answers. They score only the legal actions."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from casino_env.core.states import Records
from casino_env.support.torch_threads import one_torch_thread
from casino_env.view import Int8s, Previews, observations_of

from .architecture import NetworkSettings
from .decisions import Decisions

VALUE_UNIT = 4.0  # points: networks give values in this unit, so that they are about 1
PADDING = -1e9


def relu_layers(widths: Sequence[int]) -> nn.Sequential:
    return nn.Sequential(
        *(m for a, b in pairwise(widths) for m in (nn.Linear(a, b), nn.ReLU(True)))
    )


class Judgement(NamedTuple):
    """A network's answer in torch, for N decisions with L legal actions in all."""

    log_probs: Tensor  # (N, K): of each game's legal actions in order, then very negative padding
    values: Tensor  # (N, 4): each seat's margin still to come, counted from the mover
    action_values: Tensor | None = None  # (L, 4): the same after each action, if the network says


class Appraisal(NamedTuple):
    """A network's answer in NumPy, for N decisions with L legal actions in all."""

    rows: Previews  # what the network read
    chances: np.ndarray  # (L,): the policy's probabilities
    values: np.ndarray  # (N, 4), as in a `Judgement`
    action_values: np.ndarray | None = None  # (L,): the mover's


class Appraiser:
    """What players and search ask: a network, or a user's object with `evaluate`.

    `states` each have a decision open, and are judged from the movers' views alone. Their `logs`,
    MOVE (N, 52), are needed only if it `reads_history`.
    """

    reads_afterstates = reads_history = False

    def appraise(self, states: Records, logs: Records | None = None) -> Appraisal:
        raise NotImplementedError

    def appraise_for_play(
        self, states: Records, logs: Records
    ) -> tuple[Previews, np.ndarray, np.ndarray]:
        """The legal actions, and as in a `Judgement` the log-probabilities and the values."""
        rows, chances, values, _ = self.appraise(states, logs)
        slots = slots_of(rows, len(states))
        log_probs = np.full((len(states), slots.max() + 1), PADDING)
        log_probs[rows.games, slots] = np.log(chances + 1e-300)
        return rows, log_probs, values


class Policy(Appraiser, nn.Module):
    """A network, with what lies between it and the engine.

    Learning asks `judge`. Players, search and the rollout ask `appraise`, which for the built-in
    networks is compiled.
    """

    has_compiled_rollout: ClassVar[bool] = False
    network: nn.Module

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.settings = settings
        self._packed: Any = None

    @property
    def device(self) -> torch.device:
        return next(self.buffers()).device

    def encode(self, states: Records, logs: Records | None) -> tuple[Int8s, Previews]:
        """What it reads of each decision, (N, O), and of each legal action."""
        raise NotImplementedError

    def judge(self, decisions: Decisions) -> Judgement:
        """For decisions that are on the device already. It never waits for the device."""
        raise NotImplementedError

    def train(self, mode: bool = True) -> Self:
        """Whoever changes the weights calls `eval()` afterwards, which has them packed anew."""
        self._packed = None
        return super().train(mode)

    def packed(self) -> Any:
        """The weights as compiled code reads them."""
        if self._packed is None:
            with torch.no_grad(), one_torch_thread():
                self._packed = self._pack()
        return self._packed

    def _pack(self) -> Any:
        raise NotImplementedError


def log_softmax_by_game(
    logits: Tensor, games: Tensor, slots: Tensor, shape: tuple[int, int]
) -> Tensor:
    return logits.new_full(shape, PADDING).index_put((games, slots), logits).log_softmax(1)


def judge_actions(log_probs: Tensor, games: Tensor, slots: Tensor, values: Tensor) -> Judgement:
    """From the `values` after each action, (L, 4). A position is worth their mean."""
    with torch.no_grad():
        weighted = log_probs[games, slots].exp()[:, None] * values
        means = weighted.new_zeros(len(log_probs), values.shape[1]).index_add_(0, games, weighted)
    return Judgement(log_probs, means, values)


def movers_observations(states: Records) -> Int8s:
    return observations_of(states, np.full(len(states), -1))[0]


def layer_matrix(*layers: nn.Linear) -> Tensor:
    """Layers that share their input, side by side: a row for each input, and then the biases."""
    weight = torch.cat([layer.weight for layer in layers]).T
    biases = [layer.bias.data for layer in layers if layer.bias is not None]
    return torch.vstack([weight, torch.cat(biases) if biases else 0 * weight[0]])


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
