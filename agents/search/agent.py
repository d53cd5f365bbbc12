"""The searching player: the solver where it can, and else a race of the likeliest moves."""

import copy
import math
from pathlib import Path
from time import perf_counter

import numpy as np

from casino_env import CasinoError, Rules, View, Views
from casino_env.core.rules.layout import MOVE
from casino_env.core.states import Records
from casino_env.models import Model
from casino_env.specs import load
from casino_env.support.text import quoted_path, to_bool, to_choice, to_float, to_int

from ..network.evaluator import Evaluator
from ..network.players import as_model
from ..network.whole_moves import Advising
from ..objective import GOALS, Objective, objective_for
from ..storage.shipped import FIRST_TO_WIN, resolved
from .beliefs import Beliefs
from .candidates import likely_moves, with_move
from .endgame import Solver, after_move, is_endgame, is_known, revealed
from .race import Budget, Standings, race

CANDIDATES = 6
NODES_A_SECOND = 1_000_000  # for the solver: about a third of a budget in seconds


class SearchAgent(Advising):
    """A model's best moves, played out in sampled worlds; endgames that are known are solved.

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
        objective: `win`, `margin`, or `auto`: to win in a match, and else the margin. That is the
            default, but versions 1 and 2 of `pretrained` keep to the margin.

    Raises:
        CasinoError: If the model has no `evaluate`, or was not trained on the margins of deals.
    """

    max_work = math.inf  # a further budget, in the units of `Evaluator.work`
    sharpness = Evaluator.sharpness
    objective = "auto"

    def __init__(
        self,
        model: str | Path | Model = "pretrained",
        rules: Rules | None = None,
        simulations: int | None = None,
        seconds: float | None = None,
        solver_nodes: int = 100_000,
        infer: bool = True,
        version: int | None = None,
        objective: str | None = None,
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
        if objective is not None:
            self.objective = self._advises_for = to_choice(objective, "objective", GOALS)
        elif getattr(network, "version", FIRST_TO_WIN) < FIRST_TO_WIN:
            self.objective = "margin"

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
        for row, view in enumerate(views):
            objective, state = objective_for(view, self.objective), view._games
            started, evaluator = perf_counter(), self._evaluator(view)
            solvable = is_known(state) if objective.wins else is_endgame(state)
            best = self.solver.best_move(revealed(state), objective) if solvable else None
            if best is None:
                best, priors = likely_moves(evaluator, state, CANDIDATES)
                if len(best) > 1:
                    standings = self._race(evaluator, objective, view, best, priors, started)
                    best = best[[standings.points.argmax()]]
            moves[row] = best[0]
        return moves

    def _outlooks(
        self, view: View, objective: Objective, moves: Records | None
    ) -> tuple[Records, np.ndarray, bool]:
        started, evaluator, known = perf_counter(), self._evaluator(view), is_known(view._games)
        if moves is None:
            moves = likely_moves(evaluator, view._games, CANDIDATES)[0]
            best = self.solver.best_move(revealed(view._games), objective) if known else None
            if best is not None:  # which the network, knowing only margins, may never think of
                moves = with_move(moves, best, view._games)
        if known and (solved := self._solved(view._games, objective, moves)) is not None:
            return moves, solved, True
        return moves, self._race(evaluator, objective, view, moves, None, started).outlooks, False

    def _evaluator(self, view: View) -> Evaluator:
        evaluator = self.network.evaluator_for(view)
        evaluator.sharpness = self.sharpness
        return evaluator

    def _solved(self, view: Records, objective: Objective, moves: Records) -> np.ndarray | None:
        state, outlooks = revealed(view), np.empty((2, len(moves)))
        for i in range(len(moves)):
            after = after_move(state, moves[i : i + 1])
            if (outlook := self.solver.outlook(after, view["turn"][0], objective)) is None:
                return None
            outlooks[:, i] = outlook
        return outlooks

    def _race(
        self,
        evaluator: Evaluator,
        objective: Objective,
        view: View,
        moves: Records,
        priors: np.ndarray | None,
        started: float,
    ) -> Standings:
        rng = np.random.default_rng(view.seed)
        beliefs = Beliefs(evaluator, view._games, view._logs[0], rng, self.infer)
        budget = Budget(self.simulations, self.max_work, started + (self.seconds or math.inf))
        return race(beliefs, objective, moves, priors, budget)
