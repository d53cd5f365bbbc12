"""Stage one: play games with the current policy, and keep what it saw and did."""

from dataclasses import dataclass

import numpy as np
import torch

from casino_env.view import Int8s, Previews

from .critic import Critic
from .network import Policy, first_rows, sample_slots
from .tables import Tables, join_previews


@dataclass
class Rollout:
    """T steps of N games, and the position after them."""

    observations: Int8s  # (T * N, O)
    other_hands: Int8s | None  # (T * N, H), if there is a critic
    previews: Previews  # whose `games` index the observations
    slots: np.ndarray  # (T, N): which of its legal actions each decision took
    log_probs: np.ndarray  # (T, N)
    rewards: np.ndarray  # (T, N, 4), by seat
    ended: np.ndarray  # (T, N)
    values: np.ndarray  # (T + 1, N, 4), counted from the mover
    seats: np.ndarray  # (T + 1, N): the mover
    players: np.ndarray  # (N,)


@torch.inference_mode()
def collect(
    policy: Policy, critic: Critic | None, tables: Tables, steps: int, rng: np.random.Generator
) -> Rollout:
    """Take `steps` decisions in every game, going on from where the games stand."""
    count = len(tables.players)
    seen, hands, previewed, judged, taken = [], [], [], [], []
    for step in range(steps + 1):
        observations, previews, seats = tables.observe()
        judgement = policy(observations, previews)
        values = judgement.values
        if critic is not None:
            hands.append(tables.other_hands())
            values = critic(policy, observations, hands[-1], values)
        judged.append((values.cpu().numpy(), seats))
        if step < steps:
            log_probs = judgement.log_probs.cpu().numpy()
            slots = sample_slots(log_probs, rng.random(count))
            paid = tables.step(previews.actions[first_rows(previews, count) + slots])
            seen.append(observations)
            previewed.append(previews)
            taken.append((slots, log_probs[np.arange(count), slots], *paid))
    slots, log_probs, rewards, ended = map(np.stack, zip(*taken, strict=True))
    all_values, seats = map(np.stack, zip(*judged, strict=True))
    return Rollout(
        observations=np.concatenate(seen),
        other_hands=np.concatenate(hands[:-1]) if hands else None,
        previews=join_previews(previewed, range(0, steps * count, count)),
        slots=slots,
        log_probs=log_probs,
        rewards=rewards,
        ended=ended,
        values=all_values,
        seats=seats,
        players=tables.players,
    )
