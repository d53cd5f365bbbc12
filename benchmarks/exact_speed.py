"""The time and the peak memory of exact answers, each in a process of its own, on Linux.

A time is that of a first call, which also measures the game. Loading the kernels is left out.
"""

import argparse
import multiprocessing
import resource
import time

from casino_agents import exploitability, load, solve
from casino_env import CasinoError

SOLVE = "solve"
TASKS = ("pretrained", "pretrained:temperature=1", SOLVE)


def answer(task: str, rules: str) -> str:
    if task != SOLVE:
        return f"exploitability {exploitability(load(task), rules):.4f}"
    found = solve(rules, progress=False)
    return f"value {found.value:+.4f}, within {found.exploitability:.5f} after {found.iterations}"


def measure(task: str, rules: str) -> str:
    answer(task, "mini8:deck=6,hand_size=1")
    started, cpu = time.perf_counter(), time.process_time()
    try:
        words = answer(task, rules)
    except CasinoError:
        words = "refused"
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return f"{rules:<7} {task:<25} {seconds:7.2f} s {cpu:7.2f} CPU s {peak:5.2f} GB  {words}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", nargs="+", default=["mini8", "mini10", "mini12"])
    parser.add_argument("--tasks", nargs="+", default=TASKS, help=f"specs, or {SOLVE}")
    args = parser.parse_args()
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for rules in args.rules:
            for task in args.tasks:
                print(pool.apply(measure, (task, rules)), flush=True)


if __name__ == "__main__":
    main()
