"""Hints, reviews and a model's opinion. Each is given the mover's view and nothing else."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from ..errors import CasinoError
from ..game import Game
from .frames import builds_of
from .lobby import Advisor
from .match import Deal, Turn
from .offers import offer
from .phrases import stealable

HINTS = 3
OPINIONS = 6  # the moves of a model that are listed, besides the one that was played
SMALLEST_LOSS = 0.5  # points; a smaller one may be only the noise of the estimates


def hint(advisor: Advisor, game: Game) -> list[dict[str, Any]]:
    """The best few moves, each with the lead in the deal that it is expected to end with."""
    best = islice(advisor.move_values(game.view()).items(), HINTS)
    return [offer(game, move) | {"points": round(points, 1)} for move, points in best]


def verdict(advisor: Advisor, turn: Turn) -> dict[str, Any]:
    """The margin to expect after a move, what the move lost, and the better one if it lost much."""
    view = turn.before.view()
    values = advisor.move_values(view)
    best = next(iter(values))
    if best != turn.move:  # valued afresh, as the best of several noisy estimates is too high
        values = advisor.move_values(view, moves=[best, turn.move])
    loss = round(max(values[best] - values[turn.move], 0.0), 1)
    return {
        "margin": round(values[turn.move], 1),
        "loss": loss,
        "better": offer(turn.before, best) if loss >= SMALLEST_LOSS else None,
    }


def review(advisor: Advisor, deal: Deal, seat: int) -> dict[str, Any]:
    """The seat's moves that lost points, in the order of play, numbered as in the deal."""
    turns = {n: turn for n, turn in enumerate(deal.turns, 1) if turn.before.turn == seat}
    mistakes = list(_mistakes(advisor, turns))
    return {"moves": len(turns), "mistakes": mistakes, "smallest_loss": SMALLEST_LOSS}


def opinion(model: Any, turn: Turn) -> dict[str, Any]:
    """A model's favourite moves and the one played, with any probabilities and values it has."""
    view, values, note = turn.before.view(), {}, None
    probabilities = model.move_probabilities(view) if hasattr(model, "move_probabilities") else {}
    moves = [*islice(probabilities or model.move_values(view), OPINIONS)]
    moves += [turn.move] * (turn.move not in moves)
    try:
        if hasattr(model, "move_values"):
            values = model.move_values(view, moves=moves)
    except CasinoError as error:  # its values are not margins
        note = str(error)
    if not probabilities:
        moves = list(values)
    rows = [
        offer(turn.before, move)
        | {"probability": probabilities.get(move), "margin": values.get(move)}
        for move in moves
    ]
    return {"moves": rows, "note": note}


def _mistakes(advisor: Advisor, turns: dict[int, Turn]) -> Iterator[dict[str, Any]]:
    for number, turn in turns.items():
        view = turn.before.view()
        if len(list(islice(view.legal_moves(), 2))) < 2:
            continue
        if (found := verdict(advisor, turn))["better"]:
            yield {
                "number": number,
                "played": offer(turn.before, turn.move)["words"],
                "better": found["better"]["words"],
                "loss": found["loss"],
                "hand": view.hand,
                "table": view.table,
                "builds": builds_of(view),
                "tops": [{"seat": seat, "card": card} for seat, card in stealable(view).items()],
            }
