"""Asks a network about full states, each from its mover's view alone."""

from typing import NamedTuple

import numpy as np
import torch

from casino_env.states import Records
from casino_env.view import Previews, observations_of, previews_of

from ..ppo.network import Policy, first_rows
from ..threads import one_torch_thread

_WORK_A_CALL, _WORK_A_STATE = 150, 2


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


class Judge:
    """A network that counts its work, in units of about the time that one legal action takes."""

    def __init__(self, policy: Policy) -> None:
        self.policy, self.work = policy, 0

    def __call__(self, states: Records) -> Answer:
        """Every state must have a decision open."""
        observations = observations_of(states, np.full(len(states), -1))[0]
        previews = previews_of(states)
        with torch.inference_mode(), one_torch_thread():
            log_probs, values = self.policy(observations, previews)
        self.work += _WORK_A_CALL + _WORK_A_STATE * len(states) + len(previews.actions)
        return Answer(previews, log_probs.numpy(), values.numpy())
