"""A league of the learner's past selves, to play against and to be rated in."""

import copy
import itertools
from pathlib import Path

import numpy as np

from casino_env import Rules

from ...arena.paired import paired_margins
from ...arena.statistics.ratings import fit
from ...greedy import GreedyAgent
from ...network.model_file import load_model
from ...network.players import PolicyAgent
from ...network.policy import Policy
from ..run.config import LeagueSettings

_UPDATES_A_TURN = 8  # a few deals: one member plays all league games, so they make one batch
_RATING_SEED = 2**70 + 2
_ANCHOR = -1  # stands for `greedy`, whose rating is 0


class League(PolicyAgent):
    """Plays as one member at a time, and as the learner until it has one.

    Members are named by their number of decisions.
    """

    def __init__(self, settings: LeagueSettings, rules: Rules, learner: Policy) -> None:
        super().__init__(learner, temperature=1.0)
        self.settings, self.rules = settings, rules
        self.members: dict[int, Policy] = {}
        self._wins: dict[tuple[int, int], list[float]] = {}

    def add(self, decisions: int, policy: Policy) -> None:
        """Add a copy of a policy. In a full league the oldest member leaves."""
        self.members[decisions] = copy.deepcopy(policy).eval()
        if len(self.members) > self.settings.size:
            del self.members[min(self.members)]

    def restore(self, folder: Path, decisions: int) -> None:
        """Add the snapshots that a resumed run had made by its checkpoint."""
        made = [path for path in sorted(folder.glob("[0-9]*.safetensors")) if path.stem.isdigit()]
        for path in [path for path in made if int(path.stem) <= decisions][-self.settings.size :]:
            model = load_model(path, code=self.policy.settings.custom)
            self.add(int(path.stem), model.policy.to(self.policy.device))

    def take_turns(self, updates: int, seed: int) -> None:
        """Who plays follows from the arguments and the members, so a resumed run agrees."""
        if self.members:
            fraction = np.random.default_rng([seed, updates // _UPDATES_A_TURN]).random()
            self.policy = list(self.members.values())[int(fraction * len(self.members))]

    def ratings(self) -> dict[int, float]:
        """Each member's Elo above `greedy`, from the paired decks won in a round robin."""
        agents = {_ANCHOR: GreedyAgent()} | {n: PolicyAgent(p) for n, p in self.members.items()}
        pairs = list(itertools.combinations(agents, 2))
        for a, b in pairs:
            if (a, b) not in self._wins:
                margins = paired_margins(
                    agents[a], agents[b], self.rules, self.settings.decks, _RATING_SEED
                )
                wins = (np.sign(margins).sum() + len(margins)) / 2
                self._wins[a, b] = [wins + 0.5, len(margins) - wins + 0.5]  # so all are finite
        self._wins = {pair: self._wins[pair] for pair in pairs}
        numbered = list(itertools.combinations(range(len(agents)), 2))
        elo = fit(numbered, np.array([list(self._wins.values())]))[0]
        return dict(zip(self.members, (elo[1:] - elo[0]).tolist(), strict=True))
