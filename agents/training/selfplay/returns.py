"""Stage two: what each decision turned out to be worth, and how much more than was expected."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..algorithms.ppo.settings import PPOSettings
from .rollout import Rollout


class Targets(NamedTuple):
    """For each of a rollout's T * N decisions."""

    advantages: Tensor  # (T * N,): the mover's
    returns: Tensor  # (T * N, 4), counted from the mover
    surprises: Tensor  # (T * N,): the advantages in points


def estimate(rollout: Rollout, settings: PPOSettings) -> Targets:
    """A network that values each action learns from own returns; any other, from chained ones."""
    values, movers, players = rollout.values, rollout.seats, rollout.players
    outcomes = rollout.rewards, turn_seats(values, -movers, players), rollout.ended
    rates = settings.discount, settings.gae_lambda
    if rollout.action_edges is None:
        from_mover = turn_seats(seat_advantages(*outcomes, *rates), movers[:-1], players)
        returns, raw = from_mover + values[:-1], from_mover[..., 0].flatten()
        return Targets(
            (raw - raw.mean()) / (raw.std(correction=0) + 1e-6), returns.flatten(0, 1), raw
        )
    by_seat = own_returns(*outcomes, movers[:-1], rollout.action_edges, *rates)
    returns = turn_seats(by_seat, movers[:-1], players)
    raw = (returns - values[:-1])[..., 0].flatten()
    return Targets(raw, returns.flatten(0, 1), raw)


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
