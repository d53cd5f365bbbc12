"""Hints and reviews. The advisor is given the player's view and nothing else."""

from itertools import islice
from typing import Any

from ..game import Game
from .frames import builds_of
from .lobby import Advisor
from .match import Deal
from .offers import offer
from .phrases import move_words

HINTS = 3
SMALLEST_LOSS = 0.5  # points; a smaller one may be only the noise of the estimates


def hint(advisor: Advisor, game: Game) -> list[dict[str, Any]]:
    """The best few moves, each with the lead in the deal that it is expected to end with."""
    best = islice(advisor.move_values(game.view()).items(), HINTS)
    return [offer(game, move) | {"points": round(points, 1)} for move, points in best]


def review(advisor: Advisor, deal: Deal, seat: int) -> dict[str, Any]:
    """The seat's moves that lost points, in the order of play."""
    turns = [turn for turn in deal.turns if turn.before.turn == seat]
    mistakes = []
    for number, (before, move, _) in enumerate(turns, 1):
        view = before.view()
        if len(list(islice(view.legal_moves(), 2))) < 2:
            continue
        best = next(iter(advisor.move_values(view)))
        if best == move:
            continue
        # Valued afresh, as the best of several noisy estimates is too high on average.
        values = advisor.move_values(view, moves=[best, move])
        if (loss := values[best] - values[move]) >= SMALLEST_LOSS:
            mistakes.append(
                {
                    "number": number,
                    "played": move_words(before, move),
                    "better": move_words(before, best),
                    "loss": round(loss, 1),
                    "hand": view.hand,
                    "table": view.table,
                    "builds": builds_of(view),
                }
            )
    return {"moves": len(turns), "mistakes": mistakes, "smallest_loss": SMALLEST_LOSS}
