"""What a model thinks of whole moves, which take one decision or several."""

from collections.abc import Iterable, Iterator

import numpy as np

from casino_env import Game, Move, View
from casino_env.agent import BatchAgent
from casino_env.core.rules.hiding import decide_views
from casino_env.core.rules.layout import COMPLETE, MOVE, STATE
from casino_env.core.rules.worlds import SAMPLER, sample_worlds
from casino_env.core.states import Records, copy_rows
from casino_env.move import as_move
from casino_env.notation.legality import legal_record

from ..objective import Objective, Outlook, objective_for
from .branching import branch
from .evaluator import Evaluator

Moves = Iterable[Move | str] | None

_WORLDS = 64
_MOVES_AT_ONCE = 32  # which bounds the memory


def spellings(evaluator: Evaluator, view: Records, beam: int) -> Iterator[tuple[np.void, float]]:
    """Each way to spell a move, and its probability. Each decision keeps its `beam` likeliest."""
    states, chances = view, np.ones(1)
    while len(states):
        answer = evaluator(states, merge=False)
        chances = chances[answer.rows.games] * answer.chances
        kept = np.argsort(-chances, kind="stable")[:beam]
        states, chances = copy_rows(states, answer.rows.games[kept]), chances[kept]
        decide_views(states, answer.rows.actions[kept])
        complete = states["phase"] == COMPLETE
        yield from zip(states["move"][complete], chances[complete], strict=True)
        states, chances = copy_rows(states, ~complete), chances[~complete]


def look_ahead(
    evaluator: Evaluator, objective: Objective, view: Records, moves: Records
) -> np.ndarray:
    """The mover's outlooks, (2, moves), as the next player values each in some sampled worlds."""
    g, worlds, outlooks = view[0], np.empty(_WORLDS, STATE), np.empty((2, len(moves)))
    sample_worlds(view, np.empty(1, SAMPLER), 0, worlds)
    for first in range(0, len(moves), _MOVES_AT_ONCE):
        some = slice(first, first + _MOVES_AT_ONCE)
        count = len(moves[some]) * _WORLDS
        (states, ends), logs = np.empty((2, count), STATE), evaluator.new_logs(count)
        ids, to_come = np.empty(count, np.int64), np.zeros(count)
        if count := branch(worlds, moves[some], int(g["moves"]) + 1, states, logs, ids, ends):
            answer = evaluator(states[:count], logs=logs[:count])
            places = (g["turn"] - states["turn"][:count]) % g["rules"]["players"]
            to_come[ids[:count]] = answer.values[answer.positions, places]
        judged = objective.judge(ends, to_come, int(g["turn"]))
        outlooks[:, some] = judged.reshape(2, -1, _WORLDS).mean(2)
    return outlooks


def records_of(view: Records, moves: Iterable[Move | str]) -> Records:
    """Raises `IllegalMove` for one that is not legal in the view."""
    listed = [moves] if isinstance(moves, Move | str) else moves
    return np.array([legal_record(view, as_move(move))[0] for move in listed], MOVE)


class Advising(BatchAgent):
    """An agent that says what moves are worth, from the mover's view alone."""

    _advises_for = "auto"  # the goal of `move_outlooks`

    def move_values(self, game: Game | View, moves: Moves = None) -> dict[Move, float]:
        """The mover's expected margin at the end of the deal after each move, best first.

        Args:
            game: A `Game`, or the `View` of the seat to move.
            moves: By default, a model values all the legal ones or its likeliest 100, and search
                the network's likeliest six.

        Raises:
            IllegalMove: One of `moves` is not legal.
            CasinoError: The deal is over, the view is another seat's, or the model was not trained
                on the margins of deals.
        """
        return {move: one.margin for move, one in self._advise(game, moves, "margin").items()}

    def move_chances(self, game: Game | View, moves: Moves = None) -> dict[Move, float]:
        """The mover's chance of winning the match after each move, best first.

        A draw counts half, and a lone deal is a match of its own. Between equal chances, the better
        margin comes first. An estimate is rounded to 0.001. `game`, `moves` and the errors are
        those of `move_values`.
        """
        outlooks = self._advise(game, moves, "win")
        return {move: one.chance for move, one in outlooks.items() if one.chance is not None}

    def move_outlooks(self, game: Game | View, moves: Moves = None) -> dict[Move, Outlook]:
        """The margin and the chance after each move, for the work of one.

        In a match they come in the order of `move_chances`. Elsewhere, or with `objective=margin`,
        they are `move_values`, with no chance. `game`, `moves` and the errors are the same.
        """
        return self._advise(game, moves, self._advises_for)

    @np.errstate(under="ignore")
    def _advise(self, game: Game | View, moves: Moves, goal: str) -> dict[Move, Outlook]:
        view = self._own_view(game)[0]
        objective = objective_for(view, goal)
        records = None if moves is None else records_of(view._games, moves)
        records, outlooks, exact = self._outlooks(view, objective, records)
        ranked = objective.ranked(outlooks, exact)
        return {self._as_move(records[i], game): outlook for i, outlook in ranked.items()}

    def _outlooks(
        self, view: View, objective: Objective, moves: Records | None
    ) -> tuple[Records, np.ndarray, bool]:
        """The moves, by default its choice; their outlooks, (2, moves); and whether exact."""
        raise NotImplementedError
