"""A network of your own. Name it in a config, or on the command line:

casino train quick --set network.custom=examples/custom_network.py:MLP
"""

from torch import Tensor, nn


class MLP(nn.Module):
    """The textbook policy: one logit for every action, from the observation alone."""

    def __init__(self, observation_size: int, preview_size: int, actions: int, width: int = 256):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(observation_size, width), nn.ReLU())
        self.logits = nn.Linear(width, actions)
        self.values = nn.Linear(width, 4)

    def forward(
        self, observations: Tensor, previews: Tensor, games: Tensor, actions: Tensor
    ) -> tuple[Tensor, Tensor]:
        # Row i of `previews`, `games` and `actions` is one legal action of one game.
        hidden = self.trunk(observations)
        return self.logits(hidden)[games, actions], self.values(hidden)


if __name__ == "__main__":
    from casino_agents.cli import main

    settings = [f"network.custom={__file__}:MLP", "network.options.width=64", "budget.seconds=2"]
    main(["train", "quick", "--set", *settings, "evaluation.final_decks=100"])
