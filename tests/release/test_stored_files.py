"""What a release stored opens whole: models play, runs and journals resume, results replay."""

import csv
import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from casino_agents import load, read_decisions
from casino_agents.arena.records import read_records
from casino_agents.arena.results import read_results
from casino_agents.storage.shipped import resolved
from casino_agents.workers.hosting.serving import Server
from casino_env import Game, Rules
from tests.helpers.command_line import casino, sets
from tests.release.stored import FIRST, RELEASES, SECOND, lines, named

SHORT = ("budget.decisions=512", "ppo.games=32", "ppo.steps=8", "threads=1", "device=cpu")
SHORT += ("evaluation.times=0", "evaluation.final_decks=2")
NAME_CODE = {"custom", "custom-no-inputs", "python-bot", "program"}
TOURNAMENTS = [(FIRST, "tournament", "stopped")] + [
    (SECOND, name, f"{name}-stopped")
    for name in ("tournament", "python-bot", "program", "three", "matches")
]

each_release = pytest.mark.parametrize("release", RELEASES, ids=named)
each_tournament = pytest.mark.parametrize(("release", "name", "stopped"), TOURNAMENTS, ids=named)


def succeed(*words):
    finished = casino(*words)
    assert finished.status == 0, finished.err
    return finished


def trust(name):
    return ["--trust"] * (name in NAME_CODE)


def read_json(path):
    return json.loads(Path(path).read_text("utf-8"))


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def weights(path):
    tensors = sorted(load_file(path).items())
    return [tensor.ravel() for name, tensor in tensors if name.startswith("network.")]


def assert_trained_as_it_did(run, stored, expected):
    start, end, now = (
        np.concatenate(weights(path))
        for path in (stored / run / "model.safetensors", expected, f"{run}/model.safetensors")
    )
    assert np.linalg.norm(now - end) < 0.02 * np.linalg.norm(end - start)  # processors round apart


def seeded_games():
    for release in RELEASES:
        for played in lines(release / "games.jsonl"):
            spec = resolved(played["agent"], 1 if release == FIRST else 2)  # as in stored results
            yield release, spec, played["rules"], played["moves"]


@pytest.mark.filterwarnings("ignore:The model")
@pytest.mark.parametrize(("release", "spec", "rules", "moves"), list(seeded_games()), ids=named)
def test_seeded_agents_play_the_same_moves(release, spec, rules, moves, monkeypatch):
    if spec.startswith("sb3:"):
        pytest.importorskip("sb3_contrib")
    monkeypatch.chdir(release)
    game, agent = Game(rules, seed=11), load(spec, seed=12)
    while not game.deal_over:
        game.play(agent.choose(game))
    assert [str(move) for _, move in game.history] == moves


@pytest.mark.slow
@pytest.mark.parametrize(
    "config", [p for r in RELEASES for p in sorted(r.glob("configs/*.yaml"))], ids=named
)
def test_its_configs_train(config, tmp_path):
    succeed("train", config, "--out", tmp_path / "run", *sets(*SHORT))
    assert read_json(tmp_path / "run/result.json")["decisions"] == 512


@pytest.mark.parametrize(
    ("release", "run"), [(FIRST, "plain"), (SECOND, "plain"), (SECOND, "previews")], ids=named
)
def test_its_models_are_trained_on(release, run, enter):
    enter(release)
    succeed("train", "quick", "--out", "run", *sets(*SHORT, f"start_from={run}"))
    before, after = (weights(f"{name}/model.safetensors") for name in (run, "run"))
    assert [len(tensor) for tensor in before] == [len(tensor) for tensor in after]


@pytest.mark.slow
@pytest.mark.filterwarnings("error::casino_env.CasinoWarning")
@pytest.mark.parametrize(
    "expected",
    [
        path
        for release in RELEASES
        for path in sorted(release.glob("*-resumed.safetensors"))
        if not path.name.startswith("sweep")
    ],
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_its_runs_resume_as_they_did(expected, enter):
    release, run = expected.parent, expected.stem.removesuffix("-resumed")
    enter(release)
    moved = ["reward=rewards.py:sweeps_count_double"] * (run == "custom")  # from /release/files
    succeed("train", run, "--resume", *sets("budget.decisions=1536", *moved), *trust(run))
    assert_trained_as_it_did(run, release, expected)
    if release == SECOND:
        before, now = rows(release / run / "metrics.csv"), rows(f"{run}/metrics.csv")
        assert [row["loss/value"] for row in now[: len(before)]] == [
            row["loss/value"] for row in before
        ]
        assert now[-1]["decisions"] == "1536"


@pytest.mark.slow
def test_its_sweep_resumes_and_compares_as_it_did(enter):
    enter(SECOND)
    succeed("train", "sweep", "--resume", "--workers", 1)
    last, finished = "sweep/ppo.entropy-0.4_seed-1", "sweep/ppo.entropy-0.2_seed-0"
    assert_trained_as_it_did(last, SECOND, "sweep-resumed.safetensors")
    model = Path(finished, "model.safetensors")
    assert model.read_bytes() == (SECOND / model).read_bytes()

    Path(last, "model.safetensors").write_bytes(Path("sweep-resumed.safetensors").read_bytes())
    before = read_json("comparison/comparison.json")
    succeed("compare", *before["arguments"], "--out", "again")
    now = read_json("again/comparison.json")
    assert [p["by_seed"] for p in now["pairings"]] == [p["by_seed"] for p in before["pairings"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "agent"), [(FIRST, "greedy"), (SECOND, "pretrained")], ids=named
)
def test_its_exploit_folder_resumes(release, agent, enter):
    enter(release)
    succeed("exploit", agent, "--out", "exploit", "--resume", "--search-deals", 2)
    before, now = (read_json(folder / "exploit/exploit.json") for folder in (release, Path()))
    assert before["training"].items() <= now["training"].items()
    assert now["decks"] > 0


def assert_same_tournament(name, other):
    before, now = read_results(name), read_results(other)
    margins = [[(p["bot"], p["margin"]["value"]) for p in r["pairings"]] for r in (before, now)]
    assert margins[0] == margins[1]
    games = [list(read_records(f"{folder}/games.jsonl")) for folder in (name, other)]
    assert games[0] == games[1]


@pytest.mark.slow
@each_tournament
def test_its_results_play_again(release, name, stopped, enter):
    enter(release)
    succeed("evaluate", f"{name}/results.json", "--out", "again", "--workers", 1, *trust(name))
    assert_same_tournament(name, "again")


@pytest.mark.slow
@each_tournament
def test_its_journals_resume(release, name, stopped, enter):
    enter(release)
    succeed("evaluate", "--resume", "--out", stopped, "--workers", 1, *trust(name))
    assert_same_tournament(name, stopped)


@pytest.mark.slow
def test_its_journal_resumes_by_the_command_that_began_it(enter):
    enter(FIRST)
    agents = ("pretrained", "champion:simulations=20", "search:simulations=20", "greedy")
    flags = ("--deals", 8, "--records", "--workers", 1)
    succeed("evaluate", *agents, *flags, "--resume", "--out", "stopped")
    assert_same_tournament("tournament", "stopped")


@each_tournament
def test_its_finished_tournaments_are_shown_again(release, name, stopped, enter):
    enter(release)
    assert "greedy" in succeed("evaluate", "--resume", "--out", name).out


@pytest.mark.parametrize(
    "path",
    [SECOND / "saved-game.jsonl", *(r / name / "games.jsonl" for r, name, _ in TOURNAMENTS)],
    ids=lambda path: path.parent.name,
)
def test_its_records_replay_to_their_points(path):
    records = list(read_records(path))
    assert len(records) == len(lines(path))
    for record in records:
        *_, end = record.replay(len(record.deals) - 1)
        assert end.score == record.points


def test_its_records_are_learned_from():
    records = read_records(SECOND / "tournament/games.jsonl")
    players = {name for batch in read_decisions(SECOND / "tournament") for name in batch["player"]}
    assert players == {name for record in records for name in record.players}


@each_release
def test_its_rule_file_opens(release):
    assert Rules.load(release / "mzansi-rules.yaml") == Rules.load("mzansi:players=4")


def test_a_program_is_asked_as_it_was(enter):
    enter(SECOND)
    agent = load(f"exec:'{sys.executable}' program.py asked.json", seed=1)
    game = Game("mzansi", seed=4)
    for _ in range(5):
        game.play(agent.choose(game))
    agent.close()
    before, now = read_json("request.json"), read_json("asked.json")
    assert before.pop("rules").items() <= now.pop("rules").items()
    assert before.items() <= now.items()


def test_its_request_gets_the_same_reply():
    written = io.BytesIO()
    Server("greedy").serve(io.BytesIO((SECOND / "request.json").read_bytes()), written)
    assert json.loads(written.getvalue()) == read_json(SECOND / "reply.json")
