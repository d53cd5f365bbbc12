"""The searching player: the solver where it can, and else a race of the likeliest moves."""

import copy
import math
from collections.abc import Iterable
from pathlib import Path
from time import perf_counter

import numpy as np

from casino_env import CasinoError, Game, Move, Rules, View, Views
from casino_env.agent import BatchAgent
from casino_env.core.rules.layout import MOVE
from casino_env.core.states import Records
from casino_env.models import Model
from casino_env.specs import load
from casino_env.support.text import quoted_path, to_bool, to_float, to_int

from ..network.evaluator import Evaluator
from ..network.players import as_model
from ..network.whole_moves import best_first, records_of
from ..storage.shipped import resolved
from .beliefs import Beliefs
from .candidates import likely_moves
from .endgame import Solver, after_move, is_endgame, revealed
from .race import Budget, race

CANDIDATES = 6
NODES_A_SECOND = 1_000_000  # for the solver: about a third of a budget in seconds


class SearchAgent(BatchAgent):
    """A model's best moves, played out in sampled worlds; two-player endgames are solved.

    With both budgets, the first to run out ends the search; with neither, 1,000 simulations.

    Args:
        model: `pretrained`, a model file or a run folder; or an object with `evaluate`, or its
            spec, such as `my.py:Net`.
        rules: If given, a model warns at once when they are not its own.
        simulations: A budget for each move. A simulation is one move played out in one world.
        seconds: The same, by the clock.
        solver_nodes: The most positions that the solver may visit for a move.
        infer: Whether to weight the worlds by the others' moves.
        version: Of `pretrained`, where that is the model.

    Raises:
        CasinoError: If the model has no `evaluate`, or was not trained on the margins of deals.
    """

    max_work = math.inf  # a further budget, in the units of `Evaluator.work`

    def __init__(
        self,
        model: str | Path | Model = "pretrained",
        rules: Rules | None = None,
        simulations: int | None = None,
        seconds: float | None = None,
        solver_nodes: int = 100_000,
        infer: bool = True,
        version: int | None = None,
    ) -> None:
        if simulations is None:
            simulations = 1000 if seconds is None else 10**7
        self.simulations = to_int(simulations, "simulations", 1, 10**7)
        self.seconds = None if seconds is None else to_float(seconds, "seconds", 0.0001, 3600)
        nodes = to_int(solver_nodes, "solver_nodes", 0, 10**10)
        self.solver = Solver(
            min(nodes, int(self.seconds * NODES_A_SECOND)) if self.seconds else nodes
        )
        self.infer = to_bool(infer, "infer")
        if version is not None:
            if (spec := resolved(str(model), version)) == str(model):
                raise CasinoError("version is for model=pretrained. Leave it out.")
            model = spec
        network = as_model(load(model, rules))  # type: ignore[arg-type]
        if network is None:
            raise CasinoError(
                f"Search needs a model, and {quoted_path(model)} is not one. Give a model file, a "
                "run folder, or a class with evaluate(views)."
            )
        network.require_margins("Search")
        self.network, self.path = network, getattr(network, "path", None)
        self.trained_on = getattr(network, "trained_on", rules or Rules())

    def fresh(self) -> "SearchAgent":
        """A user's model may remember what it is shown, so each seat gets its own."""
        if (network := self.network.fresh()) is self.network:
            return self
        other = copy.copy(self)
        other.network = network  # type: ignore[assignment]
        return other

    def close(self) -> None:
        """Close a user's model."""
        self.network.close()

    @np.errstate(under="ignore")
    def act(self, views: Views) -> Records:
        moves = np.empty(len(views), MOVE)
        for row in range(len(views)):
            started, view = perf_counter(), views._states[row : row + 1]
            evaluator = self._evaluator(views[row])
            best = self.solver.best_move(revealed(view)) if is_endgame(view) else None
            if best is None:
                best, priors = likely_moves(evaluator, view, CANDIDATES)
                if len(best) > 1:
                    best = best[[self._race(evaluator, views[row], best, priors, started).argmax()]]
            moves[row] = best[0]
        return moves

    @np.errstate(under="ignore")
    def move_values(
        self, game: Game | View, moves: Iterable[Move | str] | None = None
    ) -> dict[Move, float]:
        """The mover's expected margin in the deal after each move, best first, from its view alone.

        It values `moves` in `game`, or by default the network's likeliest. In a solved endgame the
        values are exact. A move that is not legal raises `IllegalMove`.
        """
        started, views = perf_counter(), self._own_view(game)
        evaluator, view = self._evaluator(views[0]), views._states
        if moves is None:
            records = likely_moves(evaluator, view, CANDIDATES)[0]
        else:
            records = records_of(view, moves)
        values = self._solved_values(view, records) if is_endgame(view) else None
        if values is None:
            values = self._race(evaluator, views[0], records, None, started)
        return best_first(records, values, game)

    def _evaluator(self, view: View) -> Evaluator:
        return self.network.evaluator_for(view)

    def _solved_values(self, view: Records, moves: Records) -> np.ndarray | None:
        state, values = revealed(view), []
        for i in range(len(moves)):
            value = self.solver.value(after_move(state, moves[i : i + 1]), view["turn"][0])
            if value is None:
                return None
            values.append(value)
        return np.array(values, float)

    def _race(
        self,
        evaluator: Evaluator,
        view: View,
        moves: Records,
        priors: np.ndarray | None,
        started: float,
    ) -> np.ndarray:
        rng = np.random.default_rng(view.seed)
        beliefs = Beliefs(evaluator, view._games, view._logs[0], rng, self.infer)
        budget = Budget(self.simulations, self.max_work, started + (self.seconds or math.inf))
        return race(beliefs, moves, priors, budget)
