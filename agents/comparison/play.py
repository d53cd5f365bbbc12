"""Plays pairs of agents on one set of decks, side by side on the cores."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np

from casino_env import CasinoError, Rules
from casino_env.agent import BatchAgent, CompiledAgent
from casino_env.support.importing import summary

from ..arena.paired import paired_margins
from ..arena.plan import seatings
from ..arena.statistics.estimates import Floats
from ..network.players import PolicyAgent
from ..shipped import Pretrained
from ..support.cores import one_torch_thread, usable_cores
from .groups import Group
from .runs import Run

_FIRST_SEED = 1 << 64  # gives a seed the decks that it has in a tournament; training deals none

Pair = tuple[BatchAgent, BatchAgent]
Watcher = Callable[[int, int], None]  # is told how many deals are played, and of how many


def meetings(group: Group, other: Group) -> list[list[tuple[Run, Run]]]:
    """Who plays whom, in sets that share no run, so that each set is one independent seed.

    Runs with the same seed meet, since they may share their luck. The larger group's spare runs
    are dealt out among the sets. A group's only run meets each of the other's, in a set of its own.
    """
    if len(group.runs) < len(other.runs):
        return [[(a, b) for b, a in pairs] for pairs in meetings(other, group)]
    if len(other.runs) == 1:
        return [[(run, other.runs[0])] for run in group.runs]
    sets = [[(a, b) for a in group.runs if a.config.seed == b.config.seed] for b in other.runs]
    for run in group.runs:
        if all(run.config.seed != b.config.seed for b in other.runs):
            emptiest = min(range(len(sets)), key=lambda place: len(sets[place]))
            sets[emptiest].append((run, other.runs[emptiest]))
    return sets


def play_pairs(
    pairs: Sequence[Pair], rules: Rules, decks: int, seed: int, watch: Watcher
) -> dict[Pair, Floats]:
    """The first agent's margin on each deck, over the seatings that a tournament has."""
    jobs = list(pairs) if rules.sides == 2 else [*pairs, *((b, a) for a, b in pairs)]
    done, stopped = [0] * len(jobs), threading.Event()

    def play(job: int) -> Floats:
        def count(played: int) -> None:
            if stopped.is_set():
                raise CancelledError
            done[job] = played
            watch(sum(done) * rules.sides, len(pairs) * decks * len(seatings(rules)))

        try:
            return paired_margins(*jobs[job], rules, decks, _FIRST_SEED + seed, count)
        except (Exception, SystemExit) as error:
            if all(map(_safe_in_threads, jobs[job])):  # then the fault is ours
                raise
            message = f"A baseline or a custom network failed to play. {summary(error)}"
            raise CasinoError(message) from error

    shared = all(_safe_in_threads(agent) for pair in pairs for agent in pair)
    with one_torch_thread(), ThreadPoolExecutor(usable_cores()) as pool:
        each = pool.map if shared else map  # on this thread, Ctrl-C stops even a bot that hangs
        try:
            margins = dict(zip(jobs, each(play, range(len(jobs))), strict=True))
        finally:
            stopped.set()
    if rules.sides == 2:
        return margins
    return {(a, b): np.subtract(margins[a, b], margins[b, a]) / 2 for a, b in pairs}


def _safe_in_threads(agent: BatchAgent) -> bool:
    """A user's code, or a search, may keep state while it chooses."""
    if isinstance(agent, PolicyAgent):
        return agent.policy.settings.custom is None
    return isinstance(agent, CompiledAgent | Pretrained)
