"""Networks as players, under the name by which programs import them."""

from ..network.players import ModelAgent, NetworkAgent, PolicyAgent

__all__ = ["ModelAgent", "NetworkAgent", "PolicyAgent"]
