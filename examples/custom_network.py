"""A network of your own. Name it in a config, or on the command line:

casino train quick --set network.custom=examples/custom_network.py:MLP
"""

import torch
from torch import Tensor, nn

from casino_env import OBSERVATION_SCALES


class MLP(nn.Module):
    """The textbook policy: one logit for every action, from the observation alone."""

    inputs = ("observation",)

    def __init__(self, width: int = 256):
        super().__init__()
        self.register_buffer("scales", torch.tensor(OBSERVATION_SCALES))
        self.trunk = nn.Sequential(nn.Linear(len(OBSERVATION_SCALES), width), nn.ReLU())
        self.logits = nn.Linear(width, 305)
        self.values = nn.Linear(width, 4)

    def forward(self, observation: Tensor, games: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        # Entry i of `games` and `actions` is one legal action of one game.
        hidden = self.trunk(observation * self.scales)
        return self.logits(hidden)[games, actions], self.values(hidden)


if __name__ == "__main__":
    from casino_agents.cli import main

    settings = [f"network.custom={__file__}:MLP", "network.options.width=64", "budget.seconds=2"]
    main(["train", "quick", "--set", *settings, "evaluation.final_decks=100"])
