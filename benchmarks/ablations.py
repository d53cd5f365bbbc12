"""What each training option is worth under `classic`, at an equal number of decisions.

Every variant plays a plain run with another seed. The row `plain` shows how much of a difference
is just the seed.
"""

import argparse
import tempfile
import time
from pathlib import Path

from casino_agents import load
from casino_agents.arena.paired import margin_against
from casino_agents.training import loop
from casino_agents.training.config import ready_configs
from casino_env import Rules

SEED = 55
VARIANTS = {
    "plain": [],
    "critic": ["ppo.critic=all_hands"],
    "magnet": ["ppo.magnet=0.2"],
    "league": ["opponents.league=0.33", "snapshot_every=2e5", "league.decks=10"],
    "mix": ["rules_mix=[classic, common, danish, royal, mzansi]"],
    "start_from": ["start_from={reference}"],
    "match": ["episode=match", "reward=win", "ppo.gae_lambda=0.8"],
}


def train(folder: Path, settings: list[str]) -> None:
    if not folder.exists():
        settings = [*settings, "threads=1", "evaluation.times=0"]
        with loop.new_run(ready_configs()["quick"], settings, "", folder) as run:
            loop.train(run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", metavar="VARIANT", help=", ".join(VARIANTS))
    parser.add_argument("--decisions", default="1e6")
    parser.add_argument("--deals", type=int, default=8000)
    parser.add_argument("--out", type=Path, help="keeps the runs, and reuses those that it holds")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out, budget = args.out or Path(scratch), f"budget.decisions={args.decisions}"
        train(reference := out / "reference", [budget, "seed=0"])
        for name in args.variants or VARIANTS:
            settings = [setting.format(reference=reference) for setting in VARIANTS[name]]
            started = time.process_time()
            train(out / name, [budget, "seed=1", *settings])
            line = f"{name:<11} {time.process_time() - started:4.0f} s of CPU"
            margin = margin_against(
                load(out / name), load(reference), Rules(), args.deals // 2, SEED
            )
            print(f"{line}   {margin} on {args.deals:,} deals", flush=True)


if __name__ == "__main__":
    main()
