"""Magnetic mirror descent (Sokota et al., 2023), in its form for deep networks.

In each position the next policy π maximises

    E_π[q] - α KL(π, magnet) - KL(π, last policy) / η

so self-play settles on a mixed strategy, where plain policy gradients circle around it. As in the
paper, PPO's update does the maximising. It has both of the paper's magnets: its entropy bonus pulls
towards the uniform policy, and `magnet` towards one that trails the learner, which leads from a
quantal response equilibrium on to a Nash equilibrium. This adds the step's own KL term.
"""

from pydantic import Field
from torch import Tensor

from casino_agents import PPO


class MMD(PPO):
    name = "mmd"
    temperature = 1  # what converges is the policy, and not its likeliest action

    class Settings(PPO.Settings):
        magnet: float = Field(0.2, ge=0, le=100)
        magnet_rate: float = Field(0.3, ge=0, le=1)
        value_weight: float = Field(0.5, ge=0, le=100)
        entropy: float = Field(0.15, ge=0, le=10)
        final_entropy: float = Field(0.02, ge=0, le=10)
        proximity: float = Field(0.2, ge=0, le=100)  # 1 / η

    settings: Settings

    def policy_loss(self, log_ratio: Tensor, advantages: Tensor) -> Tensor:
        """The KL is estimated from the actions that the last policy took."""
        divergence = (log_ratio.exp() * (log_ratio - 1) + 1).mean()
        return super().policy_loss(log_ratio, advantages) + self.settings.proximity * divergence
