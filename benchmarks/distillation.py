"""Does a trained network gain from being taught by the solver, or by the search?

The network plays itself, and each teacher values the likeliest moves of its positions. A copy then
learns to prefer the better ones, while a KL penalty keeps it near the original on all positions.
Each copy plays the original on new decks.
"""

import argparse
import copy
import time

import numpy as np
import torch

from casino_agents import load
from casino_agents.arena.paired import margin_against
from casino_agents.network.decisions import Decisions, Shuffled
from casino_agents.network.players import PolicyAgent
from casino_agents.training.selfplay.optimizer import Optimizer
from casino_env import Game, Rules

SEED = 31
KL_WEIGHT, RATE, EPOCHS, MINIBATCH = 0.15, 1e-4, 4, 512


def lessons(model: str, solver: bool, seconds: float) -> tuple[Decisions, torch.Tensor, int]:
    """Positions, each action's worth (all zeros where not taught), and how many were taught."""
    player = load(f"{model}:temperature=1", seed=0)
    teacher = load(f"search:model={model},simulations=320", seed=0)
    rows, worths, taught, end = [], [], 0, time.process_time() + seconds
    while time.process_time() < end:
        game = Game("classic", seed=2**100 + len(rows))
        while not game.deal_over:
            view = game.view()
            rows.append(view.afterstates())
            worth = np.full(len(rows[-1].actions), -np.inf)
            if len(worth) > 1 and solver == (len(game.history) >= 40):
                for move, value in teacher.move_values(view).items():
                    first = rows[-1].actions == view.move_to_actions(move)[0]
                    worth[first] = np.maximum(worth[first], value)
                taught += 1
            known = worth[np.isfinite(worth)]
            worths.append(
                np.maximum(worth, known.min()) - known.max() if len(known) else np.zeros_like(worth)
            )
            game.play(player.choose(view))
    sizes = torch.tensor([len(worth) for worth in worths])
    _, actions, features = (torch.from_numpy(np.concatenate(c)) for c in zip(*rows, strict=True))
    nothing, width = torch.empty(len(sizes), 0), int(sizes.max())
    padded = np.array([np.pad(worth, (0, width - len(worth))) for worth in worths], np.float32)
    return (
        Decisions(nothing, nothing, sizes, actions, features, width),
        torch.tensor(padded),
        taught,
    )


def teach(original, decisions: Decisions, worths: torch.Tensor):
    pupil = copy.deepcopy(original)
    optimizer = Optimizer(dict(pupil.named_parameters()), pupil.network.matrices(), 5.0)
    count = max(len(worths) // MINIBATCH, 1)
    for epoch in range(EPOCHS):
        shuffled = Shuffled(decisions, count)
        for number in range(count):
            optimizer.learning_rate = RATE * (1 - (epoch + number / count) / EPOCHS)
            chosen, part = shuffled.part(number)
            with torch.no_grad():
                before = original.judge(part).log_probs
            now = pupil.judge(part).log_probs
            (now.exp() * (KL_WEIGHT * (now - before) - worths[chosen])).sum(1).mean().backward()
            optimizer.step()
    return pupil.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="pretrained", help="on afterstates")
    parser.add_argument("--seconds", type=float, default=90, help="of each teacher's time")
    parser.add_argument("--deals", type=int, default=40_000)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    original = load(args.model)
    for teacher in ("solver", "search"):
        decisions, worths, taught = lessons(args.model, teacher == "solver", args.seconds)
        pupil = PolicyAgent(teach(original.policy_for(Rules()), decisions, worths))
        margin = margin_against(pupil, original, Rules(), args.deals // 2, SEED)
        print(
            f"Taught {taught:,} positions by the {teacher}: {margin} on {args.deals:,} deals",
            flush=True,
        )


if __name__ == "__main__":
    main()
