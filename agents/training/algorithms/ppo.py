"""Proximal policy optimization (Schulman et al., 2017), by self-play, over the legal actions.

Each round plays a few decisions in many games, estimates their advantages, and takes clipped steps.
"""

import copy
from typing import Any, Literal

import torch
from pydantic import BaseModel, Field
from torch import Tensor, nn

from casino_agents import Decisions, Run, judge

_SEAT_WEIGHTS = 1, 0.1, 0.1, 0.1  # of the values in the loss: the mover's, and the others'
_TYPICAL_MARGIN = 4.0  # beside normalised advantages, errors of value are in this unit


class PPO:
    """The algorithm `ppo`, to subclass, or to use as a part of another.

    Args:
        run: It takes a network, the run's `self_play` and an optimizer.
        settings: A `PPO.Settings`.
        rival: From `run.rival()`, to learn a response to that.
    """

    name = "ppo"

    class Settings(BaseModel, allow_inf_nan=False):
        games: int = Field(1024, ge=1, le=1_000_000)
        steps: int = Field(8, ge=1, le=10_000)
        epochs: int = Field(1, ge=1, le=100)
        minibatch: int = Field(1024, ge=1)
        learning_rate: float = Field(2e-3, ge=0, le=1)
        final_learning_rate: float = Field(0.0, ge=0, le=1)
        warm_up: float = Field(0.03, ge=0, le=1)
        matrix_rate: float = Field(5.0, ge=0, le=1000)
        weight_decay: float = Field(0.0, ge=0, le=10)
        entropy: float = Field(0.2, ge=0, le=10)
        final_entropy: float = Field(0.05, ge=0, le=10)
        clip: float = Field(0.2, ge=0.001, le=10)
        discount: float = Field(1.0, ge=0, le=1)
        gae_lambda: float = Field(0.4, ge=0, le=1)
        value_weight: float = Field(1.0, ge=0, le=100)
        max_grad_norm: float = Field(1.0, ge=0.001, le=10**6)
        least_chance: float = Field(0.02, ge=0, le=0.5)
        critic: Literal["view", "all_hands"] = "view"
        magnet: float = Field(0.0, ge=0, le=100)
        magnet_rate: float = Field(0.02, ge=0, le=1)

    def __init__(self, run: Run, settings: Settings, rival: Any = None) -> None:
        self.settings, self.network = settings, run.network()
        self.seat_weights = torch.tensor(_SEAT_WEIGHTS, device=run.device)
        self.critic = run.critic() if settings.critic == "all_hands" else None
        # A slow average of the network, which pulls it back, as in magnetic mirror descent.
        self.magnet = copy.deepcopy(self.network) if settings.magnet else None
        self.games = run.self_play(self.network, settings.games, settings.steps, rival)
        self.optimizer = run.optimizer(
            nn.ModuleDict({"network": self.network, "critic": self.critic or nn.Identity()}),
            matrix_rate=settings.matrix_rate,
            weight_decay=settings.weight_decay,
            max_grad_norm=settings.max_grad_norm,
        )

    def learn(self, spent: float) -> tuple[int, dict[str, float]]:
        settings = self.settings
        rate = _between(settings.learning_rate, settings.final_learning_rate, spent)
        if spent < settings.warm_up:
            rate *= 0.05 + 0.95 * spent / settings.warm_up
        self.entropy_weight = _between(settings.entropy, settings.final_entropy, spent)

        rollout = self.games.rollout(least_chance=settings.least_chance, critic=self.critic)
        advantages, returns, surprises = rollout.targets(settings.discount, settings.gae_lambda)
        scalars = self.optimizer.fit(
            self.loss,
            rollout.decisions,
            *(rollout.slots.flatten(), rollout.log_probs.flatten(), advantages, returns),
            rollout.players.repeat(settings.steps),
            learning_rate=rate,
            minibatch=settings.minibatch,
            epochs=settings.epochs,
        )
        if self.magnet is not None:
            for slow, fast in zip(self.magnet.parameters(), self.network.parameters(), strict=True):
                slow.data.lerp_(fast.data, settings.magnet_rate)

        unexplained = surprises.var(correction=0) / (returns[:, 0].var(correction=0) + 1e-8)
        return settings.games * settings.steps, scalars | {
            "value/explained_variance": 1 - unexplained.item(),
            "schedule/learning_rate": rate,
            "schedule/entropy": self.entropy_weight,
        }

    def loss(
        self,
        decisions: Decisions,
        slots: Tensor,
        old_log_probs: Tensor,
        advantages: Tensor,
        returns: Tensor,
        players: Tensor,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        settings = self.settings
        log_probs, values, action_values, _ = judge(self.network, decisions)
        log_ratio = log_probs.gather(1, slots.unsqueeze(1)).squeeze(1) - old_log_probs
        policy_loss, probs = self.policy_loss(log_ratio, advantages), log_probs.exp()
        if action_values is None:
            value_loss = _value_loss(values, returns, players)
        else:  # in points, as the advantages are
            taken = action_values.index_select(0, decisions.first_rows() + slots)
            value_loss = (taken - returns).square().mean(0) @ self.seat_weights
        entropy = -(probs * log_probs).sum() / len(slots)
        loss = policy_loss + settings.value_weight * value_loss - self.entropy_weight * entropy
        if self.critic is not None:
            informed = self.critic(decisions, values)
            loss = loss + settings.value_weight * _value_loss(informed, returns, players)
        if self.magnet is not None:
            with torch.no_grad():
                average = judge(self.magnet, decisions).log_probs
            loss = loss + settings.magnet * (probs * (log_probs - average)).sum(1).mean()
        with torch.no_grad():
            change = log_ratio.expm1()
            return loss, {
                "loss/policy": policy_loss,
                "loss/value": value_loss,
                "policy/entropy": entropy,
                "policy/kl": (change - log_ratio).mean(),
                "policy/clip_fraction": (change.abs() > settings.clip).float().mean(),
            }

    def policy_loss(self, log_ratio: Tensor, advantages: Tensor) -> Tensor:
        """The clipped objective, negated. `log_ratio` and `advantages` are of the actions taken."""
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - self.settings.clip, 1 + self.settings.clip)
        return -torch.minimum(ratio * advantages, clipped * advantages).mean()

    def player(self) -> nn.Module:
        return self.network

    def state_dict(self) -> dict[str, Tensor]:
        magnet = {} if self.magnet is None else self.magnet.state_dict(prefix="magnet.")
        return self.optimizer.state_dict() | magnet

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.optimizer.load_state_dict(state)
        if self.magnet is not None:  # one that was only now switched on starts at the network
            names = self.magnet.state_dict()
            stored = {name: state.get(f"magnet.{name}", state[f"network.{name}"]) for name in names}
            self.magnet.load_state_dict(stored)


def _between(first: float, last: float, spent: float) -> float:
    return first + spent * (last - first)


def _value_loss(values: Tensor, returns: Tensor, players: Tensor) -> Tensor:
    return (((values - returns) / _TYPICAL_MARGIN).square().sum(1) / players).mean()
