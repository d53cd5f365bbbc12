"""Asks a network about full states, each from its mover's view alone."""

from typing import NamedTuple

import numpy as np
import torch

from casino_env.core.encoding.observations import OBSERVATION
from casino_env.core.rules.layout import SEATS
from casino_env.core.states import Records, copy_rows
from casino_env.view import Int8s, Previews, previews_of

from ..network.inference import forward, weights_of
from ..network.policy import Policy, slots_of
from ..support.cores import one_torch_thread
from . import world_kernels

# A trained network's probabilities are nearly all 0 or 1, and nobody plays just like it. This value
# best predicts the moves and the hand of `mcts`; at 1, inferring that hand is worse than not to.
TEMPERATURE = 6.0
_WHOLE_WORDS = -(-OBSERVATION.size // 8) * 8
_WORK_A_CALL, _WORK_A_POSITION = 60, 3


class Answer(NamedTuple):
    """States that look the same to their movers are one position, and are judged once."""

    positions: np.ndarray  # (N,): each state's
    previews: Previews  # whose `games` are positions
    chances: np.ndarray  # the policy's, for each row of `previews`
    values: np.ndarray  # (positions, 4), counted from the mover

    def tempered(self) -> np.ndarray:
        """How another player is taken to choose: by `chances`, made more even."""
        weights, games = self.chances ** (1 / TEMPERATURE), self.previews.games
        return weights / np.bincount(games, weights)[games]


class Judge:
    """A network that counts its work, in units of about the time that one legal action takes."""

    def __init__(self, policy: Policy) -> None:
        self.policy, self.work = policy, 0
        self._weights = weights_of(policy)

    def __call__(self, states: Records, merge: bool = True) -> Answer:
        """Every state must have a decision open. Without `merge`, each is its own position."""
        observations = np.empty((len(states), _WHOLE_WORDS), np.int8)
        firsts, positions = np.empty((2, len(states)), np.int64)
        count = world_kernels.observe_distinct(states, merge, observations, firsts, positions)
        previews = previews_of(
            states if count == len(states) else copy_rows(states, firsts[:count])
        )
        self.work += (
            _WORK_A_CALL + len(states) // 2 + _WORK_A_POSITION * count + len(previews.actions)
        )
        return Answer(positions, previews, *self._run_network(observations[:count], previews))

    def _run_network(
        self, observations: Int8s, previews: Previews
    ) -> tuple[np.ndarray, np.ndarray]:
        count = len(observations)
        if self._weights is not None:
            chances, values = np.empty(len(previews.games)), np.empty((count, SEATS), np.float32)
            forward(*self._weights, observations, *previews, chances, values)
            return chances, values
        with torch.inference_mode(), one_torch_thread():
            judgement = self.policy(observations[:, : OBSERVATION.size], previews)
        log_probs = judgement.log_probs.numpy()[previews.games, slots_of(previews, count)]
        return np.exp(log_probs, dtype=np.float64), judgement.values.numpy()
