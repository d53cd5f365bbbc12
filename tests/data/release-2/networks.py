"""Networks that the stored models name. Never edit this file."""

from torch import nn

from casino_env import AFTERSTATE_SCALES


class Small(nn.Module):
    inputs = ("afterstates",)

    def __init__(self, width=4):
        super().__init__()
        first = nn.Linear(len(AFTERSTATE_SCALES), width)
        self.layers = nn.Sequential(first, nn.Tanh(), nn.Linear(width, 2))

    def forward(self, afterstates, games, actions):
        logits, values = self.layers(afterstates / 20).unbind(1)
        return logits, values


class MLP(nn.Module):
    def __init__(self, observation_size, preview_size, actions, width=256):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(observation_size, width), nn.Tanh())
        self.previews = nn.Linear(preview_size, 1)
        self.logits = nn.Linear(width, actions)
        self.values = nn.Linear(width, 4)

    def forward(self, observations, previews, games, actions):
        hidden = self.trunk(observations)
        logits = self.logits(hidden)[games, actions] + self.previews(previews)[:, 0]
        return logits, self.values(hidden)
