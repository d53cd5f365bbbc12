"""What hosting costs: our CPU time for a program's move, and tournaments of Python bots.

`--against` names the `casino` command of another installation, to time the same tournaments there.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from casino_agents.arena.referee import Referee
from casino_agents.workers.hosting.programs import HostedProgram
from casino_env import Rules

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
MODEL = EXAMPLES.parent / "agents" / "models" / "classic.safetensors"  # which every release reads
BOTS = f"""
import torch
from casino_agents import load

class Wrapper:
    def __init__(self):
        self.agent = load({str(MODEL)!r})

    def choose(self, view):
        return self.agent.choose(view)
"""
PLAIN = f"{EXAMPLES}/plain_bot.py:Grabber"
TOURNAMENTS = {
    "plain": [PLAIN, "greedy"],
    "four seats": [PLAIN, "greedy", "--rules=classic:players=4"],
    "batched": [f"{EXAMPLES}/batched_bot.py:Eager", "greedy"],
    "torch": ["bots.py:Wrapper", "greedy"],
}


def program_cost(folder: Path, decks: int) -> float:
    """Seconds of this process's CPU for each move, with the C example in both seats."""
    subprocess.run(["cc", "-O2", "-o", folder / "bot", EXAMPLES / "bot.c"], check=True)
    bot = HostedProgram(shlex.quote(str(folder / "bot")), 10)
    for seed, count in enumerate((1, decks)):  # the first loads the kernels
        referee, started = Referee(Rules(), count, [bot, bot], matches=False), time.process_time()
        referee.reset(seed)
        bot.end_play()
    assert not referee.forfeits
    return (time.process_time() - started) / referee.moves.sum()


def tournament(casino: str, arguments: list[str], folder: Path) -> tuple[float, float]:
    """Seconds from start to exit, and the margin."""
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        command = [casino, "evaluate", *arguments, "--seed=2026", f"--out={out}"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - started
        results = json.loads(Path(out, "results.json").read_text("utf-8"))
    assert not results["forfeits"]
    return seconds, results["pairings"][0]["margin"]["value"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--only", nargs="*", choices=TOURNAMENTS, default=list(TOURNAMENTS))
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--against", metavar="CASINO")
    args = parser.parse_args()
    commands = {"here": str(Path(sys.executable).with_name("casino")), "there": args.against}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print(f"A program's move costs the host {1000 * program_cost(folder, 100):.3f} ms")
        (folder / "bots.py").write_text(BOTS)
        for name in args.only:
            for deals in (16, *args.deals * args.repeats):  # the first fills the kernel cache
                flags = [*TOURNAMENTS[name], f"--deals={deals}", f"--workers={args.workers}"]
                for where in filter(commands.get, commands):
                    wall, margin = tournament(commands[where], flags, folder)
                    if deals in args.deals:
                        print(f"{name}, {deals:,} deals, {where}: {wall:.1f} s, {margin:+.4f}")


if __name__ == "__main__":
    main()
