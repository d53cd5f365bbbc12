"""A transformer reads the deal's moves, and the built-in learner trains it by self-play.

python examples/history_transformer.py --decisions 250000 --test-deals 4000
"""

import argparse

import torch
from torch import Tensor, nn

from casino_agents import train
from casino_env import AFTERSTATE_SCALES, HISTORY_SCALES, HISTORY_SLICES

PLAYED = HISTORY_SLICES["played"].start  # 1 in a move's row, and 0 in the padding
MOST_MOVES = 52


class Transformer(nn.Module):
    """Adds a summary of the history to what it makes of each legal action's afterstate."""

    inputs = ("history", "afterstates")

    def __init__(self, width: int = 32, layers: int = 1, hidden: int = 128):
        super().__init__()
        self.register_buffer("history_scales", torch.tensor(HISTORY_SCALES))
        self.register_buffer("afterstate_scales", torch.tensor(AFTERSTATE_SCALES))
        self.move = nn.Linear(len(HISTORY_SCALES), width)
        self.age = nn.Embedding(MOST_MOVES, width)
        self.summary = nn.Parameter(torch.zeros(1, 1, width))  # a token that is never padding
        layer = nn.TransformerEncoderLayer(width, 2, 2 * width, dropout=0, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
        self.context = nn.Linear(width, hidden)
        self.afterstate = nn.Linear(len(AFTERSTATE_SCALES), hidden)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(hidden, 64), nn.ReLU(), nn.Linear(64, 2))

    def forward(
        self, history: Tensor, afterstates: Tensor, games: Tensor, actions: Tensor
    ) -> tuple[Tensor, ...]:
        """A logit and a value for each row of `afterstates`. `games` has each row's history."""
        played = history[..., PLAYED].long()
        ages = played.sum(1, keepdim=True) - played.cumsum(1)  # the latest move's is 0
        moves = self.move(history * self.history_scales) + self.age(ages)
        tokens = torch.cat([self.summary.expand(len(moves), -1, -1), moves], 1)
        padding = nn.functional.pad(played == 0, (1, 0))
        context = self.context(self.encoder(tokens, src_key_padding_mask=padding)[:, 0])
        rows = self.afterstate(afterstates * self.afterstate_scales) + context[games]
        return self.head(rows).unbind(1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=2000)
    parser.add_argument("--test-deals", type=int, default=40)
    settings = parser.parse_args()

    overrides = {
        "network.custom": f"{__file__}:Transformer",
        "budget.decisions": settings.decisions,
        "ppo": {"games": 256, "steps": 8, "minibatch": 256},
        "evaluation": {"baselines": "greedy", "times": 0, "final_decks": settings.test_deals // 2},
    }
    train("quick", overrides=overrides, verbose=True)
