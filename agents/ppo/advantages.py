"""Stage two: generalised advantage estimation, for every seat at once.

A game's decisions pass from seat to seat. Each one estimates every seat's value, so one recursion
along the game serves them all, and a decision takes the advantage of the seat that made it.
"""

import numpy as np


def seat_advantages(
    rewards: np.ndarray, values: np.ndarray, ended: np.ndarray, discount: float, gae_lambda: float
) -> np.ndarray:
    """Advantages (T, N, seats), from rewards alike, values (T + 1, N, seats) and ended (T, N)."""
    advantages = np.empty_like(rewards)
    later = np.zeros_like(rewards[0])
    for step in reversed(range(len(rewards))):
        going_on = discount * ~ended[step, :, None]
        surprise = rewards[step] + going_on * values[step + 1] - values[step]
        later = advantages[step] = surprise + going_on * gae_lambda * later
    return advantages


def turn_seats(by_seat: np.ndarray, first: np.ndarray, players: np.ndarray) -> np.ndarray:
    """Reorder (T, N, 4) to start at seat `first`, (T, N). Turning by `-first` undoes it."""
    places, players = np.arange(by_seat.shape[-1]), players[:, None]
    order = np.where(places < players, (first[..., None] + places) % players, places)
    return np.take_along_axis(by_seat, order, -1)
