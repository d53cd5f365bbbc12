"""Agents for Casino, and the tools that train and rate them."""

from typing import TYPE_CHECKING, Any

if __name__ != "casino_agents":
    # Under a second name the kernels would be cached with imports that fail elsewhere.
    raise ImportError("This folder installs as casino_agents. Write `import casino_agents`.")

if TYPE_CHECKING:
    from casino_env.specs import load

__all__ = ["load"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `casino --help` does not wait for the engine.
    if name == "load":
        from casino_env.specs import load

        return load
    if name == "__version__":
        from casino_env import __version__

        return __version__
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
