"""A league of the learner's past selves, to play against and to be rated in."""

import itertools

import numpy as np
from torch import nn

from casino_env import Rules
from casino_env.agent import BatchAgent

from ...arena.match import Match, play_match, rate_matches
from ...greedy import GreedyAgent
from ...network.appraisers import Appraiser
from ...network.players import AppraiserAgent, NetworkAgent
from ...network.pytorch.judging import appraiser_of

_UPDATES_A_TURN = 8  # a few deals: one member plays all league games, so they make one batch
_RATING_SEED = 2**70 + 2
_ANCHOR = -1  # stands for `greedy`, whose rating is 0


class League(NetworkAgent):
    """Plays as one member at a time. Members are named by their number of decisions."""

    def __init__(self, size: int, rules: Rules, decks: int) -> None:
        super().__init__(temperature=1.0)
        self._size, self._rules, self._decks = size, rules, decks
        self.members: dict[int, Appraiser] = {}
        self._matches: dict[tuple[int, int], Match] = {}

    def _network_for(self, rules: Rules) -> Appraiser:
        return self._playing

    def add(self, decisions: int, network: nn.Module) -> None:
        """Add a network that nothing will change. In a full league the oldest member leaves."""
        self.members[decisions] = appraiser_of(network)
        if len(self.members) > self._size:
            del self.members[min(self.members)]

    def take_turns(self, learner: nn.Module, updates: int, seed: int) -> None:
        """Who plays follows from the arguments and the members, so a resumed run agrees."""
        members = list(self.members.values()) or [appraiser_of(learner)]
        fraction = np.random.default_rng([seed, updates // _UPDATES_A_TURN]).random()
        self._playing = members[int(fraction * len(members))]

    def ratings(self, temperature: float) -> dict[int, float]:
        """Each member's Elo above `greedy`, as a round robin of their model files would rate it."""
        agents: dict[int, BatchAgent] = {_ANCHOR: GreedyAgent()}
        agents |= {name: AppraiserAgent(one, temperature) for name, one in self.members.items()}
        self._matches = {
            (a, b): self._matches.get((a, b))
            or play_match(agents[a], agents[b], self._rules, self._decks, _RATING_SEED)
            for a, b in itertools.combinations(agents, 2)
        }
        elo = rate_matches(self._matches, _ANCHOR)
        return {name: elo[name] for name in self.members}
