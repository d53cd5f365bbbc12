"""What OpenSpiel is told of a deal: observations, and information states with perfect recall."""

from itertools import accumulate
from math import prod
from typing import Any

import numpy as np

from ...core.cards import members
from ...core.encoding.histories import HISTORY_SHAPE
from ...core.encoding.observations import OBSERVATION
from ...core.rules.bits import CARDS
from ...core.rules.layout import ACTIONS, LOG_SIZE, SEATS
from ...view import histories_of, observations_of
from .deal import Deal, Dealt

# An observation and a history leave out suits. With these, a tensor tells all that the string does
# of the cards, and of the moves that were made with them.
_RECALLED = {
    "seat": (SEATS,),
    "history": HISTORY_SHAPE,
    "played_suit": (LOG_SIZE, 4),
    "open_move": (ACTIONS,),  # 1 for each action that the player has taken in it
    "dealt_in": (CARDS,),  # by card: which of the player's hands held it, from 1
    "first_table": (CARDS,),
    "used_in": (CARDS,),  # by card: the last move that picked it, from 1
}


class Observer:
    """Has OpenSpiel's `tensor`, and `dict` with its named parts."""

    def __init__(self, perfect_recall: bool) -> None:
        self._perfect_recall = perfect_recall
        shapes = {name: (part.stop - part.start,) for name, part in OBSERVATION.slices.items()}
        every = shapes | _RECALLED if perfect_recall else shapes
        *starts, size = accumulate(map(prod, every.values()))
        self.tensor = np.zeros(size, np.float32)
        parts = zip(every.items(), np.split(self.tensor, starts), strict=True)
        self.dict = {name: part.reshape(shape) for (name, shape), part in parts}

    def set_from(self, state: Any, player: int) -> None:
        deal, seats = state._deal, np.array([player], np.int64)
        self.tensor[:] = 0
        if deal.events:
            self.tensor[: OBSERVATION.size] = observations_of(deal.games, seats)[0][0]
        if self._perfect_recall:
            self._write_recalled(deal, player)

    def string_from(self, state: Any, player: int) -> str:
        deal = state._deal
        if self._perfect_recall or not deal.events:
            return deal.recall(player)
        return str(deal.game().view(player)) + deal.unfinished_move() * (player == deal.player)

    def _write_recalled(self, deal: Deal, seat: int) -> None:
        parts = self.dict
        parts["seat"][seat] = 1
        if not deal.events:
            return
        parts["history"][:] = histories_of(deal.games, deal.logs, np.array([seat], np.int64))[0]
        moves = deal.logs[0, : deal.games["moves"].item()]
        parts["played_suit"][np.arange(len(moves)), moves["card"] % 4] = 1
        for number, cards in enumerate(moves["cards"].tolist(), 1):
            if cards:
                parts["used_in"][members(cards)] = number
        if seat == deal.player:
            parts["open_move"][list(deal.spelled)] = 1
        dealt = [event for event in deal.events if isinstance(event, Dealt)]
        parts["first_table"][members(dealt[0].table)] = 1
        for number, event in enumerate(dealt, 1):
            parts["dealt_in"][members(event.hands[seat])] = number
