"""What each decision turned out to be worth to each seat. T steps of N games go in."""

import torch
from torch import Tensor


def final_returns(rewards: Tensor, ended: Tensor, discount: float) -> Tensor:
    """The sums of `rewards` (T, N, seats), each up to its episode's end or the last step."""
    going_on, returns = discount * ~ended[..., None], rewards.clone()
    for step in reversed(range(len(rewards) - 1)):
        returns[step] += going_on[step] * returns[step + 1]
    return returns


def own_returns(
    rewards: Tensor,
    values: Tensor,
    ended: Tensor,
    movers: Tensor,
    edges: Tensor,
    discount: float,
    gae_lambda: float,
) -> Tensor:
    """λ-returns (T, N, seats), in which a seat bootstraps only from its own later decisions.

    Another seat's estimate rests on cards that this one cannot see, and so is mostly noise to it.
    `edges` (T, N) is how much better than its position each action was thought to be. Taking it
    out of the return removes the noise of exploring. The other shapes are `seat_advantages`'.
    """
    going_on, ahead, returns = discount * ~ended[..., None], values[-1], torch.empty_like(rewards)
    moving = movers[..., None] == torch.arange(rewards.shape[-1], device=movers.device)
    kept = (1 - gae_lambda) * values[:-1] - gae_lambda * edges[..., None]
    for step in reversed(range(len(rewards))):
        returns[step] = ahead = rewards[step] + going_on[step] * ahead
        ahead = torch.where(moving[step], kept[step] + gae_lambda * ahead, ahead)
    return returns


def seat_advantages(
    rewards: Tensor, values: Tensor, ended: Tensor, discount: float, gae_lambda: float
) -> Tensor:
    """Advantages (T, N, seats), from rewards alike, values (T + 1, N, seats) and ended (T, N).

    Every decision estimates every seat's value, so one recursion along the game serves them all.
    """
    surprises = rewards + discount * ~ended[..., None] * values[1:] - values[:-1]
    return final_returns(surprises, ended, discount * gae_lambda)


def turn_seats(by_seat: Tensor, first: Tensor, players: Tensor) -> Tensor:
    """Reorder (T, N, 4) to start at seat `first`, (T, N). Turning by `-first` undoes it."""
    places, players = torch.arange(by_seat.shape[-1], device=by_seat.device), players[:, None]
    order = torch.where(places < players, (first[..., None] + places) % players, places)
    return by_seat.gather(-1, order)
