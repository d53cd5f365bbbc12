"""Stage one: play games with the current policy, and keep what it saw and did."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...network.decisions import Decisions, join, upload
from ...network.policy import Policy
from ..algorithms.ppo.critic import Critic
from .tables import Table, Tables, Turn


@dataclass
class Rollout:
    """T steps of N games, and the position after them, on the policy's device."""

    decisions: Decisions  # T * N of them
    slots: Tensor  # (T, N): which of its legal actions each decision took
    log_probs: Tensor  # (T, N)
    rewards: Tensor  # (T, N, 4), by seat
    ended: Tensor  # (T, N)
    values: Tensor  # (T + 1, N, 4), counted from the mover
    seats: Tensor  # (T + 1, N): the mover
    players: Tensor  # (N,)
    action_edges: Tensor | None  # (T, N): the value of the action taken less its position's


@torch.inference_mode()
def collect(
    policy: Policy, critic: Critic | None, tables: Tables, steps: int, threads: int = 0
) -> Rollout:
    """Take `steps` decisions in every game, going on from where the games stand, with torch.

    With `threads`, they step one half of the games while this thread judges the other.
    """
    device, count = policy.device, len(tables.players)
    turns, seen, all_values, taken, edges = [], [], [], [], []
    with ThreadPoolExecutor(max(threads, 1)) as pool:

        def play(half: Sequence[Table], actions: np.ndarray | None) -> Iterator[Turn]:
            shares = [None] * len(half) if actions is None else tables.split(actions, half)
            return (pool.map if threads else map)(
                lambda table, own: table.play(own, policy, critic is not None), half, shares
            )

        playing = [play(half, None) for half in tables.halves]
        for step in range(steps + 1):
            for number, half in enumerate(tables.halves):
                played = list(playing[number])
                decisions = join([turn.decisions for turn in played])
                log_probs, values, action_values = policy.judge(decisions)
                if step < steps:
                    slots = draw_slots(log_probs, decisions.sizes)
                    rows = decisions.first_rows() + slots
                    playing[number] = play(half, decisions.actions[rows].cpu().numpy())
                    if action_values is not None:
                        edges.append(action_values[rows, 0] - values[:, 0])
                    seen.append(decisions)
                    taken.append((slots, log_probs.gather(1, slots.unsqueeze(1))))
                all_values.append(values if critic is None else critic(decisions, values))
                turns += [(turn.rewards, turn.ended, turn.seats) for turn in played]
    slots, log_probs = (torch.cat(parts).view(steps, count) for parts in zip(*taken, strict=True))
    rewards, ended, seats = (
        upload(np.concatenate(parts), device).unflatten(0, (steps + 1, count))
        for parts in zip(*turns, strict=True)
    )
    return Rollout(
        decisions=join(seen),
        slots=slots,
        log_probs=log_probs,
        rewards=rewards[1:],
        ended=ended[1:],
        values=torch.cat(all_values).unflatten(0, (steps + 1, count)),
        seats=seats,
        players=upload(tables.players, device),
        action_edges=torch.cat(edges).view(steps, count) if edges else None,
    )


def draw_slots(log_probs: Tensor, sizes: Tensor) -> Tensor:
    """Draw one of the first `sizes` columns of each row, even from a network that has diverged."""
    weights = log_probs.exp().cumsum(1)
    marks = torch.rand_like(weights[:, :1]) * weights[:, -1:]
    return (weights <= marks).sum(1).minimum(sizes - 1)
