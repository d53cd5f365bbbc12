"""The moves that fit the cards a player has picked. The engine judges each; none are listed."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..core.cards import NAMES, NUMBERS, card_set, members
from ..core.rules.bits import MAX_VALUE
from ..core.rules.layout import CAPTURE, MOVE
from ..core.rules.limits import Fault
from ..core.rules.one_game import MAX_STARTS, list_starts
from ..core.rules.packing import splits_into_groups
from ..errors import IllegalMove
from ..game import Game
from ..move import Move, as_move
from .phrases import WRONG_CARDS, move_kind, move_words, no_groups, refusal, too_high

Picked = tuple[str, tuple[str, ...], tuple[int, ...]]  # a hand card, other cards, and builds


def offers(game: Game, card: str, cards: Sequence[str], builds: Sequence[int]) -> dict[str, Any]:
    """The legal moves that use just what is picked, and for each other verb why there is none.

    A standing build that a move has to take or join need not be picked.
    """
    picked = card, tuple(cards), tuple(sorted(builds))
    tried = {move: _fault(game, move) for move in _candidates(game, *picked)}
    moves = dict.fromkeys(as_move(move) for move, fault in tried.items() if not fault)
    if cards or builds:
        refused = {"capture": tried[Move(card, "capture", None, picked[2], picked[1])]}
        if game.rules.building and all(move.verb != "build" for move in moves):
            refused["build"] = _why_no_build(game, picked, tried)
    else:
        refused = {"trail": tried[Move(card, "trail")]}
    return {
        "moves": [offer(game, move) for move in moves],
        "refusals": [
            {"verb": verb, "reason": fault[1]}
            for verb, fault in refused.items()
            if fault and all(move.verb != verb for move in moves)
        ],
        "takes": takes(game, card),
    }


def offer(before: Game, move: Move) -> dict[str, Any]:
    return {
        "move": str(move),
        "kind": move_kind(before, move),
        "words": move_words(before, move),
        "card": move.card,
        "cards": move.cards,
        "builds": move.builds,
    }


def takes(game: Game, card: str) -> dict[str, list[Any]]:
    """The loose cards and the builds that some legal capture with this card takes."""
    starts, cards, builds = np.zeros(MAX_STARTS, MOVE), set(), []
    for start in starts[: list_starts(game._games, starts)]:
        pool, played, verb, value, _, joined = start.item()[:6]
        if (played, verb) == (NUMBERS[card], CAPTURE):
            builds += [value] * joined
            for loose in members(pool):
                sums = 1 << _rank(loose)  # a bit for each total that a group with it can have
                for other in members(pool ^ 1 << loose):
                    sums |= sums << _rank(other)
                if sums >> value & 1:
                    cards.add(loose)
    return {"cards": [NAMES[loose] for loose in sorted(cards)], "builds": builds}


def _fault(game: Game, move: Move) -> tuple[Fault, str] | None:
    try:
        game.copy().play(move)
    except IllegalMove as error:
        return refusal(game, move, error)
    return None


def _candidates(
    game: Game, card: str, cards: tuple[str, ...], builds: tuple[int, ...]
) -> Iterator[Move]:
    standing = [build.value for build in game.builds]
    if cards or builds:
        yield Move(card, "capture", None, builds, cards)
    for value in () if builds else standing:
        yield Move(card, "capture", None, (value,), cards)
    for value in range(MAX_VALUE, 0, -1):
        touched = {*builds, value} if value in standing else set(builds)
        if touched or cards:
            yield Move(card, "build", value, tuple(sorted(touched)), cards)
    if not (cards or builds):
        yield Move(card, "trail")


def _why_no_build(game: Game, picked: Picked, tried: dict[Move, Any]) -> tuple[Fault, str]:
    """What bars a build that the cards add up to, or else that they add up to none."""
    card, cards, builds = picked
    faults = {move.value or 0: fault for move, fault in tried.items() if move.verb == "build"}
    if wrong := [fault for fault in faults.values() if fault[0] in WRONG_CARDS]:
        return wrong[0]
    if not {*builds} <= {build.value for build in game.builds}:
        return faults[builds[0]]
    rank, others = _rank(NUMBERS[card]), card_set(NUMBERS[name] for name in cards)
    together, aims = others | 1 << NUMBERS[card], builds
    if set(cards) - set(game.table) and not builds:  # a stolen card can join only its side's build
        sides = game.rules.sides
        aims = tuple(b.value for b in game.builds if (b.owner - game.turn) % sides == 0)
        if not (aims and game.rules.stealing):
            return max(faults.values())
    joined = () if len(builds) > 1 else aims or faults
    fitting = [value for value in joined if splits_into_groups(together, value)]
    raised = builds[0] + rank if builds else 0
    raises = raised in faults and builds[1:] in ((), (raised,))
    if raises and splits_into_groups(others, raised):
        fitting.append(raised)
    if possible := [faults[value] for value in fitting if not too_high(game, value)]:
        # The engine checks a move's shape before its limits, so the highest fault came nearest.
        return max(possible, key=lambda fault: fault[0])
    total = sum(map(_rank, members(together)))
    if len(builds) > 1:
        merging = "Two builds come together only when your card raises one to the other's value."
        return Fault.NO_GROUPS, no_groups(raised, "The table cards") if raises else merging
    if not (aims and cards):
        return Fault.NO_GROUPS, too_high(game, raised or total) or ""
    reason = no_groups(" or ".join(map(str, aims)))
    if builds and not too_high(game, builds[0] + total):
        reason += " Only a card from your hand raises a build, with no help from the table."
    return Fault.NO_GROUPS, reason


def _rank(card: int) -> int:
    return card // 4 + 1
