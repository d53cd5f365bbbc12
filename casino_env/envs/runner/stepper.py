"""The batch behind the Gymnasium and self-play environments: a whole step in one kernel call."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...agent import BatchAgent, CompiledAgent
from ...core import stepping
from ...core.encoding.observations import OBSERVATION
from ...core.rules.layout import ACTIONS
from ...core.stepping import ACT, OBSERVE, RESTART_AT_ONCE, SETTLE, Report
from ...rules import Rules
from ...support.threads import check_threads
from . import shared_step
from .batch import Batch, Rows, warn_of_forfeit


def endings(report: Report) -> dict[str, NDArray[Any]]:
    """How episodes ended, under the keys that `info` has."""
    return {name: getattr(report, name) for name in ("points", "outcome", "illegal_action")}


class Stepper(Batch):
    """Compiled agents move inside the step's kernel, and `threads` share out the games."""

    def __init__(self, rules: Rules, count: int, *, threads: int = 1, **options: Any) -> None:
        super().__init__(rules, count, **options)
        self.threads = check_threads(threads)
        self._stepping_threads = min(self.threads, self.count // (4 * shared_step.PART))
        self._all_compiled = all(map(_is_compiled, self.agents))
        self._no_report = _new_report(rules, 0, 0)

    def new_report(self, finals: bool = False) -> Report:
        """Fresh arrays for a step; with `finals`, for the last observations of episodes too."""
        return _new_report(self.rules, self.count, self.count * finals)

    def step_into(self, report: Report, actions: Rows, restart_at_once: bool) -> int:
        """Act, let the agents answer, restart, and observe. Returns how many episodes ended."""
        self.check_actions(actions)
        settle = SETTLE | RESTART_AT_ONCE * restart_at_once
        if self._all_compiled:
            forfeits, ended = self._run(ACT | settle | OBSERVE, actions, report)
        else:
            forfeits, _ = self._run(ACT, actions, report)
            self.run_agents()
            _, ended = self._run(settle, actions, report)
            self.run_agents()
            self._run(OBSERVE, actions, report)
        if forfeits:
            warn_of_forfeit()
        return ended

    def ask_agent(self, number: int, rows: Rows) -> None:
        if self._policies[number]:
            self._run(0, rows, self._no_report)
        else:
            super().ask_agent(number, rows)

    def _run(self, stages: int, actions: Rows, report: Report) -> tuple[int, int]:
        arguments: Any = (*self._arrays, self._policies, actions, report, stages)
        if self._stepping_threads > 1:
            return shared_step.step_on_threads(arguments, self._stepping_threads)
        return stepping.step(*arguments, 0, self.count)  # type: ignore[call-arg]

    @cached_property
    def _policies(self) -> NDArray[np.int64]:
        agents: list[Any] = self.agents
        return np.array([a.policy.address if _is_compiled(a) else 0 for a in agents], np.int64)

    def __getstate__(self) -> dict[str, Any]:
        """Addresses mean nothing in another process."""
        return {name: value for name, value in vars(self).items() if name != "_policies"}


def _is_compiled(agent: BatchAgent) -> bool:
    return type(agent).act is CompiledAgent.act


def _new_report(rules: Rules, count: int, finals: int) -> Report:
    return Report(
        observations=np.empty((count, OBSERVATION.size), np.int8),
        masks=np.empty((count, ACTIONS), np.int8),
        movers=np.empty(count, np.int64),
        rewards=np.empty((count, rules.players), np.float32),
        own_rewards=np.empty(count, np.float64),
        terminated=np.empty(count, np.bool_),
        truncated=np.empty(count, np.bool_),
        points=np.zeros((count, rules.sides), np.int32),
        outcome=np.zeros((count, rules.sides), np.int8),
        illegal_action=np.zeros(count, np.bool_),
        final_observations=np.empty((finals, OBSERVATION.size), np.int8),
        final_masks=np.zeros((finals, ACTIONS), np.int8),
    )
