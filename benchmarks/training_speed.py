"""Times `quick` on two threads and on one, in turns with another checkout, in about four minutes.

Every run learns from the same number of decisions, and those on two threads then play `greedy` on
the same deals. A round's serial time is all that lies outside the jobs that threads share out.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, nullcontext
from pathlib import Path

SEED = 2026  # for reporting only: tune on others
DECKS = 5000


def serve() -> None:
    """Train as each line of input asks. This runs in either checkout, so it asks little of it."""
    import torch

    import casino_agents
    from casino_env.support import threads

    shared, run_together = [], threads.run_together

    def timed(*arguments):
        started = time.perf_counter()
        results = run_together(*arguments)
        shared.append(time.perf_counter() - started)
        return results

    threads.run_together = timed
    for out, overrides, kernels in map(json.loads, sys.stdin):
        shared.clear()
        # Any hook leaves the default network's gradients to torch.
        with (
            nullcontext()
            if kernels
            else torch.nn.modules.module.register_module_forward_hook(lambda *_: None)
        ):
            run = casino_agents.train("quick", out=out, overrides=overrides)
        unit = 1 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
        print(json.dumps([run.decisions, run.seconds, run.seconds - sum(shared), peak]), flush=True)


class Checkout(subprocess.Popen):
    def __init__(self, python: str) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        super().__init__([python, __file__, "--serve"], text=True, **pipes)

    def train(self, out: Path, overrides: dict, kernels: bool = True) -> list[float]:
        """Decisions, seconds, serial seconds, and the process's peak bytes so far."""
        print(json.dumps([str(out), overrides, kernels]), file=self.stdin, flush=True)
        return json.loads(self.stdout.readline() or sys.exit("Training failed."))


def spread(numbers: list[float], form: str) -> str:
    median, least, most = statistics.median(numbers), min(numbers), max(numbers)
    return f"{median:{form}} ({least:{form}} to {most:{form}}, {len(numbers)} runs)"


def interval(numbers: list[float]) -> str:
    from scipy.special import stdtrit

    half = stdtrit(len(numbers) - 1, 0.975) * statistics.stdev(numbers) / len(numbers) ** 0.5
    return f"{statistics.mean(numbers):+.2f} ± {half:.2f}"


def margin(folder: Path, seed: int) -> float:
    from casino_agents import load
    from casino_agents.arena.match import play_match
    from casino_env import Rules

    return play_match(load(str(folder)), load("greedy"), Rules(), DECKS, SEED + seed).margin.mean


def measure(pythons: dict[str, str], args: argparse.Namespace, scratch: Path) -> None:
    for name, python in pythons.items():
        with Checkout(python) as checkout:  # which compiles what is missing
            checkout.train(scratch / f"{name}-first", {"budget.decisions": 1, "device": "cpu"})
    runs, margins = defaultdict(list), defaultdict(list)
    with ExitStack() as stack:
        checkouts = {name: stack.enter_context(Checkout(path)) for name, path in pythons.items()}
        for name, checkout in checkouts.items():
            whole = {"budget.decisions": 1e5, "device": "cpu", "threads": 2}
            peak = checkout.train(scratch / f"{name}-whole", whole)[-1]
            print(f"{name}: {peak / 1e9:.3f} GB at most, with its evaluations", flush=True)
        for seed in range(args.seeds):
            cases = [(name, "ppo", 2, True) for name in checkouts]
            if seed < args.repeats:
                cases += [(name, "ppo", 1, True) for name in checkouts]
                cases += [("here", "dmc", *how) for how in ((2, True), (1, True), (2, False))]
            for case in cases[:: -1 if seed % 2 else 1]:
                name, algorithm, threads, kernels = case
                overrides = {"seed": args.first_seed + seed, "threads": threads, "device": "cpu"}
                overrides |= {"budget.decisions": args.decisions, "evaluation.baselines": []}
                overrides |= {"algorithm": algorithm} if algorithm != "ppo" else {}
                out = scratch / "-".join(map(str, (*case, seed)))
                runs[case].append(checkouts[name].train(out, overrides, kernels))
                if (algorithm, threads) == ("ppo", 2):
                    margins[name].append(margin(out, args.first_seed + seed))
    report(runs, margins)


def report(runs: dict[tuple, list[list[float]]], margins: dict[str, list[float]]) -> None:
    rates = {case: [run[0] / run[1] for run in own] for case, own in runs.items()}
    medians = {case: statistics.median(own) for case, own in rates.items()}
    for case in sorted(runs):
        name, algorithm, threads, kernels = case
        how = f"on {threads}" + ("" if kernels else ", gradients by torch")
        print(f"{name}: {algorithm} {how}: {spread(rates[case], ',.0f')} decisions a second")
        if threads == 2 and (alone := medians.get((name, algorithm, 1, kernels))):
            serial = statistics.median(run[2] / run[0] for run in runs[case])
            print(
                f"  {medians[case] / alone:.2f} times one thread. Serial: {serial * alone:.1%} of "
                f"a round on one thread, {serial * medians[case]:.1%} of one on two"
            )
    for name, own in margins.items():
        print(f"{name}: {interval(own)} against greedy, over seeds of {2 * DECKS:,} deals each")
    if "beside" in margins:
        pairs = zip(*(rates[name, "ppo", 2, True] for name in ("here", "beside")), strict=True)
        print(f"here over beside, on two: {spread([a / b for a, b in pairs], '.2f')}")
        gains = [a - b for a, b in zip(margins["here"], margins["beside"], strict=True)]
        print(f"here less beside: {interval(gains)} points a deal")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", metavar="PYTHON", help="the interpreter of another checkout")
    parser.add_argument("--decisions", type=float, default=1e6, help="in each run")
    parser.add_argument("--seeds", type=int, default=5, help="runs of ppo on two threads")
    parser.add_argument("--repeats", type=int, default=2, help="runs of each other case")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        return serve()
    if args.seeds < max(args.repeats, 2):
        parser.error("--seeds must be at least 2, and at least --repeats")
    pythons = {"here": sys.executable} | ({"beside": args.beside} if args.beside else {})
    with tempfile.TemporaryDirectory() as scratch:
        measure(pythons, args, Path(scratch))


if __name__ == "__main__":
    main()
