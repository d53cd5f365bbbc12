"""Stage three: the clipped PPO update."""

import numpy as np
import torch

from casino_env import CasinoError, Rules
from casino_env.view import Previews

from .advantages import from_mover, seat_advantages
from .config import PPOSettings
from .network import VALUE_UNIT, Policy, first_rows
from .rollout import Rollout

_MEASURES = ("loss/policy", "loss/value", "policy/entropy", "policy/kl", "policy/clip_fraction")


def update(
    policy: Policy,
    optimizer: torch.optim.Optimizer,
    rollout: Rollout,
    rules: Rules,
    settings: PPOSettings,
    entropy_weight: float,
    rng: np.random.Generator,
) -> dict[str, float]:
    """Improve the policy on a rollout. Returns the scalars to log."""
    by_seat = seat_advantages(
        rollout.rewards, rollout.values, rollout.ended, settings.discount, settings.gae_lambda
    )
    returns = from_mover(by_seat + rollout.values[:-1], rollout.seats).reshape(-1, rules.players)
    raw = from_mover(by_seat, rollout.seats)[..., 0].ravel()
    advantages = (raw - raw.mean()) / (raw.std() + 1e-6)
    count = len(advantages)
    starts = first_rows(rollout.previews, count)
    sizes = np.diff(starts, append=len(rollout.previews.games))
    targets = (rollout.slots.ravel(), rollout.log_probs.ravel(), advantages, returns)

    measured = []
    for _ in range(settings.epochs):
        for chosen in np.array_split(rng.permutation(count), max(count // settings.minibatch, 1)):
            previews = _select(rollout.previews, starts[chosen], sizes[chosen])
            log_probs, values = policy(rollout.observations[chosen], previews, rules)
            slots, old, advantage, target = (policy.tensor(array[chosen]) for array in targets)

            log_ratio = log_probs.gather(1, slots.unsqueeze(1)).squeeze(1) - old
            ratio = log_ratio.exp()
            clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
            policy_loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
            value_loss = ((values - target) / VALUE_UNIT).square().mean()
            entropy = -(log_probs.exp() * log_probs).sum(1).mean()
            loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy

            optimizer.zero_grad()
            loss.backward()
            norm = torch.nn.utils.clip_grad_norm_(policy.parameters(), settings.max_grad_norm)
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

    scalars = dict(zip(_MEASURES, torch.stack(measured).mean(0).tolist(), strict=True))
    scalars["value/explained_variance"] = float(1 - raw.var() / (returns[:, 0].var() + 1e-8))
    return scalars


def _select(previews: Previews, starts: np.ndarray, sizes: np.ndarray) -> Previews:
    """The rows of some decisions, renumbered from 0."""
    games = np.repeat(np.arange(len(sizes)), sizes)
    rows = np.arange(len(games)) + (starts - (sizes.cumsum() - sizes))[games]
    return Previews(games, previews.actions[rows], previews.features[rows])
