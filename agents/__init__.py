"""Agents for Casino, and the tools that train and rate them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if __name__ != "casino_agents":
    # Under a second name the kernels would be cached with imports that fail elsewhere.
    raise ImportError("This folder installs as casino_agents. Write `import casino_agents`.")

if TYPE_CHECKING:
    from .arena.api import evaluate
    from .arena.statistics.nash import nash_weights
    from .data.decisions import read_decisions
    from .exact.api import exploitability, solve
    from .network.loading import load
    from .network.pytorch.decisions import Decisions
    from .network.pytorch.judging import judge
    from .network.pytorch.kinds import AfterstateNetwork
    from .network.pytorch.mixture import MixedNetwork
    from .network.pytorch.saving import save_model
    from .training.algorithms.ppo import PPO
    from .training.api import train
    from .training.run.algorithm import Algorithm
    from .training.run.context import Run

__all__ = [
    "PPO",
    "AfterstateNetwork",
    "Algorithm",
    "Decisions",
    "MixedNetwork",
    "Run",
    "evaluate",
    "exploitability",
    "judge",
    "load",
    "nash_weights",
    "read_decisions",
    "save_model",
    "solve",
    "train",
]

# Imported on first use, so that `casino --help` does not wait for the engine.
_HOMES = {
    "__version__": "casino_env",
    "AfterstateNetwork": ".network.pytorch.kinds",
    "Algorithm": ".training.run.algorithm",
    "Decisions": ".network.pytorch.decisions",
    "MixedNetwork": ".network.pytorch.mixture",
    "PPO": ".training.algorithms.ppo",
    "Run": ".training.run.context",
    "evaluate": ".arena.api",
    "exploitability": ".exact.api",
    "judge": ".network.pytorch.judging",
    "load": ".network.loading",
    "nash_weights": ".arena.statistics.nash",
    "read_decisions": ".data.decisions",
    "save_model": ".network.pytorch.saving",
    "solve": ".exact.api",
    "train": ".training.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
