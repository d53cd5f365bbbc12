"""The moves that fit the cards a player has picked. The engine judges each; none are listed."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..core.cards import RANKS
from ..core.rules.bits import MAX_VALUE
from ..core.rules.limits import Fault
from ..errors import IllegalMove
from ..game import Game
from ..move import Move, as_move
from .phrases import move_kind, move_words, refusal, too_high


def offers(game: Game, card: str, cards: Sequence[str], builds: Sequence[int]) -> dict[str, Any]:
    """The legal moves that use just what is picked, and for each other verb why there is none.

    A standing build that a move has to take or join need not be picked.
    """
    moves: dict[Move, None] = {}
    refused: dict[str, list[tuple[Fault, str]]] = {}
    for move, meant in _candidates(game, card, tuple(cards), tuple(builds)):
        try:
            game.copy().play(move)
            moves[as_move(move)] = None
        except IllegalMove as error:
            if meant:
                refused.setdefault(move.verb, []).append(refusal(game, move, error))
    # The engine checks a move's shape before its limits, so the highest fault came nearest.
    nearest = {verb: max(found, key=lambda reason: reason[0]) for verb, found in refused.items()}
    if "build" in nearest and nearest["build"][0] == Fault.NO_GROUPS:
        fault, reason = nearest["build"]
        nearest["build"] = fault, too_high(game, _total(card, cards, builds)) or reason
    return {
        "moves": [offer(game, move) for move in moves],
        "refusals": [
            {"verb": verb, "reason": reason}
            for verb, (_, reason) in nearest.items()
            if all(move.verb != verb for move in moves)
        ],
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


def _candidates(
    game: Game, card: str, cards: tuple[str, ...], builds: tuple[int, ...]
) -> Iterator[tuple[Move, bool]]:
    """Moves to try, each with whether the player may have meant it and so is owed a reason."""
    picked, standing = bool(cards or builds), [build.value for build in game.builds]
    if picked:
        yield Move(card, "capture", None, builds, cards), True
    for value in () if builds else standing:
        yield Move(card, "capture", None, (value,), cards), False
    meant = _meant_values(game, card, cards, builds) if picked and game.rules.building else set()
    for value in range(MAX_VALUE, 0, -1):
        touched = {*builds, value} if value in standing else set(builds)
        if touched or cards:
            yield Move(card, "build", value, tuple(sorted(touched)), cards), value in meant
    if not picked:
        yield Move(card, "trail"), True


def _meant_values(
    game: Game, card: str, cards: tuple[str, ...], builds: tuple[int, ...]
) -> set[int]:
    """The values that a player who picks these could be trying to build."""
    ranks = [_rank(name) for name in (card, *cards)]
    if builds:
        raised = min(builds) + ranks[0]
        if len(builds) == 1 and sum(ranks) % builds[0] == 0:
            return {builds[0]} if too_high(game, raised) else {builds[0], raised}
        return {raised if raised <= MAX_VALUE else max(builds)}
    values = {value for value in range(max(ranks), MAX_VALUE + 1) if sum(ranks) % value == 0}
    values = {value for value in values if not too_high(game, value)}
    if set(cards) - set(game.table):
        return {build.value for build in game.builds} or values or {ranks[0]}
    return values or {max(ranks)}


def _total(card: str, cards: Sequence[str], builds: Sequence[int]) -> int:
    """What the picked cards come to, or with a build picked, what the card would raise it to."""
    return _rank(card) + (min(builds) if builds else sum(map(_rank, cards)))


def _rank(card: str) -> int:
    return RANKS.index(card[0]) + 1
