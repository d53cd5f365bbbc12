"""Asks a network about full states, each from its mover's view alone."""

from typing import NamedTuple

import numpy as np
import torch

from casino_env.states import Records
from casino_env.view import Previews, observations_of, previews_of

from ..ppo.network import Policy, first_rows
from ..threads import one_torch_thread


class Answer(NamedTuple):
    previews: Previews
    log_probs: np.ndarray  # (N, K), padded
    values: np.ndarray  # (N, 4), counted from the mover

    def likeliest(self) -> np.ndarray:
        """Each state's likeliest action."""
        starts = first_rows(self.previews, len(self.values))
        return self.previews.actions[starts + self.log_probs.argmax(1)]

    def probabilities(self) -> np.ndarray:
        """One for each row of `previews`."""
        games = self.previews.games
        slots = np.arange(len(games)) - first_rows(self.previews, len(self.values))[games]
        return np.exp(self.log_probs[games, slots].astype(np.float64))


def judge(policy: Policy, states: Records) -> Answer:
    """Every state must have a decision open."""
    observations, previews = (
        observations_of(states, np.full(len(states), -1))[0],
        previews_of(states),
    )
    with torch.inference_mode(), one_torch_thread():
        log_probs, values = policy(observations, previews)
    return Answer(previews, log_probs.numpy(), values.numpy())
