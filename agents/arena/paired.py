"""Replaced by `match.py`."""

from typing import Any

import numpy as np

from casino_env.envs.runner.batch import Batch

from .match import MARGIN, Margin, fresh, play_match, play_seating

__all__ = ["Margin", "margin_against", "paired_margins"]


def margin_against(*arguments: Any, **more: Any) -> Margin:
    return play_match(*arguments, **more).margin


def paired_margins(agent, opponent, rules, decks, seed, watch=None):  # type: ignore
    margins = np.zeros(decks)
    for side in range(rules.sides):
        seating = tuple(int(other != side) for other in range(rules.sides))
        with fresh(agent) as a, fresh(opponent) as b:
            lineup = [seating[seat % rules.sides] for seat in range(rules.players)]
            table = Batch(rules, decks, agents=[a, b], lineup=lineup)
            margins += play_seating(table, seating, seed - (1 << 64), 0)[:, MARGIN] / rules.sides
    if watch:
        watch(decks)
    return margins
