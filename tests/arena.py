"""What the tournament tests share."""

from pathlib import Path

from casino_agents.arena.entrants import Entrant
from casino_agents.arena.plan import Chunk, Plan
from casino_agents.arena.playing import ChunkPlayer
from casino_agents.arena.results import read_results
from casino_env import Rules
from casino_env.specs import parse_spec

from .command_line import casino

DATA = Path(__file__).parent / "data"
BOTS = Path(__file__).parent / "arena_bots.py"


def bot(name):
    return f"{BOTS}:{name}"


def plan_of(*specs, rules="classic", games=1000, seed=1, **settings):
    """A plan whose bots have not been loaded, which saves a process for each of the users'."""
    kinds = ["user" if parsed.source else parsed.name for parsed in map(parse_spec, specs)]
    entrants = tuple(map(Entrant, "ABCDEFGH", specs, kinds))
    return Plan(entrants, Rules.load(rules), seed, games, **settings)


def play(*specs, decks=4, **settings):
    with ChunkPlayer(plan_of(*specs, **settings)) as player:
        return player.play(Chunk(0, 0, decks))


def evaluate(out, *arguments, workers=1):
    finished = casino("evaluate", *arguments, "--out", out, "--workers", workers)
    assert finished.status == 0, finished.err
    return read_results(out)


def untimed(results):
    return {key: value for key, value in results.items() if key not in ("timing", "versions")}
