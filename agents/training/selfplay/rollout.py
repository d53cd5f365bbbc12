"""What a network saw and did in some games, and what that turned out to be worth."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from ...network.pytorch.decisions import Decisions
from ...support.sampling import tempered
from .returns import final_returns, own_returns, seat_advantages, turn_seats


class Exploration(NamedTuple):
    """How a rollout's actions follow from the network's policy. `SelfPlay.rollout` explains."""

    temperature: float = 1.0
    epsilon: float = 0.0
    least_chance: float = 0.0

    def chances(self, games: np.ndarray, policy: np.ndarray) -> np.ndarray:
        """Of the legal actions, (L,), given each one's game and the policy's chance."""
        chances = policy if self.temperature == 1 else tempered(games, policy, self.temperature)
        if self.epsilon:
            chances = (1 - self.epsilon) * chances + self.epsilon / np.bincount(games)[games]
        return chances


class Targets(NamedTuple):
    """For each of a rollout's T * N decisions.

    Attributes:
        advantages: (T * N,), the mover's: in points, or normalised if the network does not value
            each action.
        returns: (T * N, 4), by seat from the mover.
        surprises: (T * N,): the advantages in points.
    """

    advantages: Tensor
    returns: Tensor
    surprises: Tensor


@dataclass
class Rollout:
    """T steps of N games, on the run's device. Columns of 4 are seats; an empty seat has zeros.

    Attributes:
        decisions: All T * N, step after step, for `judge`.
        slots: (T, N): which of its listed actions each decision took.
        log_probs: (T, N): of taking that one.
        rewards: (T, N, 4), by seat, paid until the learner's next decision in that game.
        ended: (T, N): whether the episode ended there. The next step is then of a new one.
        values: (T + 1, N, 4): the network's, by seat from the mover.
        seats: (T + 1, N): the mover.
        players: (N,): how many each game has.
        action_edges: (T, N): the value of the action taken less its position's, if the network
            values each action.
    """

    decisions: Decisions
    slots: Tensor
    log_probs: Tensor
    rewards: Tensor
    ended: Tensor
    values: Tensor
    seats: Tensor
    players: Tensor
    action_edges: Tensor | None

    def outcomes(self, discount: float = 1.0) -> tuple[Tensor, Tensor]:
        """Monte Carlo returns, which owe nothing to the network's values.

        Args:
            discount: For each decision.

        Returns:
            The returns, (T * N, 4), by seat from the mover; and (T * N,) whether each is complete,
                because its episode ended within the rollout.
        """
        by_seat = final_returns(self.rewards, self.ended, discount)
        complete = self.ended.flip(0).cumsum(0).flip(0) > 0
        return self._from_mover(by_seat).flatten(0, 1), complete.flatten()

    def targets(self, discount: float = 1.0, gae_lambda: float = 0.4) -> Targets:
        """λ-returns and advantages.

        If the network values each action, a seat bootstraps only from its own later decisions.
        Otherwise one recursion runs over the decisions of all seats.

        Args:
            discount: For each decision.
            gae_lambda: From 0, which trusts the next value, to 1, which waits for the rewards.
        """
        values, rates = self.values[:-1], (discount, gae_lambda)
        played = self.rewards, turn_seats(self.values, -self.seats, self.players), self.ended
        if self.action_edges is None:
            from_mover = self._from_mover(seat_advantages(*played, *rates))
            raw = from_mover[..., 0].flatten()
            normalised = (raw - raw.mean()) / (raw.std(correction=0) + 1e-6)
            return Targets(normalised, (from_mover + values).flatten(0, 1), raw)
        returns = self._from_mover(own_returns(*played, self.seats[:-1], self.action_edges, *rates))
        raw = (returns - values)[..., 0].flatten()
        return Targets(raw, returns.flatten(0, 1), raw)

    def _from_mover(self, by_seat: Tensor) -> Tensor:
        return turn_seats(by_seat, self.seats[:-1], self.players)
