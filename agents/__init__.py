"""Agents for Casino, and the tools that train and rate them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if __name__ != "casino_agents":
    # Under a second name the kernels would be cached with imports that fail elsewhere.
    raise ImportError("This folder installs as casino_agents. Write `import casino_agents`.")

if TYPE_CHECKING:
    from .arena.api import evaluate
    from .data.decisions import read_decisions
    from .network.loading import load
    from .network.saving import save_model
    from .training.api import train

__all__ = ["evaluate", "load", "read_decisions", "save_model", "train"]

# Imported on first use, so that `casino --help` does not wait for the engine.
_HOMES = {
    "__version__": "casino_env",
    "evaluate": ".arena.api",
    "load": ".network.loading",
    "read_decisions": ".data.decisions",
    "save_model": ".network.saving",
    "train": ".training.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
