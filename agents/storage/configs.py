"""The versions of a training config. Scalars may still be text here, as YAML gave them."""

from typing import Any

from casino_env.rules import check_version
from casino_env.support.text import to_int

from .networks import migrate_network
from .shipped import resolved

VERSION = 3

# Until version 3, these were PPO's defaults for every network but the default one.
_PPO_BESIDE_PREVIEWS = {
    **{"games": 512, "steps": 16, "learning_rate": 4e-3, "warm_up": 0.0},
    **{"entropy": 0.1, "final_entropy": 0.02, "gae_lambda": 0.6, "value_weight": 0.5},
}


def migrated(config: dict[str, Any]) -> dict[str, Any]:
    """In the newest version, which is also that of a config that names none.

    What is malformed stays so, for whoever checks the config to name.
    """
    version = config.get("version", VERSION)
    check_version(version, VERSION, "config")
    for step in (_to_2, _to_3)[to_int(version, "version") - 1 :]:
        config = step(config)
    return config | {"version": VERSION}


def _to_2(config: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had the network on previews, and the first shipped models."""
    config = {"shipped_version": 1} | config
    network, ppo = config.get("network") or {}, config.get("ppo") or {}
    if not (isinstance(network, dict) and isinstance(ppo, dict)) or "widths" in network:
        return config
    if config.get("start_from") and not network:
        return config | {"ppo": _PPO_BESIDE_PREVIEWS | ppo}
    return config | {"network": {"hidden": [128, 128]} | network}


def _to_3(config: dict[str, Any]) -> dict[str, Any]:
    config = dict(config)
    shipped = to_int(config.pop("shipped_version", 2), "shipped_version", 1, 2)

    def spec(text: Any) -> Any:
        return resolved(text, shipped) if isinstance(text, str) else text

    def each(specs: Any) -> list[Any]:
        return specs if isinstance(specs, list) else [specs] * (specs is not None)

    if isinstance(opponents := config.get("opponents"), dict):
        config["opponents"] = {spec(name): share for name, share in opponents.items()}
    elif opponents:
        config["opponents"] = list(map(spec, each(opponents)))
    config["start_from"] = spec(config.get("start_from"))
    if isinstance(evaluation := config.get("evaluation"), dict) and "baselines" in evaluation:
        named = [
            name if spec(name) == name else {"name": name, "agent": spec(name)}
            for name in each(evaluation["baselines"])
        ]
        config["evaluation"] = evaluation | {"baselines": named}
    network, ppo = config.get("network"), config.get("ppo") or {}
    if isinstance(network, dict) and isinstance(ppo, dict):
        config["network"] = network = migrate_network(network)
        if any(map(network.get, ("hidden", "action_hidden", "custom"))):
            config["ppo"] = _PPO_BESIDE_PREVIEWS | ppo
    return config
