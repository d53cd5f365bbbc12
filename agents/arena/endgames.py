"""The points that each seat threw away in an endgame, judged by the exact solver."""

import numpy as np

from casino_env.core.rules.layout import CHOOSE_VERB
from casino_env.core.states import Records, copy_rows

from ..search.endgame import Solver, after_move, is_endgame

DECKS = 200  # of each pairing: solving costs more than many bots' whole game
NODES = 20_000  # for each position


def thrown_away(solver: Solver, start: Records, log: Records) -> np.ndarray:
    """By seat: margin lost against best play, and the number of moves judged; shape (2, 2).

    `start` is a two-player deal's first STATE, as an array of one, and `log` all its moves. They
    are judged from the last one back, as far as the stock is empty and the solver's budget allows.
    """
    states = [copy_rows(start, slice(1))]
    states[0]["phase"] = CHOOSE_VERB
    for i in range(len(log)):
        states.append(after_move(states[-1], log[i : i + 1]))
    found = np.zeros((2, 2))
    after = solver.value(states.pop(), 0)
    for state in reversed(states):
        before = solver.value(state, 0) if is_endgame(state) else None
        if before is None or after is None:
            break
        found[state["turn"][0]] += abs(before - after), 1
        after = before
    return found
