"""What the tournament tests share."""

import contextlib
import shlex
import subprocess
import sys
import time
from pathlib import Path

from casino_agents.arena.chunks import ChunkPlayer
from casino_agents.arena.entrants import Entrant
from casino_agents.arena.plan import Chunk, Plan, round_robin
from casino_agents.arena.request import Request
from casino_agents.arena.results import read_results
from casino_agents.storage.trust import Trust
from casino_env import Rules
from casino_env.specs import parse_spec
from tests.helpers.command_line import casino
from tests.helpers.paths import ROOT

BOTS = Path(__file__).parent / "arena_bots.py"
PROGRAM = Path(__file__).parent / "program.py"
SCRIPT = ROOT / "evaluate.py"


def bot(name):
    return f"{BOTS}:{name}"


def program(*words):
    return "exec:" + shlex.join(map(str, [sys.executable, "-S", PROGRAM, *words]))


def plan_of(*specs, rules="classic", games=1000, seed=1, **settings):
    """A plan whose bots have not been loaded, which saves a process for each of the users'."""
    kinds = ["user" if parsed.source else parsed.name for parsed in map(parse_spec, specs)]
    entrants = tuple(map(Entrant, "ABCDEFGH", specs, kinds))
    return Plan(entrants, Rules.load(rules), seed, games, round_robin(len(specs)), **settings)


def play(*specs, decks=4, **settings):
    with ChunkPlayer(plan_of(*specs, **settings)) as player:
        return player.play(Chunk(0, 0, decks))


def entered(*agents, **flags):
    """The plan of a request, with all its bots loaded."""
    plan = (request := Request.of(agents, **flags)).plan()
    return request.entered(plan, range(len(plan.entrants)), Trust(), going_on=False)


def evaluate(out, *arguments, workers=1):
    finished = casino("evaluate", *arguments, "--out", out, "--workers", workers)
    assert finished.status == 0, finished.err
    return read_results(out)


def untimed(results):
    return {key: value for key, value in results.items() if key not in ("timing", "versions")}


def wait_until(condition):
    deadline = time.monotonic() + 300  # only so that a failure ends
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def gated_tournament(folder):
    """The gated bot's folder, its tournament's arguments, and their results when nothing breaks."""
    arguments = [bot(f"Gated:folder={folder}"), "greedy", "--deals", "40", "--seed", "2"]
    arguments += ["--time-limit", "600"]
    return folder, arguments, untimed(evaluate(folder / "whole", *arguments))


@contextlib.contextmanager
def held_at_the_gate(folder, arguments, out):
    """Yields the tournament's process, its worker's id and its bot's, with 3 of 5 chunks played."""
    for stale in (*folder.glob("waiting-*"), folder / "moves"):
        stale.unlink()
    (folder / "shut").touch()
    command = [sys.executable, SCRIPT, *arguments, "--out", out, "--workers", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            _, host, worker = wait_until(lambda: list(folder.glob("waiting-*")))[0].name.split("-")
            yield process, int(worker), int(host)
        finally:
            (folder / "shut").unlink(missing_ok=True)
            process.kill()
