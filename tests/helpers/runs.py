"""Reads run folders, for the tests of training."""

from pathlib import Path
from types import SimpleNamespace

import safetensors.torch
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from casino_agents.storage.models import EXTRA, read_model
from casino_agents.training.run.learner import Learner

DROPOUT_NETWORK = """
from torch import nn

class Net(nn.Module):
    inputs = ("observation",)

    def __init__(self):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(433, 8), nn.BatchNorm1d(8), nn.Dropout(0.5))
        self.logits, self.values = nn.Linear(8, 305), nn.Linear(8, 4)
        self.unused = nn.Linear(1, 1)

    def forward(self, observations, games, actions):
        hidden = self.trunk(observations / 4)
        return self.logits(hidden)[games, actions], self.values(hidden)
"""


def before_updates(monkeypatch, numbers, event):
    """Have `event` happen as each of these updates first starts."""
    learn, numbers = Learner.learn, set(numbers)

    def interrupted(learner):
        if learner.progress.updates + 1 in numbers:
            numbers.remove(learner.progress.updates + 1)
            event()
        return learn(learner)

    monkeypatch.setattr(Learner, "learn", interrupted)


def scalars(folder):
    events = EventAccumulator(str(Path(folder) / "logs")).Reload()
    return {tag: events.Scalars(tag) for tag in events.Tags()["scalars"]}


def curves(folder):
    """What TensorBoard shows, but for the speed's values."""
    return {
        tag: [(event.step, None if "speed" in tag else event.value) for event in events]
        for tag, events in scalars(folder).items()
    }


def checkpoint(folder):
    stored = read_model(Path(folder) / "checkpoint.safetensors")
    tensors = safetensors.torch.load(stored.data).items()
    extra = {name.removeprefix(EXTRA): t for name, t in tensors if name.startswith(EXTRA)}
    return SimpleNamespace(training=stored.training, extra=extra)


def weights(folder):
    return safetensors.torch.load(read_model(folder).data)


def same_weights(a, b):
    return a.keys() == b.keys() and all(torch.equal(a[key], b[key]) for key in a)


def same_runs(a, b):
    """Whether two runs have the same model, optimizer, games and curves."""
    return (
        same_weights(weights(a), weights(b))
        and same_weights(checkpoint(a).extra, checkpoint(b).extra)
        and curves(a) == curves(b)
    )


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
