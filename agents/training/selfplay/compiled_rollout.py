"""A rollout on the CPU: features, forward pass, sampling and step are all compiled.

Each thread plays its own tables through all the steps, and waits for no other.
"""

from typing import NamedTuple

import numpy as np
import torch

from casino_env.core.compiler.jit import lean_kernel
from casino_env.core.encoding.afterstate_slices import BASIC_SIZE
from casino_env.core.rules.layout import Array
from casino_env.support.threads import run_parts

from ...network.appraisers import Appraiser
from ...network.pytorch.decisions import Decisions
from ...support.sampling import draw
from .rollout import Exploration, Rollout
from .tables import Table, Tables


class Step(NamedTuple):
    """One decision in each of n games, with the l actions that are kept for the update."""

    sizes: np.ndarray  # (n,)
    actions: np.ndarray  # (l,)
    features: np.ndarray  # (l, F)
    slots: np.ndarray  # the rest are a `Rollout`'s
    log_probs: np.ndarray
    action_edges: np.ndarray
    rewards: np.ndarray
    ended: np.ndarray


@lean_kernel
def draw_rows(
    counts: Array,
    chances: Array,
    fractions: Array,
    least: float,
    kept: Array,
    drawn: Array,
    log_probs: Array,
) -> int:
    """Draw a row for each of N games, which have `counts` rows, and list those worth learning from.

    Those are the row drawn and all with a chance of `least`. They go to the front of `kept`, int64
    (L,); returns how many. `drawn`, int64 (3, N), gets the row, its place among its game's kept
    rows, and their number. `log_probs` (N,) gets its log-probability among them.
    """
    first = found = 0
    for i in range(len(counts)):
        end = first + counts[i]
        row = first + draw(chances[first:end], fractions[i])
        start, total = found, 0.0
        for other in range(first, end):
            if other == row:
                drawn[0, i], drawn[1, i] = row, found - start
            if other == row or chances[other] >= least:
                kept[found], total = other, total + chances[other]
                found += 1
        drawn[2, i], log_probs[i], first = found - start, np.log(chances[row] / total), end
    return found


def collect_compiled(
    appraiser: Appraiser, tables: Tables, steps: int, exploration: Exploration, threads: int
) -> Rollout:
    """Take `steps` decisions in every game, going on from where the games stand."""
    count = len(tables.players)
    shares = tables.split(torch.rand(steps, count, dtype=torch.float64).numpy(), axis=1)

    def play(number: int) -> tuple[list[Step], np.ndarray, np.ndarray]:
        return _play(appraiser, tables.all[number], shares[number].copy(), exploration)

    by_table, values, seats = zip(*run_parts(play, len(tables.all), threads), strict=True)
    in_order = [step for same_time in zip(*by_table, strict=True) for step in same_time]
    size = max(step.features.shape[1] for step in in_order)
    in_order = [_widened(step, size) for step in in_order]
    sizes, actions, features, *rest = (
        torch.from_numpy(np.concatenate(c)) for c in zip(*in_order, strict=True)
    )
    slots, log_probs, edges, rewards, ended = (t.unflatten(0, (steps, count)) for t in rest)
    nothing = torch.empty(len(sizes), 0, dtype=torch.int8)
    return Rollout(
        decisions=Decisions(nothing, nothing, sizes, actions, features, int(sizes.max())),
        slots=slots,
        log_probs=log_probs,
        rewards=rewards,
        ended=ended,
        values=torch.from_numpy(np.concatenate(values, 1)),
        seats=torch.from_numpy(np.concatenate(seats, 1)),
        players=torch.from_numpy(tables.players),
        action_edges=edges,
    )


def _play(
    appraiser: Appraiser, table: Table, fractions: np.ndarray, exploration: Exploration
) -> tuple[list[Step], np.ndarray, np.ndarray]:
    """A table's steps, and the values and movers before and after each."""
    games, steps, all_values, seats = table.batch.games, list[Step](), [], []
    while True:
        rows, chances, values, action_values = appraiser.appraise(games)
        all_values.append(values)
        seats.append(games["turn"].astype(np.int64))
        if len(steps) == len(fractions):
            return steps, np.stack(all_values), np.stack(seats)
        kept, drawn = np.empty(len(chances), np.int64), np.empty((3, len(games)), np.int64)
        log_probs, counts = np.empty(len(games), np.float32), games["legal_count"].astype(np.int64)
        chances, least = exploration.chances(rows.games, chances), exploration.least_chance
        kept = kept[
            : draw_rows(counts, chances, fractions[len(steps)], least, kept, drawn, log_probs)
        ]
        taken, slots, sizes = drawn
        basic = not rows.features[:, BASIC_SIZE:].view(np.uint8).max()
        features = rows.features[kept, :BASIC_SIZE] if basic else rows.features[kept]
        assert action_values is not None
        edges, outcome = action_values[taken] - values[:, 0], table.step(rows.actions[taken])
        steps.append(Step(sizes, rows.actions[kept], features, slots, log_probs, edges, *outcome))


def _widened(step: Step, size: int) -> Step:
    missing = size - step.features.shape[1]
    return (
        step._replace(features=np.pad(step.features, ((0, 0), (0, missing)))) if missing else step
    )
