"""Wrote this folder, with the package at commit a7b676b. Its files must never be made again.

It is run in /release/files, which holds only the .py files, with the release's checkout as its
argument. In what is stored, that checkout's path is changed to /release.
"""

import hashlib
import json
import pkgutil
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, redirect_stdout
from io import StringIO
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
import torch
import typer
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

from casino_agents import evaluate, load, save_model, train
from casino_agents.cli import app, main
from casino_env import Game, SelfPlayEnv
from casino_env.envs.sb3 import CasinoVecEnv

SMALL = {
    **{"budget.decisions": 1024, "ppo.games": 32, "ppo.steps": 8, "threads": 1, "device": "cpu"},
    **{"evaluation.times": 1, "evaluation.decks": 4, "evaluation.final_decks": 4},
}
NARROW = {"network.widths": [4]}
ADAM = {"ppo.matrix_rate": 0}  # the other optimizer's state is large
RUNS = {
    "plain": NARROW,
    "options": {
        **NARROW,
        **ADAM,
        **{"budget.decisions": 1536, "ppo.critic": "all_hands", "ppo.magnet": 0.2},
        **{"opponents.league": 0.5, "opponents.pretrained": 0.5, "league.decks": 4},
        **{"snapshot_every": 512, "rules_mix": ["danish", "mzansi"]},
        "evaluation.baselines": ["greedy", "pretrained"],
    },
    "previews": {"network.hidden": [4], "network.action_hidden": [4]},
    "custom": {"network.custom": "networks.py:Small", "reward": "rewards.py:sweeps_count_double"},
    "custom-no-inputs": {"network.custom": "networks.py:MLP", "network.options.width": 4},
    "started": {"start_from": "plain", "rules": "royal", **ADAM},
}
TOURNAMENTS = {
    "tournament": (["pretrained", "champion:simulations=20", "plain", "greedy"], {"deals": 4}),
    "python-bot": (["bots.py:Global", "greedy", "random"], {"deals": 8}),
    "program": (["exec:python3 program.py", "greedy", "random"], {"deals": 4}),
    "three": (
        ["greedy", "random", "mcts:simulations=20"],
        {"deals": 6, "rules": "danish:players=3"},
    ),
    "matches": (["greedy", "random", "mcts:simulations=20"], {"matches": 2}),
}
AGENTS = ["random", "greedy", "mcts", "pretrained", "champion", "pretrained:temperature=1"]
AGENTS += ["pretrained:version=1", "champion:version=1", "search:model=plain,simulations=20"]
AGENTS += ["plain", "options", "options/snapshots/000000000512.safetensors", "previews", "started"]
AGENTS += [f"{name}:trust=true" for name in ("custom", "custom-no-inputs", "saved.safetensors")]
AGENTS += ["sb3:int8.zip", "sb3:float32.zip", "sb3:scaled.zip:normalize=scaled.pkl"]
TABLES = ["classic", "danish:players=3", "mzansi:players=4"]
FENCE = r'^(?: *<!-- not run: (.+) -->\n+)?( *)```(\w*)(?: title="(.+)")?\n((?s:.*?))^ *```$'


def casino(*words):
    with redirect_stdout(StringIO()) as printed:
        try:
            main(words)
        except SystemExit as stop:
            assert not stop.code, words
    return printed.getvalue()


def write_lines(name, items):
    Path(name).write_text("".join(json.dumps(item) + "\n" for item in items))


def write_runs():
    """Each has 1,024 decisions, and NAME-resumed.safetensors its weights after 1,536."""
    for name, settings in RUNS.items():
        stop = (lambda progress: progress.decisions < 1024) if name == "options" else None
        train("quick", out=name, overrides=SMALL | settings, callback=stop)
        shutil.copytree(name, "longer")
        train("longer", resume=True, overrides={"budget.decisions": 1536})
        shutil.copy("longer/model.safetensors", f"{name}-resumed.safetensors")
        shutil.rmtree("longer")


def resume_elsewhere():
    """Its reward must be named again, and it then deals new games."""
    moved = shutil.copytree(".", "../moved")
    settings = {"budget.decisions": 1536, "reward": f"{moved}/rewards.py:sweeps_count_double"}
    train(f"{moved}/custom", resume=True, overrides=settings)
    shutil.copy(f"{moved}/custom/model.safetensors", "custom-resumed.safetensors")


def write_sweep():
    """The comparison is of the whole sweep. Its last run is then put back to its middle."""
    settings, last = SMALL | NARROW | ADAM, Path("sweep/ppo.entropy-0.4_seed-1")
    vary = {"ppo.entropy": [0.2, 0.4]}
    train("quick", out="sweep", overrides=settings, seeds=2, vary=vary, workers=1)
    casino("compare", "sweep", "--deals", "64", "--seed", "5", "--out", "comparison")
    shutil.copy(last / "model.safetensors", "sweep-resumed.safetensors")
    put_back(last)


def put_back(run):
    shutil.move(run / "config.yaml", "last.yaml")
    shutil.rmtree(run)
    train("last.yaml", out=run, callback=lambda progress: progress.decisions < 512)
    for path in (Path("last.yaml"), run / ".origin"):  # a sweep's runs have no origin
        path.unlink()


def write_exploit():
    settings = [f"--set={key}={value}" for key, value in (SMALL | NARROW | ADAM).items()]
    casino("exploit", "pretrained", "--out=exploit", "--deals=64", "--search-deals=2", *settings)


def write_models():
    torch.manual_seed(0)
    network = pkgutil.resolve_name("networks:Small")(width=6)
    save_model(network, "saved.safetensors", rules="classic", options={"width": 6})
    envs = {"int8": gymnasium.make("casino_env:Casino-v0"), "float32": CasinoVecEnv(2)}
    envs["scaled"] = VecNormalize(CasinoVecEnv(2))
    small = {"n_steps": 16, "batch_size": 16, "seed": 0, "policy_kwargs": {"net_arch": [4]}}
    for name, env in envs.items():
        MaskablePPO("MlpPolicy", env, **small).learn(32).save(name)
    envs["scaled"].save("scaled.pkl")


def write_tournaments(release):
    """Each is also stopped after its first chunk, as NAME-stopped."""
    for name, (agents, settings) in TOURNAMENTS.items():
        settings = {**settings, "seed": 5, "workers": 1, "records": True}
        evaluate(agents, out=name, **settings)
        calls = iter([True, False])
        stopped = evaluate(
            agents, out=f"{name}-stopped", callback=lambda _: next(calls), **settings
        )
        assert not stopped.finished
        with closing(sqlite3.connect(f"{name}-stopped/journal.sqlite")) as journal:
            with journal:
                for table, column in journal.execute(
                    "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c"
                ).fetchall():
                    journal.execute(
                        f"UPDATE {table} SET {column} = replace({column}, ?1, '/release') "
                        f"WHERE typeof({column}) = 'text' AND instr({column}, ?1)",
                        [str(release)],
                    )
            journal.execute("VACUUM")


def write_saved_game():
    def answer(prompt):
        if prompt.startswith("Your move"):
            return "1"
        return "quit" if Path("saved-game.jsonl").exists() else "save saved-game.jsonl"

    with mock.patch("builtins.input", answer):
        casino("play", "--terminal", "--opponent", "greedy", "--seed", "5")


def seeded_games():
    for spec in AGENTS:
        for rules in TABLES:
            game, agent = Game(rules, seed=11), load(spec, seed=12)
            while not game.deal_over:
                game.play(agent.choose(game))
            yield {"agent": spec, "rules": rules, "moves": [str(m) for _, m in game.history]}


def encodings():
    """Of int8 values, with each step's number choosing among the legal actions."""
    for rules in [*TABLES, "common", "royal:players=4", "mzansi"]:
        env = SelfPlayEnv(8, rules=rules)
        digests = {name: hashlib.sha256() for name in ("observations", "previews")}
        digests |= {name: hashlib.sha256() for name in ("afterstates", "histories")}
        observations, info = env.reset(seed=3)
        for step in range(120):
            found = observations, env.previews()[2], env.afterstates()[2], env.histories()
            for digest, array in zip(digests.values(), found, strict=True):
                digest.update(array.tobytes())
            legal = [np.flatnonzero(mask) for mask in info["action_mask"]]
            observations, *_, info = env.step([each[step % len(each)] for each in legal])
        yield rules, {name: digest.hexdigest()[:16] for name, digest in digests.items()}


def blocks(page):
    return [
        {"language": language, "code": re.sub(f"(?m)^{indent}", "", code)}
        | {"title": title or None, "runs": not why}
        for why, indent, language, title, code in re.findall(FENCE, page.read_text(), re.M)
        if language in ("python", "bash", "yaml") or title
    ]


def reference(release):
    """The names that the API reference shows, each with its members."""
    for page in sorted(release.glob("docs/api/*.md")):
        entry = r"^::: (\S+)(?:\n +options: \{members: (false|\[.*?\]))?"
        for name, members in re.findall(entry, page.read_text(), re.M):
            found = pkgutil.resolve_name(name)
            if members or not isinstance(found, type):
                yield name, re.findall(r"\w+", members.removeprefix("false"))
            else:
                ours = [c for c in found.__mro__ if c.__module__.startswith("casino_")]
                yield name, sorted({m for c in ours for m in vars(c) if m[0] != "_"})


def write_docs(release):
    pages = [release / "README.md", *sorted(release.glob("docs/**/*.md"))]
    code = [(page.relative_to(release).as_posix(), blocks(page)) for page in pages]
    write_lines("docs.jsonl", [item for item in code if item[1]])
    write_lines("reference.jsonl", reference(release))
    commands = typer.main.get_command(app).commands.items()
    flags = {name: [f for p in c.params for f in p.opts if f[0] == "-"] for name, c in commands}
    write_lines("flags.jsonl", flags.items())
    for folder in ("configs", "examples"):
        shutil.copytree(release / folder, folder, ignore=shutil.ignore_patterns("_*", "*.json"))


def write_protocol():
    """A request as the host sent it, and the reply of `casino bot greedy`."""
    agent, game = load("exec:python3 program.py request.json", seed=1), Game("mzansi", seed=4)
    for _ in range(5):
        game.play(agent.choose(game))
    agent.close()
    command = [Path(sys.executable).with_name("casino"), "bot", "greedy"]
    reply = subprocess.check_output(command, input=Path("request.json").read_bytes())
    Path("reply.json").write_bytes(reply)


def write(release):
    sys.dont_write_bytecode = True
    write_runs()
    resume_elsewhere()
    write_sweep()
    write_exploit()
    write_models()
    write_tournaments(release)
    write_saved_game()
    write_protocol()
    write_docs(release)
    Path("mzansi-rules.yaml").write_text(casino("rules", "mzansi:players=4"))
    write_lines("games.jsonl", seeded_games())
    write_lines("encodings.jsonl", encodings())
    for report in Path().glob("*/report.html"):
        report.write_text(report.read_text().replace(str(release), "/release"))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
