"""Stage three: the clipped PPO update. Minibatches stay on the device."""

from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import torch
from torch import Tensor

from casino_env.support.threads import run_parts

from ....network.decisions import Decisions, Shuffled
from ....network.policy import VALUE_UNIT, Policy
from ...selfplay.optimizer import Optimizer
from ...selfplay.returns import estimate
from ...selfplay.rollout import Rollout
from ...selfplay.team import Team
from .critic import Critic
from .settings import PPOSettings

_MEASURES = (
    *("loss/policy", "loss/value", "policy/entropy", "policy/kl", "policy/clip_fraction"),
    *("loss/total", "loss/gradient_norm", "value/explained_variance"),
)
_LEAST_SHARE = 128  # decisions for a thread
_OTHERS_WEIGHT = 0.3  # of the other seats' values in the loss, beside the mover's


class Networks(NamedTuple):
    policy: Policy
    critic: Critic | None  # sees all hands
    magnet: Policy | None  # a slow average of the policy, which pulls it back


def update(
    networks: Networks,
    optimizer: Optimizer,
    rollout: Rollout,
    settings: PPOSettings,
    entropy_weight: float,
    team: Team,
    threads: int = 1,
) -> dict[str, float]:
    """Improve the networks on every rank's rollout. Returns the scalars to log.

    Each of `threads` finds the gradient on its own share of a minibatch.
    """
    advantages, returns, surprises = estimate(rollout, settings)
    explained = 1 - surprises.var(correction=0) / (returns[:, 0].var(correction=0) + 1e-8)
    players = rollout.players.repeat(settings.steps)
    targets = (rollout.slots.flatten(), rollout.log_probs.flatten(), advantages, returns, players)
    # The same on every rank, and few enough for the rank with the fewest games.
    count = max(settings.games * settings.steps // settings.minibatch, 1)
    count = min(count, settings.games // team.size * settings.steps)
    shares = max(min(threads, len(advantages) // (count * _LEAST_SHARE)), 1)

    def learn(shuffled: Shuffled, minibatch: int, share: int) -> tuple[Any, Tensor]:
        chosen, decisions = shuffled.part(minibatch * shares + share)
        own = (target.index_select(0, chosen) for target in targets)
        loss, measures = _loss(networks, settings, entropy_weight, decisions, *own)
        gradients = torch.autograd.grad(loss / shares, optimizer.parameters, allow_unused=True)
        return gradients, measures / shares

    measured = []
    for _ in range(settings.epochs):
        shuffled = Shuffled(rollout.decisions, count * shares)
        for minibatch in range(count):
            by_share = run_parts(partial(learn, shuffled, minibatch), shares, shares)
            gradients, measures = zip(*by_share, strict=True)
            for parameter, *parts in zip(optimizer.parameters, *gradients, strict=True):
                parameter.grad = None if parts[0] is None else reduce(add, parts).contiguous()
            team.average_gradients(optimizer.parameters)
            norm = torch.nn.utils.clip_grad_norm_(
                optimizer.parameters, settings.max_grad_norm, foreach=True
            )
            optimizer.step(shares)
            measured.append(torch.cat([reduce(add, measures), torch.stack([norm, explained])]))

    if networks.magnet is not None:
        for slow, fast in zip(
            networks.magnet.parameters(), networks.policy.parameters(), strict=True
        ):
            slow.data.lerp_(fast.data, settings.magnet_rate)
    means = team.average(torch.stack(measured).mean(0))
    return dict(zip(_MEASURES, means.tolist(), strict=True))


def _loss(
    networks: Networks,
    settings: PPOSettings,
    entropy_weight: float,
    decisions: Decisions,
    slots: Tensor,
    old_log_probs: Tensor,
    advantages: Tensor,
    returns: Tensor,
    players: Tensor,
) -> tuple[Tensor, Tensor]:
    """The loss, and the first six of `_MEASURES`."""
    policy, critic, magnet = networks
    log_probs, values, action_values = policy.judge(decisions)
    log_ratio = log_probs.gather(1, slots.unsqueeze(1)).squeeze(1) - old_log_probs
    ratio, probs = log_ratio.exp(), log_probs.exp()
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    policy_loss = -torch.minimum(ratio * advantages, clipped * advantages).mean()
    if action_values is None:
        value_loss = _value_loss(values, returns, players)
    else:  # in points, as the advantages are
        errors = (action_values.index_select(0, decisions.first_rows() + slots) - returns).square()
        value_loss = errors[:, 0].mean() + _OTHERS_WEIGHT * errors[:, 1:].mean()
    entropy = -(probs * log_probs).sum(1).mean()
    loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy
    if critic is not None:
        informed = critic(decisions, values)
        loss = loss + settings.value_weight * _value_loss(informed, returns, players)
    if magnet is not None:
        with torch.no_grad():
            average = magnet.judge(decisions).log_probs
        loss = loss + settings.magnet * (probs * (log_probs - average)).sum(1).mean()
    with torch.no_grad():
        kl, clips = (ratio - 1 - log_ratio).mean(), (ratio != clipped).float().mean()
        return loss, torch.stack([policy_loss, value_loss, entropy, kl, clips, loss])


def _value_loss(values: Tensor, target: Tensor, seats: Tensor) -> Tensor:
    return (((values - target) / VALUE_UNIT).square().sum(1) / seats).mean()
