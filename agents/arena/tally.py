"""All that is kept of one pairing's games."""

from collections import Counter
from typing import Any

import numpy as np

from casino_env.core.rules.scoring import CATEGORIES

from .chunks import COLUMNS, DRAW, LUCK, MARGIN, POINTS, WIN, Outcome
from .plan import Plan
from .statistics.estimates import FEWEST_DECKS, Estimate, Moments
from .statistics.ratings import GROUPS
from .statistics.sequential import UNDECIDED, SequentialTest

KEPT_FORFEITS = 100  # of each bot in a pairing; the rest are only counted


class Tally:
    """Takes outcomes in the order of their decks, so that even the rounding is always the same."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        # A match to a target is played on while it is tied, so its only draws were cut off.
        self._cut_off = plan.matches and plan.rules.target > 0
        self.unfinished = 0
        self.moments = Moments(COLUMNS)
        self.wins = np.zeros((2, GROUPS))
        self.by_bot = np.zeros((2, POINTS + len(CATEGORIES)))
        self.forfeits: list[dict[str, Any]] = []
        self.faults = Counter[tuple[str, str]]()  # by bot and kind
        self.test = SequentialTest(plan.sequential, len(plan.seatings)) if plan.sequential else None

    @property
    def decks(self) -> int:
        return self.moments.decks

    @property
    def done(self) -> bool:
        decided = self.test is not None and self.test.verdict != UNDECIDED
        return self.decks == self.plan.decks or decided

    def add(self, outcome: Outcome) -> None:
        assert outcome.chunk.first == self.decks
        won, drawn = outcome.by_deck[:, WIN], outcome.by_deck[:, DRAW]
        unfinished, plays = drawn * self._cut_off, len(self.plan.seatings)
        scores = won + (drawn - unfinished) / 2
        groups = (self.decks + np.arange(len(scores))) % GROUPS
        for bot, share in enumerate((scores, 1 - unfinished - scores)):
            self.wins[bot] += np.bincount(groups, np.rint(2 * share * plays) / 2, GROUPS)
        self.unfinished += round(unfinished.sum() * plays)
        self.moments.add(outcome.by_deck)
        self.by_bot += outcome.by_bot
        for forfeit in outcome.forfeits:
            if (
                sum(n for (bot, _), n in self.faults.items() if bot == forfeit["bot"])
                < KEPT_FORFEITS
            ):
                self.forfeits.append(forfeit)
            self.faults[forfeit["bot"], forfeit["kind"]] += 1
        if self.test:
            self.test.add(scores[unfinished == 0])

    def estimates(self) -> dict[str, Estimate]:
        """For the first bot. `margin` has the luck taken out, and `paired_margin` has not.

        Unfinished matches are no draws, and `score` leaves them out. Their points so far count.
        """
        moments, column = self.moments, np.eye(COLUMNS)
        unfinished = column[DRAW] * self._cut_off
        drawn = column[DRAW] - unfinished
        return {
            "win": moments.rate(column[WIN]),
            "draw": moments.rate(drawn),
            "loss": moments.rate(-column[WIN] - column[DRAW], offset=1),
            "score": moments.rate(column[WIN] + drawn / 2, unless=unfinished),
            "margin": moments.mean(moments.controlled(MARGIN, slice(LUCK, None))),
            "paired_margin": moments.mean(column[MARGIN]),
        }

    def variance_reduction(self) -> float | None:
        """How many times the decks pairing alone would need for the same interval."""
        moments = self.moments
        _, paired = moments.mean_and_variance(np.eye(COLUMNS)[MARGIN])
        _, controlled = moments.mean_and_variance(moments.controlled(MARGIN, slice(LUCK, None)))
        return paired / controlled if controlled > 1e-9 and self.decks >= FEWEST_DECKS else None
