"""An environment's whole step, a few games at a time, so that each comes into the cache once."""

from typing import NamedTuple

import numpy as np

from .compiler.jit import inlined, inner, lean_kernel
from .compiler.memory import call_policy, copy_record, prefetch_row
from .encoding.observations import OBSERVATION_SIZE, observe, write_mask, write_observation
from .rules.episodes import (
    DEALT,
    OVER,
    UNDEALT,
    WAITING,
    advance,
    begin_episode,
    commit,
    mover,
    prefetch_after,
    take_action,
)
from .rules.hiding import hide
from .rules.layout import ACTIONS, NOBODY, SEATS, Array, Record, State, local_state

# The stages of a step, in order. Agents that are not compiled move between calls with fewer stages.
ACT, SETTLE, BEGIN, OBSERVE = 1, 2, 4, 8
# When SETTLE lets a finished episode begin again: in that step, in the next, or with neither never.
RESTART_AT_ONCE, RESTART_NEXT = 16, 32
_BLOCK = 16  # games


class Report(NamedTuple):
    """What a step writes, with a row for each game."""

    observations: Array  # int8 (N, OBSERVATION.size)
    masks: Array  # int8 (N, ACTIONS)
    movers: Array  # int64 (N,)
    rewards: Array  # float32 (N, players)
    own_rewards: Array  # float64 (N,): those of the episode's `seat`
    terminated: Array  # bool (N,)
    truncated: Array  # bool (N,)
    # These are written only where an episode ends.
    points: Array  # int32 (N, sides)
    outcome: Array  # int8 (N, sides)
    illegal_action: Array  # bool (N,)
    final_observations: Array  # like `observations`, or with no rows if not wanted
    final_masks: Array  # like `masks`, or with no rows

    def endings(self) -> dict[str, Array]:
        """How episodes ended, under the keys that `info` has."""
        return {name: getattr(self, name) for name in ("points", "outcome", "illegal_action")}


def new_report(count: int, players: int, sides: int, finals: bool = False) -> Report:
    return Report(
        observations=np.empty((count, OBSERVATION_SIZE), np.int8),
        masks=np.empty((count, ACTIONS), np.int8),
        movers=np.empty(count, np.int64),
        rewards=np.empty((count, players), np.float32),
        own_rewards=np.empty(count, np.float64),
        terminated=np.empty(count, np.bool_),
        truncated=np.empty(count, np.bool_),
        points=np.zeros((count, sides), np.int32),
        outcome=np.zeros((count, sides), np.int8),
        illegal_action=np.zeros(count, np.bool_),
        final_observations=np.empty((count * finals, OBSERVATION_SIZE), np.int8),
        final_masks=np.zeros((count * finals, ACTIONS), np.int8),
    )


@inner
def play_policies(g: State, log: Array, e: Record, policies: Array) -> None:
    """Let compiled agents move, each on a copy of its view, until somebody else is to decide."""
    view = local_state()
    while e.status == WAITING and policies[mover(g, e)]:
        copy_record(view, g)
        hide(view, g.turn)
        call_policy(policies[mover(g, e)], view)
        g.move = view.move
        commit(g, log, e)
        advance(g, log, e)


@inlined
def report_rewards(e: Record, report: Report, i: int) -> None:
    report.own_rewards[i] = np.float32(e.rewards[e.seat])
    for seat in range(SEATS):
        if seat < report.rewards.shape[1]:
            report.rewards[i, seat], e.rewards[seat] = e.rewards[seat], 0.0
    report.terminated[i] = report.truncated[i] = False


@inlined
def report_ending(g: State, e: Record, report: Report, i: int) -> None:
    report.terminated[i], report.truncated[i] = not e.truncated, e.truncated
    report.illegal_action[i] = e.forfeiter != NOBODY
    for side in range(g.rules.sides):
        report.points[i, side], report.outcome[i, side] = e.points[side], e.outcome[side]
    if len(report.final_observations):
        write_observation(g, e.seat, report.final_observations[i])
        write_mask(g, e.seat, report.final_masks[i])
    e.reported = 1


@inlined
def settle(g: State, e: Record, report: Report, i: int, stages: int) -> bool:
    """Report one game's rewards, and its end. True if there is an end to report."""
    report_rewards(e, report, i)
    if e.status != OVER:
        return False
    if e.reported and (stages & RESTART_NEXT):
        e.status = UNDEALT
        return False
    report_ending(g, e, report, i)
    if stages & RESTART_AT_ONCE:
        e.status = UNDEALT
    return True


@lean_kernel
def step(
    games: Array,
    logs: Array,
    episodes: Array,
    seats: Array,
    policies: Array,
    actions: Array,
    report: Report,
    stages: int,
    first: int,
    stop: int,
) -> tuple[int, int]:
    """Run some stages in games `first` to `stop`. Returns how many forfeited, and how many ended.

    `seats`, int64 (N,), says who observes, as for `observe`, and follows a seat that is drawn anew.
    `policies`, int64 (agents,), has each agent's `Policy.address`, or 0; these agents move in
    every call. `actions`, int64 (N,), is for ACT, and `report` for SETTLE and OBSERVE.
    """
    forfeits = ended = 0
    for start in range(max(first, 0), stop, _BLOCK):
        end = min(start + _BLOCK, stop)
        for i in range(start, end if (stages & ACT) else start):
            prefetch_after(games, logs, episodes, i)
            if stages & OBSERVE:  # memory answers while the game is played
                prefetch_row(report.observations[i], OBSERVATION_SIZE)
                prefetch_row(report.masks[i], ACTIONS)
            forfeits += take_action(games[i], logs[i], episodes[i], actions[i])
        for i in range(start, end if len(policies) else start):
            play_policies(games[i], logs[i], episodes[i], policies)
        for i in range(start, end if (stages & (SETTLE | BEGIN)) else start):
            g, e = games[i], episodes[i]
            if stages & SETTLE:
                ended += settle(g, e, report, i, stages)
            if (e.status == UNDEALT or e.status == DEALT) and (stages & BEGIN):
                begin_episode(g, logs[i], e, e.status == UNDEALT)
                if e.random_seat:
                    seats[i] = e.seat
                play_policies(g, logs[i], e, policies)
        if stages & OBSERVE:
            observe(
                games[start:end],
                seats[start:end],
                report.observations[start:end],
                report.masks[start:end],
            )
            for i in range(start, end):
                report.movers[i] = games[i].turn
    return forfeits, ended
