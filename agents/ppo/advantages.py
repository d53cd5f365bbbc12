"""Stage two: generalised advantage estimation, for every seat at once.

A game's decisions pass from seat to seat. Each one estimates every seat's value, so one recursion
along the game serves them all, and a decision takes the advantage of the seat that made it.
"""

import torch
from torch import Tensor


def seat_advantages(
    rewards: Tensor, values: Tensor, ended: Tensor, discount: float, gae_lambda: float
) -> Tensor:
    """Advantages (T, N, seats), from rewards alike, values (T + 1, N, seats) and ended (T, N)."""
    going_on = discount * ~ended[..., None]
    advantages = rewards + going_on * values[1:] - values[:-1]  # so far, each step's surprise
    for step in reversed(range(len(rewards) - 1)):
        advantages[step] += going_on[step] * gae_lambda * advantages[step + 1]
    return advantages


def turn_seats(by_seat: Tensor, first: Tensor, players: Tensor) -> Tensor:
    """Reorder (T, N, 4) to start at seat `first`, (T, N). Turning by `-first` undoes it."""
    places, players = torch.arange(by_seat.shape[-1], device=by_seat.device), players[:, None]
    order = torch.where(places < players, (first[..., None] + places) % players, places)
    return by_seat.gather(-1, order)
