"""How good a run's player is: its margins, and in a small game its exact exploitability."""

from ...arena.match import Margin, play_match
from ...exact.api import exploitability, is_quick
from ...network.players import AppraiserAgent
from ...network.pytorch.judging import appraiser_of
from .learner import Learner

# Decks for the curves, and other decks for the result. Training deals neither.
CURVE_SEED, FINAL_SEED = 2**70, 2**70 + 1
_TEMPERATURES = {"as_it_plays": 0.0, "sampled": 1.0}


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
    rules, threads = learner.config.rules, max(learner.threads)
    if not is_quick(rules, player_of(learner).appraiser.reads_history):
        return {}
    return {
        name: float(exploitability(player_of(learner, temperature), rules, threads=threads))
        for name, temperature in _TEMPERATURES.items()
    }
