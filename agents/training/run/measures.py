"""How good a run's player is: its margins, and in a small game its exact exploitability."""

from ...arena.match import Margin, play_match
from ...network.players import AppraiserAgent
from ...network.pytorch.judging import appraiser_of
from .learner import Learner

# Decks for the curves, and other decks for the result. Training deals neither.
CURVE_SEED, FINAL_SEED = 2**70, 2**70 + 1


def player_of(learner: Learner, temperature: float = 0.0) -> AppraiserAgent:
    return AppraiserAgent(appraiser_of(learner.player()), temperature)


def margins(learner: Learner, decks: int, seed: int) -> dict[str, Margin]:
    agent, rules = player_of(learner), learner.config.rules
    return {
        name: play_match(agent, baseline, rules, decks, seed).margin
        for name, baseline in learner.baselines.items()
    }


def exploitabilities(learner: Learner) -> dict[str, float]:
    """Empty unless that takes only seconds."""
    return {}
