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

from .branching import branch
from .evaluator import Evaluator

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


def look_ahead(evaluator: Evaluator, view: Records, moves: Records) -> np.ndarray:
    """The mover's margin after each move, as the next player values it in some sampled worlds."""
    g, worlds, values = view[0], np.empty(_WORLDS, STATE), np.empty(len(moves))
    sample_worlds(view, np.empty(1, SAMPLER), 0, worlds)
    for first in range(0, len(moves), _MOVES_AT_ONCE):
        some = slice(first, first + _MOVES_AT_ONCE)
        count = len(moves[some]) * _WORLDS
        states, logs = np.empty(count, STATE), evaluator.new_logs(count)
        ids, margins = np.empty(count, np.int64), np.empty(count)
        if count := branch(worlds, moves[some], int(g["moves"]) + 1, states, logs, ids, margins):
            answer = evaluator(states[:count], logs=logs[:count])
            places = (g["turn"] - states["turn"][:count]) % g["rules"]["players"]
            margins[ids[:count]] += answer.values[answer.positions, places]
        values[some] = margins.reshape(-1, _WORLDS).mean(1)
    return values


def records_of(view: Records, moves: Iterable[Move | str]) -> Records:
    """Raises `IllegalMove` for one that is not legal in the view."""
    listed = [moves] if isinstance(moves, Move | str) else moves
    return np.array([legal_record(view, as_move(move))[0] for move in listed], MOVE)


def best_first(moves: Records, values: np.ndarray, game: Game | View) -> dict[Move, float]:
    order = np.argsort(-values, kind="stable")
    return {BatchAgent._as_move(moves[i], game): float(values[i]) for i in order}
