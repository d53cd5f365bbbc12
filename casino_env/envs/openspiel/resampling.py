"""Finds another history that one seat cannot tell from the true one."""

import random
from collections.abc import Callable

from ...core.cards import NUMBERS, members
from ...game import Game
from .deal import CHANCE, Deal, Dealt


def replay_resampled(
    deal: Deal, history: list[int], seat: int, seed: int, new: Deal, apply: Callable[[int], None]
) -> None:
    """Bring the undealt `new`, through `apply`, to a world drawn evenly from those that fit.

    Every card of the earlier hands has been played, so their part of the history stays.
    """
    rng = random.Random(seed)
    if deal.player == CHANCE:  # nobody has seen the cards that are being drawn, or the first dealer
        for action in history[: len(history) - len(deal.drawn)] if deal.events else ():
            apply(action)
        for _ in deal.drawn if deal.events else history:
            apply(rng.choice(new.legal()))
        return

    rules, events = deal.rules, deal.events
    start = max(place for place, event in enumerate(events) if isinstance(event, Dealt))
    decisions = [event for event in events[start:] if not isinstance(event, Dealt)]
    in_hands = rules.players * rules.hand_size
    dealt_by = len(history) - len(decisions)
    first_card = dealt_by - in_hands - (0 if start else rules.table_size)
    chance = history[:dealt_by]
    world = Game.from_view(deal.game().view(seat), seed)
    for place, other in enumerate(deal.dealing_order()):
        if other == seat:
            continue
        held = members(deal.games["hands"][0, other])
        substitutes = [NUMBERS[card] for card in world.hands[other]]
        rng.shuffle(substitutes)
        at = first_card + place * rules.hand_size
        for slot in range(at, at + rules.hand_size):
            if chance[slot] in held:
                chance[slot] = substitutes.pop()
    for action in chance:
        apply(action)

    for decision in decisions:
        if decision.seat == seat:
            apply(decision.action)
        elif decision.played is not None:  # which of its decisions are forced depends on the hand
            for action in new.spell(deal.move(decision.played)):
                apply(action)
