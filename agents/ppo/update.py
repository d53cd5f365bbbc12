"""Stage three: the clipped PPO update."""

from typing import NamedTuple

import numpy as np
import torch

from casino_env import CasinoError
from casino_env.core.layout import SEATS
from casino_env.view import Previews

from .advantages import seat_advantages, turn_seats
from .config import PPOSettings
from .critic import Critic
from .network import VALUE_UNIT, Policy, first_rows
from .rollout import Rollout

_MEASURES = ("loss/policy", "loss/value", "policy/entropy", "policy/kl", "policy/clip_fraction")


class Networks(NamedTuple):
    policy: Policy
    critic: Critic | None  # sees all hands
    magnet: Policy | None  # a slow average of the policy, which pulls it back


def update(
    networks: Networks,
    optimizer: torch.optim.Optimizer,
    rollout: Rollout,
    settings: PPOSettings,
    entropy_weight: float,
    rng: np.random.Generator,
) -> dict[str, float]:
    """Improve the networks on a rollout. Returns the scalars to log."""
    policy, critic, magnet = networks
    seat_values = turn_seats(rollout.values, -rollout.seats, rollout.players)
    by_seat = seat_advantages(
        rollout.rewards, seat_values, rollout.ended, settings.discount, settings.gae_lambda
    )
    from_mover = turn_seats(by_seat, rollout.seats[:-1], rollout.players)
    returns, raw = (from_mover + rollout.values[:-1]).reshape(-1, SEATS), from_mover[..., 0].ravel()
    advantages = (raw - raw.mean()) / (raw.std() + 1e-6)
    count = len(advantages)
    starts = first_rows(rollout.previews, count)
    sizes = np.diff(starts, append=len(rollout.previews.games))
    players = np.tile(rollout.players, len(rollout.slots))
    targets = (rollout.slots.ravel(), rollout.log_probs.ravel(), advantages, returns, players)
    parameters = optimizer.param_groups[0]["params"]

    measured = []
    for _ in range(settings.epochs):
        for chosen in np.array_split(rng.permutation(count), max(count // settings.minibatch, 1)):
            previews = _select(rollout.previews, starts[chosen], sizes[chosen])
            observations = rollout.observations[chosen]
            log_probs, values = policy(observations, previews)
            slots, old, advantage, target, seats = (policy.tensor(a[chosen]) for a in targets)

            log_ratio = log_probs.gather(1, slots.unsqueeze(1)).squeeze(1) - old
            ratio = log_ratio.exp()
            clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
            policy_loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
            value_loss = _value_loss(values, target, seats)
            entropy = -(log_probs.exp() * log_probs).sum(1).mean()
            loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy
            if critic is not None and rollout.other_hands is not None:
                informed = critic(policy, observations, rollout.other_hands[chosen], values)
                loss = loss + settings.value_weight * _value_loss(informed, target, seats)
            if magnet is not None:
                with torch.no_grad():
                    average = magnet(observations, previews).log_probs
                distance = (log_probs.exp() * (log_probs - average)).sum(1).mean()
                loss = loss + settings.magnet * distance

            optimizer.zero_grad()
            loss.backward()
            norm = torch.nn.utils.clip_grad_norm_(parameters, settings.max_grad_norm)
            if not torch.isfinite(loss + norm):
                raise CasinoError(
                    "The loss is no longer a number, so training stopped. The last checkpoint is "
                    "kept: resume it with a lower ppo.learning_rate."
                )
            optimizer.step()
            kl, clip_fraction = (ratio - 1 - log_ratio).mean(), (ratio != clipped).float().mean()
            measured.append(
                torch.stack([policy_loss, value_loss, entropy, kl, clip_fraction]).detach()
            )

    if magnet is not None:
        for slow, fast in zip(magnet.parameters(), policy.parameters(), strict=True):
            slow.data.lerp_(fast.data, settings.magnet_rate)
    scalars = dict(zip(_MEASURES, torch.stack(measured).mean(0).tolist(), strict=True))
    scalars["value/explained_variance"] = float(1 - raw.var() / (returns[:, 0].var() + 1e-8))
    return scalars


def _value_loss(values: torch.Tensor, target: torch.Tensor, seats: torch.Tensor) -> torch.Tensor:
    return (((values - target) / VALUE_UNIT).square().sum(1) / seats).mean()


def _select(previews: Previews, starts: np.ndarray, sizes: np.ndarray) -> Previews:
    """The rows of some decisions, renumbered from 0."""
    games = np.repeat(np.arange(len(sizes)), sizes)
    rows = np.arange(len(games)) + (starts - (sizes.cumsum() - sizes))[games]
    return Previews(games, previews.actions[rows], previews.features[rows])
