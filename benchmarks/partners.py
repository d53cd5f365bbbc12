"""Does training with a mix of partners help beside a partner that the model never met?

For each seed it trains a model by plain self-play and one with partners, and then plays each with
every partner against two of `greedy`. Intervals are 95%, over the seeds.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from scipy.special import stdtrit

from casino_agents import evaluate, train

RULES = "classic:players=4,partnerships=true"
TRAINED_WITH = {"alone": {"self": 1}, "mixed": {"self": 1, "greedy": 1, "random": 1}}
NEVER_MET = ("easy", "pretrained:version=2")


def margins(folder: Path, seed: int, decisions: int, deals: int) -> list[list[float]]:
    """A row for each model: with its own copy, with `greedy`, and with each of `NEVER_MET`."""
    settings = {"rules": RULES, "seed": seed, "budget.decisions": decisions, "threads": 1}
    settings |= {"evaluation.baselines": [], "evaluation.times": 0}
    for name, partners in TRAINED_WITH.items():
        train("classic", out=folder / name, overrides=settings | {"partners": partners})
    models = [{"name": name, "agent": folder / name} for name in TRAINED_WITH]
    results = evaluate(
        ["greedy", *NEVER_MET, *models],
        rules=RULES,
        partners=True,
        gauntlet=True,
        deals=deals,
        seed=seed,
        out=folder / "results",
        workers=1,
    )
    found = {frozenset(team["players"]): team["margin"]["value"] for team in results["partners"]}
    return [
        [found[frozenset((name, partner))] for partner in (name, "greedy", *NEVER_MET)]
        for name in TRAINED_WITH
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--decisions", type=int, default=1_500_000)
    parser.add_argument("--deals", type=int, default=2000)
    args, by_seed = parser.parse_args(), []
    for seed in range(args.seeds):
        with tempfile.TemporaryDirectory() as folder:
            alone, mixed = np.array(margins(Path(folder), seed, args.decisions, args.deals))
        by_seed.append([alone, mixed, mixed - alone])
        print(f"seed {seed}: alone {alone.round(2)}, mixed {mixed.round(2)}", flush=True)
    halves = stdtrit(args.seeds - 1, 0.975) * np.std(by_seed, 0, ddof=1) / args.seeds**0.5
    print("| partner | alone | mixed | difference |\n|---|---|---|---|")
    partners = ("its own copy", "greedy", *NEVER_MET)
    for partner, means, own in zip(partners, np.mean(by_seed, 0).T, halves.T, strict=True):
        cells = (f"{mean:+.2f} ± {half:.2f}" for mean, half in zip(means, own, strict=True))
        print(f"| {partner} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
