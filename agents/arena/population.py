"""What the pairings say together, beyond Elo: Nash averages, cycles, and who suits whom."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .plan import Plan
from .statistics.estimates import Estimate, Floats, mean_of_groups
from .statistics.nash import cycles, nash_weights
from .statistics.sequential import STRONGER, WEAKER

Figures = Sequence[Mapping[str, Any]]  # each pairing's, as results have them


def nash_averages(plan: Plan, figures: Figures) -> tuple[Floats, Floats]:
    """Each team's weight in the equilibrium, and its payoff against that.

    They are NaN unless every team has a payoff against every other. Of the entries of one spec,
    only the first one's games count: a bot with randomness of its own plays others in each.
    """
    teams = range(len(plan.teams))
    payoffs = np.where(np.eye(len(teams)), 0.0, np.nan)
    for (a, b), pairing in zip(plan.pairings, figures, strict=True):
        payoffs[a, b] = _payoff(plan, pairing).value
        payoffs[b, a] = -payoffs[a, b]
    if plan.gauntlet or np.isnan(payoffs).any():
        return np.full(len(teams), np.nan), np.full(len(teams), np.nan)
    specs = [*map(plan.specs, teams)]
    firsts = [*map(specs.index, specs)]
    payoffs = payoffs[np.ix_(firsts, firsts)]
    weights = nash_weights(payoffs)
    return weights, payoffs @ weights


def sure_cycles(plan: Plan, figures: Figures, order: Sequence[int]) -> list[list[int]]:
    """Teams that each beat the next, with no zero in an interval, from the first in `order` on."""
    beats = np.zeros((len(order), len(order)), bool)
    for (a, b), pairing in zip(plan.pairings, figures, strict=True):
        payoff = _payoff(plan, pairing)
        beats[a, b], beats[b, a] = payoff.low > 0, payoff.high < 0
        if test := pairing["sequential"]:  # after an early stop, those intervals are too sure
            beats[a, b], beats[b, a] = test["verdict"] == STRONGER, test["verdict"] == WEAKER
    return [[order[place] for place in cycle] for cycle in cycles(beats[np.ix_(order, order)])]


def _payoff(plan: Plan, pairing: Mapping[str, Any]) -> Estimate:
    """What is played for: a deal's margin, or a match's score above a half."""
    estimate = pairing["score" if plan.matches else "margin"]
    ends = np.array([estimate[end] for end in Estimate._fields], float)
    return Estimate(*(ends - plan.matches / 2).tolist())


def partnerships(plan: Plan, margins: Sequence[Floats]) -> list[tuple[Estimate, Estimate | None]]:
    """Each team's margin against the field, and by how much that exceeds its two bots' own teams'.

    `margins` are each pairing's, by group of decks. The field is all teams alike, each being level
    with itself; or in a gauntlet, the first.
    """
    if not plan.partners:
        return []
    field = 1 if plan.gauntlet else len(plan.teams)
    sums = np.zeros((len(plan.teams), len(margins[0])))
    for (a, b), by_group in zip(plan.pairings, margins, strict=True):
        sums[a] += by_group * (b < field) / field
        sums[b] -= by_group * (a < field) / field
    own = dict(zip(plan.teams, sums, strict=True))
    return [
        (
            mean_of_groups(own[a, b], plan.decks),
            None if a == b else mean_of_groups(own[a, b] - (own[a, a] + own[b, b]) / 2, plan.decks),
        )
        for a, b in plan.teams
    ]
