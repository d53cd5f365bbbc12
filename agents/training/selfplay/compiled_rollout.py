"""A rollout on the CPU: features, forward pass, sampling and step are all compiled.

Each thread plays its own tables through all the steps, and waits for no other.
"""

from itertools import accumulate

import numpy as np
import torch

from casino_env.core.compiler.jit import kernel
from casino_env.core.compiler.lanes import copy_bytes
from casino_env.core.encoding.afterstate_slices import BASIC_SIZE
from casino_env.core.rules.layout import SEATS, Array
from casino_env.support.threads import run_parts
from casino_env.view import Previews

from ...network.appraisers import CompiledAppraiser
from ...network.pytorch.decisions import Decisions
from ...support.sampling import draw
from .rollout import Exploration, Rollout
from .tables import Tables

Kept = tuple[np.ndarray, np.ndarray]  # the actions (l,) and features (l, F) that the update reads


@kernel
def draw_rows(
    rows: Previews,
    chances: Array,
    fractions: Array,
    least: float,
    sizes: Array,
    slots: Array,
    log_probs: Array,
) -> tuple[Array, Kept]:
    """Draw a row for each of N games, and keep it, with all that have a chance of `least`.

    `sizes` gets how many each game keeps, `slots` the drawn one's place among them, and `log_probs`
    its log-probability among them. Only the basic features are kept if all others are zero.
    """
    drawn, kept = np.empty(len(sizes), np.int64), np.empty(len(chances), np.int64)
    end, found, further = 0, 0, np.int8(0)
    for i in range(len(sizes)):
        first, start, total = end, found, 0.0
        while end < len(chances) and rows.games[end] == i:
            end += 1
        drawn[i] = first + draw(chances[first:end], fractions[i])
        for row in range(first, end):
            if row == drawn[i]:
                slots[i] = found - start
            if row == drawn[i] or chances[row] >= least:
                kept[found], total = row, total + chances[row]
                found += 1
                for place in range(BASIC_SIZE, rows.features.shape[1]):
                    further = np.int8(further | rows.features[np.uint64(row), np.uint64(place)])
        sizes[i], log_probs[i] = found - start, np.log(chances[drawn[i]] / total)
    size = rows.features.shape[1] if further else BASIC_SIZE
    actions, features = np.empty(found, np.int64), np.empty((found, size), np.int8)
    for i in range(found):
        actions[i] = rows.actions[kept[i]]
        copy_bytes(features[i], 0, rows.features[kept[i], :size])
    return drawn, (actions, features)


def collect_compiled(
    appraiser: CompiledAppraiser, tables: Tables, steps: int, exploration: Exploration, threads: int
) -> Rollout:
    """Take `steps` decisions in every game, going on from where the games stand."""
    shape = steps, count = steps, len(tables.players)
    fractions, least = torch.rand(shape, dtype=torch.float64).numpy(), exploration.least_chance
    (sizes, slots), (log_probs, edges) = np.empty((2, *shape), int), np.empty((2, *shape), "f4")
    rewards, ended = np.empty((*shape, SEATS), np.float32), np.empty(shape, bool)
    values, seats = np.empty((steps + 1, count, SEATS), "f4"), np.empty((steps + 1, count), int)
    starts = [0, *accumulate(table.batch.count for table in tables.all)]

    def play(number: int) -> list[Kept]:
        table, all_kept = tables.all[number], []
        for step in range(steps + 1):
            at, games = (step, slice(*starts[number : number + 2])), table.batch.games
            rows = table.afterstates(appraiser.afterstates_version)
            _, chances, values[at], action_values = appraiser.appraise_rows(rows, len(games))
            seats[at] = games["turn"]
            if step < steps:
                chances, out = exploration.chances(rows.games, chances), (sizes[at], slots[at])
                drawn, kept = draw_rows(rows, chances, fractions[at], least, *out, log_probs[at])
                assert action_values is not None
                edges[at] = action_values[drawn]
                rewards[at], ended[at] = table.step(rows.actions[drawn])
                all_kept.append(kept)
        return all_kept

    by_table = run_parts(play, len(tables.all), threads)
    kept = _join([part for same_time in zip(*by_table, strict=True) for part in same_time], threads)
    nothing = np.empty((sizes.size, 0), np.int8)
    decisions = map(torch.from_numpy, (nothing, nothing, sizes.ravel(), *kept))
    played = slots, log_probs, rewards, ended, values, seats, tables.players
    return Rollout(
        Decisions._make([*decisions, int(sizes.max())]),
        *map(torch.from_numpy, (*played, edges - values[:-1, :, 0])),
    )


def _join(parts: list[Kept], threads: int) -> Kept:
    starts = [0, *accumulate(len(actions) for actions, _ in parts)]
    joined = np.empty((starts[-1], max(features.shape[1] for _, features in parts)), np.int8)

    def copy(share: int) -> None:
        for number in range(share, len(parts), threads):
            own, features = joined[starts[number] : starts[number + 1]], parts[number][1]
            own[:, : features.shape[1]], own[:, features.shape[1] :] = features, 0

    run_parts(copy, threads, threads)
    return np.concatenate([actions for actions, _ in parts]), joined
