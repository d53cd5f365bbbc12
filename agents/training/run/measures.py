"""How good a run's player is: margins, matches won, and in a small game its exploitability."""

from contextlib import suppress

from ...arena.match import Margin, play_match
from ...exact.api import exploitability, is_quick
from ...exact.paths import TooLarge
from ...network.mixtures import MixedAppraiser
from ...network.players import AppraiserAgent
from ...network.pytorch.judging import appraiser_of
from .learner import Learner

# Decks for the curves, and other decks for the result. Training deals neither.
CURVE_SEED, FINAL_SEED = 2**70, 2**70 + 1


def player_of(learner: Learner, temperature: float | None = None) -> AppraiserAgent:
    """By default as its model plays."""
    temperature = learner.temperature if temperature is None else temperature
    return AppraiserAgent(appraiser_of(learner.player()), temperature)


def margins(learner: Learner, decks: int, seed: int) -> dict[str, Margin]:
    agent, rules = player_of(learner), learner.config.rules
    return {
        name: play_match(agent, baseline, rules, decks, seed).margin
        for name, baseline in learner.baselines.items()
    }


def shares_won(learner: Learner, decks: int, seed: int) -> dict[str, float]:
    """Of whole matches, if those are what it trains on."""
    if learner.config.episode != "match":
        return {}
    agent, rules = player_of(learner), learner.config.rules
    return {
        name: play_match(agent, baseline, rules, decks, seed, matches=True).share_won
        for name, baseline in learner.baselines.items()
    }


def exploitabilities(learner: Learner) -> dict[str, float]:
    """Empty unless that takes only seconds. What a mixture samples is its member."""
    rules, threads, own = learner.config.rules, max(learner.threads), learner.temperature
    network = player_of(learner).appraiser
    ways = {"as_it_plays": own, "sampled": own if isinstance(network, MixedAppraiser) else 1.0}
    with suppress(TooLarge):
        if is_quick(rules, network.reads_history):
            found = {
                temperature: exploitability(player_of(learner, temperature), rules, threads=threads)
                for temperature in set(ways.values())
            }
            return {way: float(found[temperature]) for way, temperature in ways.items()}
    return {}
