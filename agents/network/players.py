"""A network as a player."""

import warnings
from pathlib import Path

import numpy as np

from casino_env import CasinoWarning, Rules, Views
from casino_env.agent import DecidingAgent
from casino_env.support.text import quoted_path, to_bool, to_float

from .model_file import find_model, load_model
from .policy import Policy, first_rows, sample_slots


class NetworkAgent(DecidingAgent):
    """Plays a network's likeliest action, or samples it at a temperature above 0."""

    values_deal_margin = True  # whether its values estimate the rest of the deal's margin

    def __init__(self, temperature: float = 0.0) -> None:
        self.temperature = to_float(temperature, "temperature", 0, 1000)

    def policy_for(self, rules: Rules) -> Policy:
        raise NotImplementedError

    def decide(self, views: Views) -> np.ndarray:
        previews, log_probs = self.policy_for(views.rules).play_log_probs(views._states)
        if self.temperature:
            slots = sample_slots(log_probs.astype(np.float64) / self.temperature, views.random())
        else:
            slots = log_probs.argmax(1)
        return previews.actions[first_rows(previews, len(views)) + slots]


class PolicyAgent(NetworkAgent):
    def __init__(self, policy: Policy, temperature: float = 0.0) -> None:
        super().__init__(temperature)
        self.policy = policy

    def policy_for(self, rules: Rules) -> Policy:
        return self.policy


class ModelAgent(PolicyAgent):
    """A trained network, from a model file or a run folder.

    Args:
        path: The file or the folder.
        rules: Given these, it warns at once if it was trained on others.
        temperature: At 0 it plays its likeliest action, and at 1 it samples from its policy.
        trust: Whether to import the code of a custom network that the file names.
        network: Where that code is now, as `file.py:Class`, if it has moved.

    Raises:
        CasinoError: The file is missing, damaged or too new, or names code that is not trusted.
    """

    def __init__(
        self,
        path: str | Path,
        rules: Rules | None = None,
        temperature: float = 0.0,
        trust: bool = False,
        network: str | None = None,
    ) -> None:
        self.path = find_model(path)
        model = load_model(self.path, to_bool(trust, "trust"), network)
        super().__init__(model.policy, temperature)
        self.trained_on = model.rules
        aim = model.training.get("episode"), model.training.get("reward")
        self.values_deal_margin = aim == ("deal", "margin")
        self._known_rules = {model.rules, *model.other_rules}
        if rules is not None:
            self.policy_for(rules)

    def policy_for(self, rules: Rules) -> Policy:
        if rules not in self._known_rules:
            self._known_rules.add(rules)
            warnings.warn(
                f"The model {quoted_path(self.path)} was trained on {self.trained_on}, not on "
                f"{rules}. It plays legally, but perhaps badly.",
                CasinoWarning,
                stacklevel=2,
            )
        return self.policy
