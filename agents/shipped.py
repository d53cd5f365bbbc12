"""The players that come with the package. docs/champion.md says how they were made."""

import functools
from pathlib import Path

from casino_env import Rules

from .network.model_file import load_model
from .network.players import NetworkAgent
from .network.policy import Policy
from .search.agent import SearchAgent

MODELS = Path(__file__).with_name("models")
# The network's work for a move: under 0.1 s, but a count, so that games can be repeated.
CHAMPION_WORK = 64_000


def model_for(rules: Rules) -> Path:
    """The specialist for two-player `classic`, whatever the target; else the general model."""
    classic = Rules(target=rules.target, next_dealer=rules.next_dealer)
    return MODELS / f"{'classic' if rules == classic else 'general'}.safetensors"


@functools.cache
def _policy(path: Path) -> Policy:
    return load_model(path).policy


class Pretrained(NetworkAgent):
    """The shipped network alone, for any rules."""

    def __init__(self, rules: Rules | None = None, temperature: float = 0.0) -> None:
        super().__init__(temperature)
        self.path = model_for(rules or Rules())

    def policy_for(self, rules: Rules) -> Policy:
        return _policy(model_for(rules))


class Champion(SearchAgent):
    """The strongest player: the shipped network, with search and the endgame solver."""

    def __init__(
        self,
        rules: Rules | None = None,
        simulations: int | None = None,
        seconds: float | None = None,
    ) -> None:
        if simulations is None and seconds is None:
            simulations, self.max_work = 10**6, CHAMPION_WORK
        super().__init__("pretrained", rules, simulations, seconds)
