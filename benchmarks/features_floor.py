"""Whether the afterstates hide what an equilibrium needs: fit the default network to a solved game.

It prints the exact exploitability of the fitted network, which those features therefore allow.
"""

import argparse
from collections.abc import Iterator
from time import process_time

import numpy as np
import torch

from casino_agents import AfterstateNetwork, Decisions, exploitability, judge
from casino_agents.exact.paths import picked, starts_of
from casino_agents.exact.solving import TOLERANCE, SolvedTree
from casino_agents.exact.steps import DEALER, FIRST
from casino_agents.exact.tree import Level, no_report
from casino_agents.network.players import AppraiserAgent
from casino_agents.network.pytorch.decisions import join
from casino_agents.network.pytorch.judging import appraiser_of
from casino_agents.training.selfplay import minibatches
from casino_agents.training.selfplay.optimizer import Optimizer
from casino_env import Rules, Views
from casino_env.core.rules.hiding import decide_views
from casino_env.core.rules.layout import COMPLETE
from casino_env.core.states import Records, copy_rows
from casino_env.view import afterstates_of

TREMBLE = 0.05, 0.5  # how often the fitted player, and the other, stray: a responder goes anywhere
WIDTH = 24  # no decision of these games has more actions
MINIBATCH = 512
Lesson = tuple[Decisions, np.ndarray]  # and the weight (N, WIDTH) of each one's actions


def taught_chances(level: Level, below: np.ndarray) -> np.ndarray:
    """The equilibrium's. Where nothing is hidden it picks any best move, so all of those share."""
    if level.ply.hidden:
        return level.chances
    values, counts = level.step_values(below, np.ones(len(level.nodes))), np.diff(level.starts)
    best = values > np.repeat(np.maximum.reduceat(values, level.starts[:-1]), counts) - 1e-6
    return best / np.repeat(np.add.reduceat(best, level.starts[:-1], dtype=int), counts)


def lessons(tree: SolvedTree, positions: int, rng: np.random.Generator) -> Iterator[Lesson]:
    """For each ply, of so many positions, which are drawn as often as they arise."""
    for role in (FIRST, DEALER):
        reach = np.ones(1)
        for level, below in zip(tree.levels, tree.values[1:], strict=True):
            counts = np.diff(level.starts)
            if level.ply.mover == role:
                often = np.bincount(level.infos, reach) * (counts > 1)
                if often.any():
                    drawn = rng.multinomial(positions, often / often.sum()) * often.sum()
                    yield from spelled(tree, level, taught_chances(level, below), drawn)
            tremble = TREMBLE[level.ply.mover != role]
            uniform = 1 / np.repeat(counts, counts)
            reach = level.pushed(reach, (1 - tremble) * level.chances + tremble * uniform)


def spelled(tree: SolvedTree, level: Level, chances: np.ndarray, often: np.ndarray) -> list[Lesson]:
    """A network spells a move in actions. Each has the weight of the moves that it leads to."""
    infos, found = np.flatnonzero(often), []
    states, logs = tree.paths.states(level.nodes[level.samples[infos]], level.ply)
    counts, moves = tree.paths.options(states, level.ply)
    owners = np.repeat(np.arange(len(infos)), counts)
    edges = np.arange(len(moves)) + (level.starts[infos] - starts_of(counts)[:-1])[owners]
    weights = dict(zip(names(owners, moves), chances[edges] * often[infos][owners], strict=True))

    def follow(states: Records, owners: np.ndarray) -> np.ndarray:
        rows = afterstates_of(states, None)
        after, theirs = copy_rows(states, rows.games), owners[rows.games]
        decide_views(after, rows.actions)
        whole, own = after["phase"] == COMPLETE, np.zeros(len(after))
        played = names(theirs[whole], picked(after["move"], whole))
        own[whole] = [weights.pop(move, 0) for move in played]  # one spelling is enough
        if not whole.all():
            own[~whole] = follow(copy_rows(after, ~whole), theirs[~whole])
        nothing = np.zeros((len(states), 0), np.int8)
        decisions = Decisions.of(nothing, nothing, states, rows, torch.device("cpu"))
        by_slot = np.zeros((len(states), WIDTH), np.float32)
        by_slot[rows.games, decisions.games_and_slots()[1]] = own
        found.append((decisions, by_slot))
        return by_slot.sum(1)

    views = Views.of(tree.paths.rules, states, logs, np.arange(len(infos)))
    follow(views._states, np.arange(len(infos)))
    return found


def names(owners: np.ndarray, moves: Records) -> Iterator[tuple[int, ...]]:
    fields = (moves[name].tolist() for name in ("cards", "card", "verb", "value", "raised"))
    return zip(owners.tolist(), *fields, strict=True)


def fitted(taught: list[Lesson], widths: list[int], steps: int) -> AfterstateNetwork:
    decisions = join([decisions for decisions, _ in taught])
    weights = torch.from_numpy(np.concatenate([weights for _, weights in taught]))
    often, network = weights.sum(1) * (decisions.sizes > 1), AfterstateNetwork(widths)
    optimizer = Optimizer(network, network.matrices(), matrix_rate=5)
    drawn = torch.multinomial(often, steps * MINIBATCH, replacement=True)
    for step, chosen in enumerate(drawn.split(MINIBATCH)):
        log_probs = judge(network, minibatches.picked(decisions, chosen)).log_probs
        chances = weights[chosen, : decisions.width] / often[chosen, None]
        optimizer.step(-(chances * log_probs).sum(1).mean(), 2e-3 * (1 - step / steps))
    return network.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", nargs="+", default=["mini8", "mini10"])
    parser.add_argument("--steps", type=int, default=4000, help="of the optimizer")
    parser.add_argument("--positions", type=int, default=30_000, help="drawn for each ply")
    parser.add_argument("--widths", type=int, nargs="+", default=[128, 64, 64])
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)
    for rules in map(Rules.load, args.rules):
        torch.manual_seed(args.seed)
        tree, rng = SolvedTree(rules, TOLERANCE, 1, no_report), np.random.default_rng(args.seed)
        taught, began = list(lessons(tree, args.positions, rng)), process_time()
        agent = AppraiserAgent(appraiser_of(fitted(taught, args.widths, args.steps)), 1)
        took, found = process_time() - began, exploitability(agent, rules, threads=1)
        print(f"{rules}: {found:.3f}, after {took:.0f} CPU seconds of fitting", flush=True)


if __name__ == "__main__":
    main()
