"""A stored run is data, belongs to the config that made it, and keeps the settings that it had."""

import json
import shlex
import shutil
from functools import partial
from pathlib import Path

import pytest

from casino_agents import train
from casino_agents.shipped import MODELS
from casino_agents.storage.files import sha256_of
from casino_agents.training.sweeps import schedule
from casino_env import CasinoError
from tests.helpers.command_line import TINY, casino, sets, train_tiny
from tests.helpers.paths import RELEASE_2
from tests.helpers.runs import DROPOUT_NETWORK, before_updates, checkpoint, files

pytestmark = pytest.mark.slow

UNRATED = "evaluation.baselines=[]"
MORE = sets("budget.decisions=768")
CODE = "open('RAN', 'w').close()\ndef pay(step): return step.margins\n"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def contents(folder):
    return {path: data for path, data in files(folder).items() if path.name != ".lock"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("reward: margin", "reward: theirs.py:pay"),
        ("reward: margin", "reward: theirs:pay"),
        ("algorithm: ppo", "algorithm: theirs.py:PPO"),
        ("opponents:\n  self:", "opponents:\n  theirs.py:Bot:"),
        ("opponents:\n  self:", "opponents:\n  search:model=theirs.py:Net:"),
        ("opponents:\n  self:", "opponents:\n  mix:greedy+theirs.py:Bot:"),
        ("partners:\n  self:", "partners:\n  theirs.py:Bot:"),
        ("baselines: []", "baselines: ['exec:python theirs.py']"),
        ("start_from: null", "start_from: theirs.py:Net"),
    ],
)
def test_resuming_runs_no_code_that_only_the_folder_names(old, new):
    Path("theirs.py").write_text(CODE)
    train_tiny("run", UNRATED, "rules=mzansi:players=4")
    edit("run/config.yaml", old, new)
    for words in (["run"], ["run/config.yaml"], ["quick", "--out", "run"]):
        refused = casino("train", *words, "--resume", *MORE)
        assert refused.status == 2 and "theirs" in refused.err and "--trust" in refused.err
    assert not Path("RAN").exists()


@pytest.mark.parametrize(
    "words",
    [["run", "--trust"], ["run", "--set", "reward=./own.py:pay"], ["own.yaml", "--out", "run"]],
)
def test_code_runs_if_it_is_trusted_or_named(words):
    Path("own.py").write_text(CODE)
    Path("own.yaml").write_text("reward: own.py:pay")
    train_tiny("run", UNRATED, config="own.yaml")
    assert casino("train", *words, "--resume", *MORE).status == 0


def test_a_finished_run_takes_a_new_setting_only_if_it_trains_on():
    train_tiny("run", UNRATED)
    before = contents("run")
    for setting in (
        "ppo.clip=0.5",
        "seed=1",
        "budget.decisions=256",
        "reward=win",
        "evaluation.times=5",
    ):
        refused = casino("train", "run", "--resume", "--set", setting)
        assert refused.status == 2 and "has finished" in refused.err
    assert contents("run") == before
    edit("run/config.yaml", "clip: 0.2", "clip: 0.1")
    assert "never train with this ppo.clip" in casino("train", "run", "--resume").err
    assert (
        train("run", resume=True, overrides={"budget.decisions": 768}).config["ppo"]["clip"] == 0.1
    )


def test_a_sweep_is_not_relabelled():
    shutil.copytree(RELEASE_2 / "sweep", "sweep")
    before = contents("sweep")
    for setting, message in [("ppo.clip=0.1", "has finished"), ("ppo.entropy=1", "is varied")]:
        refused = casino("train", "sweep", "--resume", "--set", setting)
        assert refused.status == 2 and message in refused.err
    assert contents("sweep") == before
    runs = train("sweep", resume=True, overrides={"checkpoint_seconds": 7})
    assert [run.config["checkpoint_seconds"] == 7 for run in runs] == [False] * 3 + [True]


@pytest.mark.parametrize("origin", ["as it is", "the name alone"])
def test_a_config_resumes_its_own_run_and_never_a_namesakes(origin):
    for name, entropy in (("calm", 0.1), ("wild", 0.4), ("other", 0.3)):
        Path(name).mkdir()
        Path(name, "ppo.yaml").write_text(f"ppo: {{entropy: {entropy}}}")
    small = sets(*TINY, UNRATED)
    for name, out in (("calm", "runs/ppo"), ("wild", "runs/ppo-2")):
        assert casino("train", f"{name}/ppo.yaml", *small).status == 0
        if origin == "the name alone":
            Path(out, ".origin").write_text("ppo")
    before = files("runs/ppo-2")
    assert casino("train", "calm/ppo.yaml", "--resume", *small, *MORE).status == 0
    assert checkpoint("runs/ppo").training["decisions"] == 768
    outs = [[]] + [["--out", "runs/ppo-2"]] * (origin == "as it is")
    for out in outs:
        refused = casino("train", "other/ppo.yaml", "--resume", *out, *small, *MORE)
        assert refused.status == 2 and "was not made from" in refused.err
    assert files("runs/ppo-2") == before


def test_a_config_resumes_the_run_that_has_its_overrides():
    for entropy in (0.1, 0.3):
        assert casino("train", "quick", *sets(*TINY, UNRATED, f"ppo.entropy={entropy}")).status == 0
    newest = files("runs/quick-2")
    again = casino("train", "quick", *sets(*TINY, UNRATED, "ppo.entropy=1e-1"), "--resume", *MORE)
    assert again.status == 0 and checkpoint("runs/quick").training["decisions"] == 768
    assert files("runs/quick-2") == newest


def test_a_folder_with_a_users_config_is_no_run():
    Path("mine").mkdir()
    Path("mine/config.yaml").write_text("seed: 1  # a note")
    before = files(".")
    for words in (
        ["mine"],
        ["mine", "--resume"],
        ["mine/config.yaml", "--resume", "--out", "mine"],
    ):
        refused = casino("train", *words, *sets(*TINY))
        assert refused.status == 2 and "no run" in refused.err
    assert "no run" in casino("exploit", "greedy", "--resume", "--out", "mine").err
    assert files(".") == before


def test_a_sweep_takes_its_algorithm_from_a_new_place_and_never_the_old(monkeypatch):
    monkeypatch.setattr(schedule._Schedule, "run", lambda *_: None)
    for name in ("old.py", "new.py"):
        Path(name).write_text("from casino_agents.training.algorithms.ppo import PPO")
    train("quick", out="sweep", seeds=1, overrides={"algorithm": "old.py:PPO", "ppo.games": 8})
    Path("old.py").write_text(CODE)
    assert casino("train", "sweep", "--resume", "--set", "algorithm=new.py:PPO").status == 0
    assert "new.py:PPO" in Path("sweep/seed-0/config.yaml").read_text()
    assert not Path("RAN").exists()


def test_the_commands_that_are_printed_for_other_commands_work():
    def paste(text, verb):
        line = next(line for line in text.splitlines() if f"casino {verb} " in line)
        return shlex.split(line[line.index(f"casino {verb} ") :])[1:]

    Path("net.py").write_text(DROPOUT_NETWORK)
    own = sets(*TINY, UNRATED, "network.custom=net.py:Net")
    trained = casino("train", "quick", "--seeds", 1, "--out", "sweep", *own)
    assert paste(trained.out, "compare") == ["compare", "sweep", "--trust"]
    assert casino("exploit", "greedy", "--search-deals", 0, "--out", "x", *sets(*TINY)).status == 0
    Path("x/model.safetensors").unlink()
    words = paste(casino("compare", "x").err, "exploit")
    assert casino(*words, "--search-deals", 0).status == 0 and Path("x/model.safetensors").exists()


def test_exploit_names_the_model_that_it_played(monkeypatch):
    shutil.copy(MODELS / "v2" / "classic.safetensors", "model.safetensors")
    played = sha256_of(Path("model.safetensors"))
    replace = partial(shutil.copy, MODELS / "v2" / "general.safetensors", "model.safetensors")
    before_updates(monkeypatch, [1], replace)
    casino("exploit", "model.safetensors", "--search-deals", 0, "--out", "x", *sets(*TINY))
    assert json.loads(Path("x/exploit.json").read_text())["model_sha256"] == played


def test_a_config_finds_its_run_after_a_move_and_says_if_it_was_edited(monkeypatch):
    Path("a").mkdir()
    Path("a/c.yaml").write_text("seed: 1")
    train_tiny("a/runs/one", UNRATED, config="a/c.yaml")
    monkeypatch.chdir(Path("a").rename("b"))
    Path("c.yaml").write_text("seed: 2")
    resumed = casino("train", "c.yaml", "--resume", *MORE)
    assert resumed.status == 0 and "has changed since" in resumed.err
    assert checkpoint("runs/one").training["seed"] == 1


def test_train_and_exploit_keep_out_of_each_others_folders():
    train_tiny("run", "evaluation.baselines=greedy")
    assert casino("exploit", "greedy", "--search-deals", 0, "--out", "x", *sets(*TINY)).status == 0
    Path("x/exploit.json").unlink()
    before = files(".")
    assert "holds a run" in casino("exploit", "greedy", "--resume", "--out", "run").err
    with pytest.raises(CasinoError, match="casino exploit"):
        train("x", resume=True, overrides={"budget.decisions": 768})
    assert files(".") == before


def test_exploit_heeds_or_refuses_its_flags_on_resuming():
    again = "exploit", "greedy", "--search-deals", 0, "--out", "run"
    assert casino(*again, *sets(*TINY, "budget={seconds: 0.001}")[2:]).status == 0
    for flags in (["--rules", "royal"], ["--start-from", "pretrained"], ["--seed", 5]):
        refused = casino(*again, "--resume", *flags)
        assert refused.status == 2 and refused.err.startswith(f"error: {flags[0]}: ")
    assert "Keep one" in casino(*again, "--resume", "--seed", 1, "--set", "seed=2").err
    seconds = checkpoint("run").training["seconds"] + 0.05
    assert casino(*again, "--resume", "--seconds", seconds, "--deals", 40).status == 0
    result = json.loads(Path("run/exploit.json").read_text())
    assert result["decks"] == 20 and result["training"]["seconds"] >= seconds
