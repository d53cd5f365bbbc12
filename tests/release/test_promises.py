"""Programs written for a release still run, and what it stored still opens.

`data/release-1/write.py` says how the release wrote each file. Never write them again.
"""

import inspect
import json
import pkgutil
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch
import typer

from casino_agents import load
from casino_agents.arena.records import read_records
from casino_agents.arena.results import read_results
from casino_agents.cli import app
from casino_env import Game, Rules
from tests.helpers.command_line import casino, sets
from tests.helpers.paths import RELEASE, ROOT

SHORT = ("budget.decisions=512", "ppo.games=32", "ppo.steps=8", "threads=1")
SHORT += ("evaluation.times=0", "evaluation.final_decks=2")
TOURNAMENT = ("pretrained", "champion:simulations=20", "search:simulations=20", "greedy")
TOURNAMENT += ("--deals", 8, "--records")
SHIPPED = {name: f"{name}:version=1" for name in ("pretrained", "champion")}


def stored(name):
    return [json.loads(line) for line in (RELEASE / name).read_text("utf-8").splitlines()]


def succeed(*words):
    finished = casino(*words)
    assert finished.status == 0, finished.err
    return finished


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A copy of the release's files, as the current folder."""
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "release"))


def test_every_name_takes_the_arguments_that_it_took():
    for name, before in stored("names.jsonl"):
        found = pkgutil.resolve_name(name)
        if before is None:
            continue
        now = [
            [p.name, p.kind.name, p.default is not p.empty]
            for p in inspect.signature(found).parameters.values()
        ]
        positional = [p[:2] for p in before if p[1].startswith("POSITIONAL")]
        assert [p[:2] for p in now[: len(positional)]] == positional, name
        assert {p[0] for p in before} <= {p[0] for p in now}, name
        needed = {p[0] for p in now if not p[2] and not p[1].startswith("VAR")}
        assert needed <= {p[0] for p in before if not p[2]}, name


def test_every_command_takes_the_flags_that_it_took():
    commands = typer.main.get_command(app).commands
    for name, flags in stored("flags.jsonl"):
        assert set(flags) <= {flag for p in commands[name].params for flag in p.opts}


@pytest.mark.filterwarnings("ignore:The model")
@pytest.mark.parametrize("played", stored("games.jsonl"), ids="{0[agent]}-{0[rules]}".format)
def test_seeded_agents_play_the_same_moves(played, monkeypatch):
    monkeypatch.chdir(RELEASE)
    spec = SHIPPED.get(played["agent"], played["agent"])
    game, agent = Game(played["rules"], seed=11), load(spec, seed=12)
    while not game.deal_over:
        game.play(agent.choose(game))
    assert [str(move) for _, move in game.history] == played["moves"]


@pytest.mark.slow
@pytest.mark.parametrize(("page", "blocks"), stored("docs.jsonl"), ids=lambda v: str(v)[:16])
def test_the_code_in_its_docs_runs(page, blocks, folder):
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree("plain", "runs/quick")
    shutil.copytree("tournament", "results/first")
    namespace = {"__name__": "page"}
    for block in blocks:
        exec(compile(block, page, "exec"), namespace)


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.name for path in RELEASE.glob("configs/*")))
def test_its_configs_train_the_network_that_they_name(name, folder):
    succeed("train", f"configs/{name}", "--out", "run", *sets(*SHORT, "device=cpu"))
    assert "network.trunk.0.weight" in safetensors.torch.load_file("run/model.safetensors")


def test_its_models_are_trained_on(folder):
    succeed("train", "quick", "--out", "run", *sets(*SHORT, "start_from=plain"))
    before, after = (
        safetensors.torch.load_file(f"{r}/model.safetensors") for r in ("plain", "run")
    )
    assert {k: t.shape for k, t in before.items()} == {k: t.shape for k, t in after.items()}


@pytest.mark.slow
@pytest.mark.filterwarnings("error::casino_env.CasinoWarning")
@pytest.mark.parametrize("run", ["plain", "options"])
def test_its_runs_resume_as_they_did(run, folder):
    def weights(path):
        tensors = safetensors.torch.load_file(path)
        return torch.cat([tensors[key].flatten() for key in sorted(tensors)])

    start, expected = weights(f"{run}/model.safetensors"), weights(f"{run}-resumed.safetensors")
    succeed("train", run, "--resume", "--set", "budget.decisions=1536")
    error = weights(f"{run}/model.safetensors") - expected  # processors round differently
    assert error.norm() < 0.02 * (expected - start).norm()


def test_its_exploit_folder_resumes(folder):
    succeed("exploit", "greedy", "--out", "exploit", "--resume")
    before, now = (json.loads((p / "exploit/exploit.json").read_text()) for p in (RELEASE, Path()))
    assert before.keys() <= now.keys() and now["training"] == before["training"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        ("tournament/results.json", "--out", "again"),
        ("--resume", "--out", "stopped"),
        (*TOURNAMENT, "--resume", "--out", "stopped"),
    ],
)
def test_its_results_play_again_and_its_journals_resume(words, folder):
    succeed("evaluate", *words, "--workers", 1)
    before, now = read_results("tournament"), read_results(words[-1])
    margins = [[(p["bot"], p["margin"]) for p in r["pairings"]] for r in (before, now)]
    assert margins[0] == margins[1]
    games = [list(read_records(f"{name}/games.jsonl")) for name in ("tournament", words[-1])]
    assert games[0] == games[1]


def test_its_finished_tournament_is_shown_again(folder):
    assert "champion" in succeed("evaluate", "--resume", "--out", "tournament").out


def test_its_records_replay_to_their_points():
    records = list(read_records(RELEASE / "tournament" / "games.jsonl"))
    assert len(records) == 48
    for record in records:
        *_, end = record.replay()
        assert end.deal_points == record.points


def test_its_rule_file_opens():
    assert Rules.load(RELEASE / "mzansi-rules.yaml") == Rules.load("mzansi:players=4")
