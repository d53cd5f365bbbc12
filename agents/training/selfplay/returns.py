"""What each decision turned out to be worth to each seat. T steps of N games go in.

The recursions are compiled, so tensors on another device go by way of the CPU.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from casino_env.core.compiler.jit import lean_kernel
from casino_env.core.rules.layout import Array


def final_returns(rewards: Tensor, ended: Tensor, discount: float) -> Tensor:
    """The sums of `rewards` (T, N, seats), each up to its episode's end or the last step."""
    return _written(_final_returns, (rewards, ended), discount)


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
    return _written(_own_returns, (rewards, values, ended, movers, edges), discount, gae_lambda)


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
    return _written(_turn_seats, (by_seat, first, players))


def _written(write: Callable[..., None], tensors: tuple[Tensor, ...], *rates: float) -> Tensor:
    """What a kernel writes to its last argument, which is like the first of `tensors`."""
    arrays = [np.ascontiguousarray(tensor.numpy(force=True)) for tensor in tensors]
    write(*arrays, *map(np.float32, rates), out := np.empty_like(arrays[0]))
    return torch.from_numpy(out).to(tensors[0].device)


@lean_kernel
def _final_returns(rewards: Array, ended: Array, discount: float, out: Array) -> None:
    for step in range(len(out) - 1, -1, -1):
        for game in range(out.shape[1]):
            for seat in range(out.shape[2]):
                out[step, game, seat] = rewards[step, game, seat]
                if step + 1 < len(out) and not ended[step, game]:
                    out[step, game, seat] += discount * out[step + 1, game, seat]


@lean_kernel
def _own_returns(
    rewards: Array,
    values: Array,
    ended: Array,
    movers: Array,
    edges: Array,
    discount: float,
    gae_lambda: float,
    out: Array,
) -> None:
    for game in range(out.shape[1]):
        for seat in range(out.shape[2]):
            ahead = values[len(out), game, seat]
            for step in range(len(out) - 1, -1, -1):
                ahead = rewards[step, game, seat] + (not ended[step, game]) * discount * ahead
                out[step, game, seat], value = ahead, values[step, game, seat]
                if movers[step, game] == seat:
                    ahead = value + gae_lambda * (ahead - edges[step, game] - value)


@lean_kernel
def _turn_seats(by_seat: Array, first: Array, players: Array, out: Array) -> None:
    for step in range(len(out)):
        for game in range(out.shape[1]):
            seated = players[game]
            seat = first[step, game] % seated
            for place in range(out.shape[2]):
                out[step, game, place] = by_seat[step, game, seat if place < seated else place]
                seat = seat + 1 if seat + 1 < seated else 0
