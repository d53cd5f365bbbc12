"""Search around a network of your own. This one learns by copying `pretrained`'s answers.

python examples/search_own_network.py --decisions 300000 --test-deals 600 --simulations 100
"""

import argparse

import torch
from torch import Tensor, nn

from casino_agents import evaluate, load
from casino_env import AFTERSTATE_SCALES, SelfPlayEnv, Views

GAMES = 128


class Net(nn.Module):
    """Any object with `evaluate` will do: it need not be a module, or use torch at all."""

    def __init__(self, weights: str | None = None):
        super().__init__()
        first = nn.Linear(len(AFTERSTATE_SCALES), 64)
        self.layers = nn.Sequential(
            first, nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 2)
        )
        if weights:
            self.load_state_dict(torch.load(weights))

    def forward(self, views: Views) -> tuple[Tensor, Tensor]:
        """Logits, (N, 305), and the margin that each mover has still to gain, (N,)."""
        games, actions, features = map(torch.from_numpy, views.afterstates())
        logits, worths = 4 * self.layers(features * torch.from_numpy(AFTERSTATE_SCALES)).T
        every = torch.full((len(views), 305), -1e9).index_put((games, actions), logits)
        chances = every.detach().softmax(1)[games, actions]
        return every, torch.zeros(len(views)).index_add(0, games, chances * worths)

    @torch.no_grad()
    def evaluate(self, views: Views) -> tuple[Tensor, Tensor]:
        """Probabilities, (N, 305), and values for two players, (N, 2), the mover's first."""
        logits, values = self(views)
        return logits.softmax(1), torch.stack([values, -values], 1)


def distil(decisions: int) -> Net:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    net, teacher, env = Net(), load("pretrained:version=2"), SelfPlayEnv(GAMES)
    optimizer, steps = torch.optim.Adam(net.parameters(), 5e-3), decisions // GAMES
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    env.reset(seed=10**6)
    for _ in range(steps):
        views = env.views()
        probabilities, values = map(torch.from_numpy, teacher.evaluate(views))
        logits, own = net(views)
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(logits, probabilities)
        (loss + 0.3 * nn.functional.mse_loss(own, values[:, 0])).backward()
        optimizer.step()
        schedule.step()
        env.step(torch.multinomial(logits.detach().softmax(1), 1)[:, 0].numpy())
    return net


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=5000)
    parser.add_argument("--test-deals", type=int, default=4)
    parser.add_argument("--simulations", type=int, default=8)
    settings = parser.parse_args()

    torch.save(distil(settings.decisions).state_dict(), "net.pt")
    net = f"{__file__}:Net:weights=net.pt"
    search = f"search:model={net},simulations={settings.simulations}"
    players = ["greedy", {"name": "alone", "agent": net}, {"name": "searching", "agent": search}]
    evaluate(players, gauntlet=True, deals=settings.test_deals, seed=1, verbose=True)
