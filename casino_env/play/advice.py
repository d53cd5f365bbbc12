"""Hints, reviews and a model's opinion. Each is given the mover's view and nothing else."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from ..errors import CasinoError
from ..game import Game
from ..move import Move
from ..view import View
from .frames import builds_of
from .lobby import Advisor
from .match import Deal, Turn
from .offers import offer
from .phrases import stealable

HINTS = 3
OPINIONS = 6  # the moves of a model that are listed, besides the one that was played
# A smaller loss may be only the noise of the estimates. In a level match, the two are worth alike.
SMALLEST_LOSS, SMALLEST_CHANCE_LOST = 0.5, 0.02
_ANSWERS = {"move_values", "move_chances", "move_outlooks"}

Outlooks = dict[Move, tuple[float, float | None]]


def outlooks(advisor: Advisor, view: View, moves: Sequence[Move] | None = None) -> Outlooks:
    """Each move's margin and its chance of winning the match, best first.

    The chance is None outside a match, and from an advisor that has only `move_values`.
    """
    asked = (view,) if moves is None else (view, moves)
    own: Any = advisor
    # A subclass that has changed only some of them means those to be used.
    defined = (vars(kind).keys() & _ANSWERS for kind in type(advisor).__mro__)
    answers = next(filter(None, defined), {name for name in _ANSWERS if hasattr(own, name)})
    if "move_outlooks" in answers:
        return own.move_outlooks(*asked)
    if not (view.in_match and "move_chances" in answers):
        return {move: (margin, None) for move, margin in advisor.move_values(*asked).items()}
    chances = own.move_chances(*asked)
    margins = advisor.move_values(view, list(chances))
    return {move: (margins[move], chance) for move, chance in chances.items()}


def hint(advisor: Advisor, game: Game) -> list[dict[str, Any]]:
    """The best few moves, each with the margin to expect, and in a match the chance of winning."""
    found = outlooks(advisor, game.view())
    return [offer(game, move) | _figures(found, move) for move in islice(found, HINTS)]


def verdict(advisor: Advisor, turn: Turn) -> dict[str, Any]:
    """What to expect after a move, what the move lost, and the better one if it lost much.

    In a match that goes by the chance of winning, and only between equal chances by the margin.
    """
    view = turn.before.view()
    found = outlooks(advisor, view)
    best = next(iter(found))
    if best != turn.move:  # valued afresh, as the best of several noisy estimates is too high
        found = outlooks(advisor, view, [best, turn.move])
    (best_margin, best_chance), (margin, chance) = found[best], found[turn.move]
    loss, behind = round(max(best_margin - margin, 0.0), 1), 0.0
    if best_chance is not None and chance is not None:
        behind = round(best_chance - chance, 3)
    lost_much = behind >= SMALLEST_CHANCE_LOST if behind else loss >= SMALLEST_LOSS
    return _figures(found, turn.move) | {
        "loss": loss,
        "chance_lost": None if chance is None else max(behind, 0.0),
        "better": offer(turn.before, best) | _figures(found, best) if lost_much else None,
    }


def review(advisor: Advisor, deal: Deal, seat: int) -> dict[str, Any]:
    """The seat's moves that lost much, in the order of play, numbered as in the deal."""
    turns = {n: turn for n, turn in enumerate(deal.turns, 1) if turn.before.turn == seat}
    judged = {n: verdict(advisor, turn) for n, turn in turns.items() if _had_a_choice(turn)}
    much = f"{SMALLEST_LOSS} points or more"
    if any(found["chance"] is not None for found in judged.values()):
        chance = f"{SMALLEST_CHANCE_LOST:.0%} or more in the chance of winning"
        much = f"{chance}, or {much} at the same chance"
    mistakes = [_mistake(n, turns[n], found) for n, found in judged.items() if found["better"]]
    return {"moves": len(turns), "mistakes": mistakes, "much": much}


def opinion(model: Any, turn: Turn) -> dict[str, Any]:
    """A model's favourite moves and the one played, with any probabilities and outlooks it has."""
    view, note = turn.before.view(), None
    probabilities = model.move_probabilities(view) if hasattr(model, "move_probabilities") else {}
    moves = [*islice(probabilities or outlooks(model, view), OPINIONS)]
    moves += [turn.move] * (turn.move not in moves)
    found: Outlooks = {}
    try:
        if hasattr(model, "move_values"):
            found = outlooks(model, view, moves)
    except CasinoError as error:  # its values are not margins
        note = str(error)
    rows = [
        offer(turn.before, move)
        | {"probability": probabilities.get(move)}
        | dict(zip(("margin", "chance"), found.get(move, (None, None)), strict=True))
        for move in (moves if probabilities else found)
    ]
    return {"moves": rows, "note": note}


def _figures(found: Outlooks, move: Move) -> dict[str, Any]:
    margin, chance = found[move]
    return {"margin": round(margin, 1), "chance": chance}


def _had_a_choice(turn: Turn) -> bool:
    return len(list(islice(turn.before.legal_moves(), 2))) > 1


def _mistake(number: int, turn: Turn, found: dict[str, Any]) -> dict[str, Any]:
    view = turn.before.view()
    return found | {
        "number": number,
        "played": offer(turn.before, turn.move)["words"],
        "hand": view.hand,
        "table": view.table,
        "builds": builds_of(view),
        "tops": [{"seat": seat, "card": card} for seat, card in stealable(view).items()],
    }
