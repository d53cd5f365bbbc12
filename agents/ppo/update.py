"""Stage three: the clipped PPO update. Minibatches stay on the device, and none waits for it."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..network.decisions import minibatches
from ..network.policy import VALUE_UNIT, Policy
from .advantages import seat_advantages, turn_seats
from .critic import Critic
from .hyperparameters import PPOSettings
from .optimizer import Adam
from .rollout import Rollout
from .team import Team

_MEASURES = (
    *("loss/policy", "loss/value", "policy/entropy", "policy/kl", "policy/clip_fraction"),
    *("loss/total", "loss/gradient_norm", "value/explained_variance"),
)


class Networks(NamedTuple):
    policy: Policy
    critic: Critic | None  # sees all hands
    magnet: Policy | None  # a slow average of the policy, which pulls it back


def update(
    networks: Networks,
    optimizer: Adam,
    rollout: Rollout,
    settings: PPOSettings,
    entropy_weight: float,
    team: Team,
) -> dict[str, float]:
    """Improve the networks on every rank's rollout. Returns the scalars to log."""
    policy, critic, magnet = networks
    seat_values = turn_seats(rollout.values, -rollout.seats, rollout.players)
    by_seat = seat_advantages(
        rollout.rewards, seat_values, rollout.ended, settings.discount, settings.gae_lambda
    )
    from_mover = turn_seats(by_seat, rollout.seats[:-1], rollout.players)
    returns, raw = (from_mover + rollout.values[:-1]).flatten(0, 1), from_mover[..., 0].flatten()
    advantages = (raw - raw.mean()) / (raw.std(correction=0) + 1e-6)
    explained = 1 - raw.var(correction=0) / (returns[:, 0].var(correction=0) + 1e-8)
    players = rollout.players.repeat(settings.steps)
    targets = (rollout.slots.flatten(), rollout.log_probs.flatten(), advantages, returns, players)
    # The same on every rank, and few enough for the rank with the fewest games.
    count = max(settings.games * settings.steps // settings.minibatch, 1)
    count = min(count, settings.games // team.size * settings.steps)

    measured = []
    for _ in range(settings.epochs):
        for chosen, decisions in minibatches(rollout.decisions, count):
            log_probs, values = policy.judge(decisions)
            slots, old, advantage, target, seats = (t.index_select(0, chosen) for t in targets)

            log_ratio = log_probs.gather(1, slots.unsqueeze(1)).squeeze(1) - old
            ratio, probs = log_ratio.exp(), log_probs.exp()
            clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
            policy_loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
            value_loss = _value_loss(values, target, seats)
            entropy = -(probs * log_probs).sum(1).mean()
            loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy
            if critic is not None:
                informed = critic(policy, decisions, values)
                loss = loss + settings.value_weight * _value_loss(informed, target, seats)
            if magnet is not None:
                with torch.no_grad():
                    average = magnet.judge(decisions).log_probs
                loss = loss + settings.magnet * (probs * (log_probs - average)).sum(1).mean()

            loss.backward()
            team.average_gradients(optimizer.parameters)
            norm = torch.nn.utils.clip_grad_norm_(
                optimizer.parameters, settings.max_grad_norm, foreach=True
            )
            optimizer.step()
            with torch.no_grad():
                kl, clips = (ratio - 1 - log_ratio).mean(), (ratio != clipped).float().mean()
                losses = [policy_loss, value_loss, entropy, kl, clips, loss, norm]
                measured.append(torch.stack([*losses, explained]))

    if magnet is not None:
        for slow, fast in zip(magnet.parameters(), policy.parameters(), strict=True):
            slow.data.lerp_(fast.data, settings.magnet_rate)
    means = team.average(torch.stack(measured).mean(0))
    return dict(zip(_MEASURES, means.tolist(), strict=True))


def _value_loss(values: Tensor, target: Tensor, seats: Tensor) -> Tensor:
    return (((values - target) / VALUE_UNIT).square().sum(1) / seats).mean()
