"""Information-set Monte Carlo tree search."""

from threading import Event
from time import perf_counter

import numpy as np

from casino_env.agent import BatchAgent
from casino_env.core.rules.layout import MOVE
from casino_env.core.states import Records
from casino_env.support.text import to_float, to_int
from casino_env.support.threads import check_threads, run_parts
from casino_env.view import Views

from . import ismcts

MAX_NODES = 2_000_000  # 64 MB
_BETWEEN_CLOCKS = 32  # simulations
_BETWEEN_SIGNALS = 20_000


class MCTSAgent(BatchAgent):
    """The spec `mcts`: information-set Monte Carlo tree search, with no network.

    With both budgets, the first to run out ends a search. With neither, it makes 1,000 simulations.

    Args:
        simulations: The budget for a move, as a count. With it alone, seeded games repeat.
        seconds: The budget for a move, as a time.
        exploration: UCB's constant, in points.
        threads: How many threads share out a batch of views.

    Raises:
        CasinoError: An argument is out of range.
    """

    reads_history = False

    def __init__(
        self,
        simulations: int | None = None,
        seconds: float | None = None,
        exploration: float = 5.0,
        threads: int = 1,
    ) -> None:
        if simulations is None:
            simulations = 1000 if seconds is None else 10**9
        self.simulations = to_int(simulations, "simulations", 1, 10**9)
        self.seconds = None if seconds is None else to_float(seconds, "seconds", 0.0001, 3600)
        self.exploration = to_float(exploration, "exploration", 0, 1000)
        self.threads = check_threads(threads)

    def act(self, views: Views) -> Records:
        """Search each of N `views`, and return the moves as MOVE records, shape (N,)."""
        moves, stop = np.empty(len(views), MOVE), Event()

        def search_row(row: int) -> None:
            searches = np.empty(1, ismcts.SEARCH)
            tree = np.empty(min(self.simulations + 1, MAX_NODES), ismcts.NODE)
            if ismcts.start(searches, views._states, row, tree):
                self._spend_budget(searches, tree, stop)
            ismcts.finish(searches, tree, moves, row)

        run_parts(search_row, len(views), self.threads, on_error=stop.set)
        return moves

    def _spend_budget(self, searches: Records, tree: Records, stop: Event) -> None:
        started = perf_counter()
        chunk = _BETWEEN_SIGNALS if self.seconds is None else _BETWEEN_CLOCKS
        for done in range(0, self.simulations, chunk):
            ismcts.simulate(searches, tree, min(chunk, self.simulations - done), self.exploration)
            out_of_time = self.seconds is not None and perf_counter() - started >= self.seconds
            if out_of_time or stop.is_set():
                return
