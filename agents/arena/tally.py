"""All that is kept of one pairing's games."""

from collections import Counter
from typing import Any

import numpy as np

from .chunks import BOT_COLUMNS, COLUMNS, LUCK, Outcome
from .match import DRAW, MARGIN, WIN, Match
from .plan import Plan
from .statistics.estimates import FEWEST_DECKS, FOLDS, Estimate, Floats
from .statistics.ratings import GROUPS
from .statistics.sequential import UNDECIDED, SequentialTest

KEPT_FORFEITS = 100  # of each bot in a pairing; the rest are only counted


class Tally(Match):
    """A match with its luck, its forfeits and its sequential test. Outcomes come in order."""

    def __init__(self, plan: Plan, pairing: int = 0) -> None:
        one, other = (plan.specs(team) for team in plan.pairings[pairing])
        super().__init__(plan.rules, plan.matches, one == other, COLUMNS)
        self.plays, self._planned = len(plan.seatings), plan.decks
        self._by_group = np.zeros((GROUPS, COLUMNS)) if plan.partners else None
        self.by_bot = np.zeros((2, BOT_COLUMNS))
        self.forfeits: list[dict[str, Any]] = []
        self.faults = Counter[tuple[str, str]]()  # by bot and kind
        self.test = SequentialTest(plan.sequential, self.plays) if plan.sequential else None

    @property
    def done(self) -> bool:
        decided = self.test is not None and self.test.verdict != UNDECIDED
        return self.decks == self._planned or decided

    def add(self, outcome: Outcome) -> None:
        assert outcome.chunk.first == self.decks
        if self._by_group is not None:
            decks = self.decks + np.arange(outcome.chunk.decks)
            np.add.at(self._by_group, decks % GROUPS, outcome.by_deck)
        scores = self.add_decks(outcome.by_deck)
        self.by_bot += outcome.by_bot
        for forfeit in outcome.forfeits:
            so_far = sum(n for (bot, _), n in self.faults.items() if bot == forfeit["bot"])
            if so_far < KEPT_FORFEITS:
                self.forfeits.append(forfeit)
            self.faults[forfeit["bot"], forfeit["kind"]] += 1
        if self.test:
            self.test.add(scores)

    def estimates(self) -> dict[str, Estimate]:
        """For the first bot. `margin` has the luck taken out, and `paired_margin` has not.

        Unfinished matches are no draws, and `score` leaves them out. Their points so far count.
        """
        moments, column = self.moments, self.moments.column
        unfinished = column(DRAW) * self.cut_off
        drawn = column(DRAW) - unfinished
        return {
            "win": moments.rate(column(WIN)),
            "draw": moments.rate(drawn),
            "loss": moments.rate(-column(WIN) - column(DRAW), offset=1),
            "score": moments.rate(column(WIN) + drawn / 2, unless=unfinished),
            "margin": self.estimate_margin(moments.controlled(MARGIN, slice(LUCK, None))),
            "paired_margin": self.estimate_margin(column(MARGIN)),
        }

    def margins_by_group(self) -> Floats | None:
        """With partners: the sum of the corrected margins in each group of decks that has any."""
        if self._by_group is None:
            return None
        weights = self.moments.controlled(MARGIN, slice(LUCK, None))[np.arange(GROUPS) % FOLDS]
        return (self._by_group * weights).sum(1)[: self.decks].round(4)

    def variance_reduction(self) -> float | None:
        """How many times the decks pairing alone would need for the same interval."""
        moments = self.moments
        _, paired = moments.mean_and_variance(moments.column(MARGIN))
        _, controlled = moments.mean_and_variance(moments.controlled(MARGIN, slice(LUCK, None)))
        return paired / controlled if controlled > 1e-9 and self.decks >= FEWEST_DECKS else None
