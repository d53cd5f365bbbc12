"""Wrote this folder, with the package at commit d7039ed. Its files must never be made again.

It is run in this folder, with the release's checkout as its argument. In the journal, that
checkout's path was then changed to /release. `drawn_rules.txt` has the first twelve of its tests'
random rules.
"""

import importlib
import inspect
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import typer

from casino_agents import load
from casino_agents.cli import app
from casino_env import Game

MODULES = [
    "casino_env",
    *(f"casino_env.{name}" for name in ("game", "rules", "move", "view", "errors", "agent")),
    *(f"casino_env.{name}" for name in ("checker", "actions")),
    *(f"casino_env.envs.{name}" for name in ("single", "vector", "selfplay", "pettingzoo")),
    *(f"casino_env.envs.{name}" for name in ("sb3", "openspiel")),
    *(f"casino_agents.{name}" for name in ("cli", "random_agent", "greedy", "mcts", "shipped")),
    *(f"casino_agents.{name}" for name in ("ppo.agent", "search.agent")),
    *(f"casino_agents.arena.{name}" for name in ("records", "results")),
]
SMALL = [
    *("budget.decisions=1024", "ppo.games=32", "ppo.steps=8", "threads=1", "device=cpu"),
    *("network.hidden=[8]", "network.action_hidden=[8]"),
    *("evaluation.times=1", "evaluation.decks=4", "evaluation.final_decks=4"),
]
RUNS = {
    "plain": ["opponents.pretrained=0.25"],
    "options": ["ppo.critic=all_hands", "ppo.magnet=0.2", "opponents.league=0.5"],
}
RUNS["options"] += ["snapshot_every=512", "league.decks=4", "rules_mix=[danish, mzansi]"]
TOURNAMENT = ["pretrained", "champion:simulations=20", "search:simulations=20", "greedy"]
TOURNAMENT += ["--deals", "8", "--seed", "5", "--workers", "1", "--records"]
STOPPED = """
import sys
from pathlib import Path
from casino_agents.arena.config import Request
from casino_agents.arena.tournament import Tournament
calls = iter(range(3, -1, -1))
def watch(*_):
    if not next(calls):
        sys.exit()
request = Request.of(sys.argv[1:], deals=8, seed=5, records=True)
Tournament(request, Path("stopped")).run(1, watch)
"""


def parameters(function):
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    return [[p.name, p.kind.name, p.default is not p.empty] for p in found]


def public_names():
    names = {}
    for module in map(importlib.import_module, MODULES):
        for name, value in vars(module).items():
            defined_here = getattr(value, "__module__", None) == module.__name__
            if name[0] == "_" or not (defined_here or name in getattr(module, "__all__", ())):
                continue
            names[f"{module.__name__}:{name}"] = parameters(value)
            for member in dir(value) if isinstance(value, type) else ():
                owner = next((c for c in value.__mro__ if member in vars(c)), object)
                if member[0] != "_" and owner.__module__.startswith("casino_"):
                    names[f"{module.__name__}:{name}.{member}"] = parameters(getattr(value, member))
    return names


def flags():
    commands = typer.main.get_command(app).commands
    return {
        name: [flag for p in command.params for flag in p.opts if flag[0] == "-"]
        for name, command in commands.items()
    }


def seeded_games():
    games = []
    for spec in ("random", "greedy", "mcts", "pretrained", "champion", "plain"):
        for rules in ("classic", "danish:players=3", "mzansi:players=4"):
            game, agent = Game(rules, seed=11), load(spec, seed=12)
            while not game.deal_over:
                game.play(agent.choose(game))
            games.append(
                {"agent": spec, "rules": rules, "moves": [str(m) for _, m in game.history]}
            )
    return games


def casino(*words):
    command = [Path(sys.executable).with_name("casino"), *words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def write_lines(name, items):
    Path(name).write_text("".join(json.dumps(item) + "\n" for item in items))


def main(release):
    for name, settings in RUNS.items():
        casino("train", "quick", "--out", name, "--set", *SMALL, *settings)
        shutil.copytree(name, "longer")
        casino("train", "longer", "--resume", "--set", "budget.decisions=1536")
        shutil.copy("longer/model.safetensors", f"{name}-resumed.safetensors")
        shutil.rmtree("longer")
    casino("exploit", "greedy", "--out", "exploit", *(f"--set={setting}" for setting in SMALL))
    casino("evaluate", *TOURNAMENT, "--out", "tournament")
    subprocess.run([sys.executable, "-c", STOPPED, *TOURNAMENT[:4]], check=True)
    Path("mzansi-rules.yaml").write_text(casino("rules", "mzansi:players=4"))
    shutil.copytree(release / "configs", "configs", ignore=shutil.ignore_patterns("_*", "tour*"))
    write_lines("names.jsonl", public_names().items())
    write_lines("flags.jsonl", flags().items())
    write_lines("games.jsonl", seeded_games())
    pages = [release / "README.md", *sorted(release.glob("docs/*.md"))]
    code = {p.name: re.findall(r"^```python\n(.*?)^```", p.read_text(), re.S | re.M) for p in pages}
    write_lines("docs.jsonl", [item for item in code.items() if item[1]])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
