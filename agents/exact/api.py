"""Exact exploitability, and equilibria. docs/exact.md has the method and the limits."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from casino_env import Rules
from casino_env.core.states import check_seed
from casino_env.rules import RulesLike
from casino_env.specs import load
from casino_env.support.text import to_bool, to_float, to_int
from casino_env.support.threads import check_threads

from ..support.cores import usable_cores
from .asking import ReadsHistory
from .equilibrium import Equilibrium
from .keys import HISTORY, OUTCOME, POSITION
from .limits import check_size, tree_size
from .members import Members
from .paths import Paths, TooLarge
from .solving import TOLERANCE, SolvedTree
from .steps import DEALER, FIRST
from .tree import Report, Tree

_MOST_QUICK_STEPS = 6_000_000


class Exploitability(float):
    """What the best response to an agent wins: its margin a deal, as a mean over the two seats.

    Attributes:
        exact: False for an estimate, which is made of an agent that only samples.
        samples: How often such an agent was asked in each position; else None.
        first: The best response's margin when the agent moves first.
        second: Its margin when the agent deals.
    """

    exact: bool
    samples: int | None
    first: float
    second: float

    def __repr__(self) -> str:
        return f"{float(self)!r}{'' if self.exact else ' (an estimate)'}"


@dataclass(frozen=True)
class Solution:
    """An equilibrium of one deal.

    Attributes:
        value: The first mover's expected margin, when both play it.
        exploitability: What the best response to it wins, exactly.
        iterations: Of CFR, in the part of the game that needed most.
        agent: Plays it.
    """

    value: float
    exploitability: float
    iterations: int
    agent: Equilibrium


def exploitability(
    agent: Any,
    rules: RulesLike,
    *,
    samples: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Exploitability:
    """How many points a deal the best response wins from an agent, as that plays.

    It is exact for an agent that states its chances. One that only samples is asked for moves in
    each position, and the answer is an estimate that errs on the high side.

    Args:
        agent: A spec, an agent, or any object with `move_probabilities(view)`.
        rules: A small game for two players, such as `"mini10"`.
        samples: How often to ask an agent that only samples. By default 16 times, or once if its
            moves never varied in a few trial deals.
        seed: Fixes those samples.
        threads: By default one for each core.
        progress: Whether to show a bar, on a terminal or in a notebook.

    Returns:
        A float, whose `exact` says which kind of answer it is.

    Raises:
        CasinoError: The game is too large or not for two, or the agent's answers are not valid.
    """
    rules, threads, seed = Rules.load(rules), _threads(threads), check_seed(seed)
    samples = None if samples is None else to_int(samples, "samples", 1, 10**6)
    check_size(rules, tree_size(rules, OUTCOME))  # before an agent is loaded
    with ExitStack() as stack:
        if isinstance(agent, str | Path):
            agent = load(agent, rules, seed)
            stack.callback(agent.close)
        report = stack.enter_context(_bar(progress))
        return judge(Members(agent, rules, samples, seed), threads, report)


def solve(
    rules: RulesLike,
    *,
    tolerance: float = TOLERANCE,
    threads: int | None = None,
    progress: bool = True,
) -> Solution:
    """Find an equilibrium of one deal, by discounted CFR.

    Args:
        rules: A small game for two players, such as `"mini10"`.
        tolerance: The exploitability to reach, in points a deal.
        threads: By default one for each core. The solution is the same with any number.
        progress: Whether to show a bar, on a terminal or in a notebook.

    Raises:
        CasinoError: The game is too large, or not for two players.
    """
    rules, tolerance = Rules.load(rules), to_float(tolerance, "tolerance", 1e-6, 1000)
    with _bar(progress) as report, np.errstate(under="ignore"):
        tree = SolvedTree(rules, tolerance, _threads(threads), report)
        reached = max((tree.best_margin(FIRST) + tree.best_margin(DEALER)) / 2, 0.0)
        return Solution(float(tree.values[0][0]), reached, tree.iterations, Equilibrium._of(tree))


@np.errstate(under="ignore")
def judge(asker: Members, threads: int, report: Report) -> Exploitability:
    trees, margins = list(product(asker.dealers, (FIRST, DEALER))), list[float]()

    def show(words: str, done: float, total: float) -> None:
        report(words, len(margins) + done / total, len(trees))

    asker.check_size()
    while len(margins) < len(trees):
        dealer, role = trees[len(margins)]
        try:
            paths = Paths(asker.rules, threads, dealer)
            margins.append(Tree(paths, show, asker, role).best_margin(1 - role))
        except ReadsHistory:
            asker.check_size()
    result = Exploitability(np.mean(margins))
    result.exact, result.samples = asker.exact, None if asker.exact else asker.samples
    result.first, result.second = np.reshape(margins, (-1, 2)).mean(0).tolist()
    return result


def is_quick(rules: Rules, reads_history: bool = False) -> bool:
    """Whether any network's exploitability takes only seconds."""
    with suppress(TooLarge):
        return tree_size(rules, HISTORY if reads_history else POSITION, 1) <= _MOST_QUICK_STEPS
    return False


def can_judge(agent: Any, rules: Rules) -> bool:
    """Whether `exploitability` takes an agent, which has been loaded, under these rules."""
    with suppress(TooLarge):
        Members(agent, rules).check_size()
        return True
    return False


def _threads(threads: int | None) -> int:
    return usable_cores() if threads is None else check_threads(threads)


@contextmanager
def _bar(wanted: bool) -> Iterator[Report]:
    console = Console(stderr=True)
    shown = to_bool(wanted, "progress") and (console.is_interactive or console.is_jupyter)
    columns = BarColumn(16), TimeElapsedColumn(), TextColumn("{task.description}")
    bar = Progress(*columns, console=console, transient=True)
    task = bar.add_task("Measuring the game", total=None)
    with bar if shown else ExitStack():
        yield lambda words, done, total: bar.update(
            task, description=words, completed=done, total=total
        )
