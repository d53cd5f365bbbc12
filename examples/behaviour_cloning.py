"""Behaviour cloning: record the champion's games, and train a network to make its decisions.

python examples/behaviour_cloning.py --deals 1000 --test-deals 4000
"""

import argparse

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss
from torch.utils.data import DataLoader

from casino_agents import evaluate, read_decisions, save_model
from casino_env import AFTERSTATE_SCALES, OBSERVATION_SLICES

TEACHER = "champion:version=2,simulations=100"


class Clone(nn.Module):
    """Gives each legal action a logit and a value, from the position that it leaves."""

    inputs = ("afterstates",)

    def __init__(self, width: int = 64):
        super().__init__()
        self.register_buffer("scales", torch.tensor(AFTERSTATE_SCALES))
        hidden = nn.Linear(len(AFTERSTATE_SCALES), width), nn.ReLU(), nn.Linear(width, width)
        self.layers = nn.Sequential(*hidden, nn.ReLU(), nn.Linear(width, 2))

    def forward(self, afterstates: Tensor, games: Tensor, actions: Tensor) -> tuple[Tensor, ...]:
        return self.layers(afterstates * self.scales).unbind(1)


def losses(network: Clone, batch: dict) -> tuple[Tensor, Tensor]:
    games, actions, afterstates = batch["afterstates"]  # a row for each legal action
    logits, values = network(afterstates, games, actions)
    every = torch.full(batch["action_mask"].shape, -torch.inf).index_put((games, actions), logits)
    # A value is the margin still to come, in units of 4 points. Place 0 is the mover's.
    won = sum(batch["observation"][:, OBSERVATION_SLICES[key]] for key in ("pile_points", "sweeps"))
    to_come = (batch["margin"] - (won[:, 0] - won[:, 1])) / 4
    played = actions == batch["action"][games]
    return cross_entropy(every, batch["action"]), mse_loss(values[played], to_come)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=20, help="to learn from")
    parser.add_argument("--test-deals", type=int, default=100)
    parser.add_argument("--epochs", type=int, default=8)
    settings = parser.parse_args()

    games = evaluate([TEACHER, "greedy"], deals=settings.deals, seed=0, records=True).folder
    data = read_decisions(
        games, player=TEACHER, include="afterstates", batch_size=256, shuffle=True
    )

    torch.set_num_threads(1)  # the network is small
    torch.manual_seed(0)
    network = Clone()
    optimizer = torch.optim.AdamW(network.parameters(), lr=3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, settings.epochs)
    for epoch in range(settings.epochs):
        for batch in DataLoader(data, batch_size=None):
            policy_loss, value_loss = losses(network, batch)
            optimizer.zero_grad()
            (policy_loss + 0.1 * value_loss).backward()
            optimizer.step()
        schedule.step()
        print(
            f"epoch {epoch}, last batch: policy loss {policy_loss:.3f}, value loss {value_loss:.3f}"
        )

    save_model(network, "clone.safetensors")
    players = ["clone.safetensors:trust=true", "greedy"]
    evaluate(players, deals=settings.test_deals, seed=1, verbose=True)  # other decks than it saw
