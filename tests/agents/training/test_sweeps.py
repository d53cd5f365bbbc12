"""`casino train --seeds --vary`: ordinary runs, which fail, stop and resume each on its own."""

import contextlib
import errno
import importlib.util
import json
import os
import shutil
import signal
from pathlib import Path

import psutil
import pytest

from casino_agents import load, train
from casino_agents.training.run.folder import RunFolder
from casino_agents.training.run.overrides import load_config
from casino_agents.training.sweeps import planning, schedule
from casino_agents.training.sweeps.grid import combinations, parse_vary
from casino_env import CasinoError
from tests.helpers.command_line import TINY, casino, sets, train_tiny
from tests.helpers.ray_cluster import Cluster
from tests.helpers.runs import DROPOUT_NETWORK, checkpoint, files, same_runs

SMALL = dict(setting.split("=") for setting in TINY)
# It plays its first move, by which the settings are checked.
FRAGILE_BOT = """
import os
from pathlib import Path

class Bot:
    def choose(self, view):
        if len(view.history) > 3 and Path("fault").exists():
            if Path("fault").read_text() == "die":
                Path("fault").write_text("raise")
                os._exit(9)
            raise KeyError("oops")
        return next(iter(view.legal_moves()))
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def only_planned(monkeypatch):
    monkeypatch.setattr(schedule._Schedule, "run", lambda *_: None)


def configs(sweep):
    return {p.parent.name: load_config(p)[0] for p in sorted(Path(sweep).glob("*/config.yaml"))}


@pytest.mark.parametrize(
    ("argument", "key", "values"),
    [
        ("ppo.clip = 0.1, 0.2,", "ppo.clip", ["0.1", "0.2"]),
        ("network.widths=[8, 8],[4],2", "network.widths", ["[8, 8]", "[4]", "2"]),
        ("league={size: 2, decks: 4},{}", "league", ["{size: 2, decks: 4}", "{}"]),
        ("rules=royal:players=4,target=5,danish", "rules", ["royal:players=4,target=5", "danish"]),
        ("opponents.mcts:simulations=2=0,1", "opponents.mcts:simulations=2", ["0", "1"]),
        ("start_from='a,b',null,o'x,o'y", "start_from", ["'a,b'", "null", "o'x", "o'y"]),
        ('opponents=["a]", b],c', "opponents", ['["a]", b]', "c"]),
    ],
)
def test_values_are_split_at_their_own_commas(argument, key, values):
    assert parse_vary([argument]) == {key: values}


def test_every_combination_gets_a_plain_name_of_its_own():
    names = list(combinations({"start_from": ["../A", "../a", "x:y=1" * 99, "x:y=1" * 98, "é"]}))
    assert names[:2] == ["start_from-..-a", "start_from-..-a-2"] and len(set(names)) == 5
    assert all(len(name) < 90 and not set(name) & set("/:=, é") for name in names)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--vary ppo.clip=0.1,big", "--vary ppo.clip=big: clip must be a number"),
        ("--vary ppo.clipp=0.1", "Did you mean 'clip'"),
        ("--vary opponents=self,gready", "--vary opponents=gready: Unknown agent"),
        ("--set ppo.games=1 --vary opponents.greedy=0,1", "games must be at least 2"),
        ("--vary ppo.games=8,16", "is varied, so --set cannot change it"),
        ('--vary ppo={"games":8},{"clip":0.1}', "'ppo.games' is varied"),
        ('--vary ppo.clip=0.1,0.2 --set ppo={"clip":0.3}', "'ppo.clip' is varied"),
        ("--vary league.size=2,3", "No league is among the opponents"),
        ("--vary precision=fp32,bf16 --set network.hidden=[8]", "Only the default kind"),
        ("--vary ppo.clip=0.1,0.2 --set dmc.epsilon=0", "does not read 'dmc'"),
        ("--vary ppo.clip=0.1,1e-1", "train the same"),
        ("--vary ppo.clip=0.1 --vary ppo.clip=0.2", "varied twice"),
        ("--vary ppo.clip=", "no values"),
        ("--vary ppo.clip", "--vary takes key=value"),
        ("--vary seed=1,2 --seeds 2", "Keep one"),
        ("--seeds 0", "at least 1"),
        ("--seeds 600 --vary ppo.clip=0.1,0.2", "at most 1,000 runs"),
        ("--seeds 2 --set network.custom=__main__:Net", "Move that code"),
        ("--workers 2", "for a sweep"),
    ],
)
def test_every_setting_is_checked_before_anything_is_written(words, message):
    refused = casino("train", "quick", *sets(*TINY), *words.split())
    assert refused.status == 2 and message in refused.err
    assert not list(Path().iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cores", "words", "threads", "at_once"),
    [
        (2, "--seeds 3", {1}, 2),
        (16, "--seeds 5", {3}, 5),
        (16, "--seeds 5 --workers 2", {8}, 2),
        (16, "--seeds 1 --vary network={widths:[8]},{hidden:[8]}", {4}, 4),
        (4, "--seeds 3 --vary threads=1,2", {1, 2}, 2),
    ],
)
def test_runs_get_equal_cores(cores, words, threads, at_once, monkeypatch, only_planned):
    for module in (planning.__name__, schedule.__name__, "casino_agents.training.run.hardware"):
        monkeypatch.setattr(f"{module}.usable_cores", lambda: cores)
    words = [word.replace(":", ": ") for word in words.split()]
    assert casino("train", "quick", *words, *sets("device=cpu", "ppo.games=8")).status == 0
    planned = list(configs("runs/quick").values())
    assert {config.threads for config in planned} == threads
    assert schedule.runs_at_once(planned) == at_once


@pytest.mark.slow
def test_after_a_full_disk_the_advice_works(monkeypatch, only_planned):
    def full(folder, _):
        raise OSError(errno.ENOSPC, "No space left on device", str(folder.config))

    start = ["train", "quick", "--seeds", 1, "--out", "sweep", *sets(*TINY)]
    with monkeypatch.context() as disk:
        disk.setattr(RunFolder, "write_config", full)
        assert "Free some space, and add --resume" in casino(*start).err
    assert casino(*start, "--resume").status == 0 and list(configs("sweep")) == ["seed-0"]


@pytest.mark.slow
def test_resuming_adds_seeds_and_changes_settings_but_not_the_grid(only_planned):
    start = ["train", "quick", "--vary", "ppo.clip=0.1,0.2", *sets(*TINY, "seed=7")]
    assert casino(*start).status == 0
    before = files("runs")
    assert casino(*start, "--resume").status == 0
    for words, message in (
        ("--resume --vary ppo.clip=0.3", "keeps its --vary"),
        ("--resume --vary seed=8,9", "not fewer"),
        ("--resume --set seed=8", "keeps its seeds"),
        ("--resume --set rules=danish", "keeps its rules"),
        ("--resume --set ppo.epochs=0", "--set ppo.epochs: epochs must be"),
        ("", "Add --resume"),
    ):
        assert message in casino("train", "runs/quick", *words.split()).err
    assert files("runs") == before
    Path("runs/quick/ppo.clip-0.1_seed-7/result.json").touch()
    more = ("--seeds", 2, "--set", "budget.seconds=9")
    assert casino("train", "runs/quick", "--resume", *more).status == 0
    assert not list(Path().rglob("result.json"))
    assert {
        name: (float(config.sections["ppo"]["clip"]), config.seed, config.budget.seconds)
        for name, config in configs("runs/quick").items()
    } == {f"ppo.clip-{c}_seed-{s}": (c, s, 9) for c in (0.1, 0.2) for s in (7, 8)}
    Path("runs/quick/sweep.json").write_text('{"format": "casino-env-sweep", "version": 1}')
    assert "damaged" in casino("train", "runs/quick", "--resume").err


@pytest.mark.slow
def test_a_failed_run_stops_no_other_and_resuming_trains_only_what_is_missing():
    Path("bot.py").write_text(FRAGILE_BOT)
    Path("fault").write_text("die")
    grid = ("--seeds", 2, "--vary", "opponents=bot.py:Bot,self")
    failed = casino("train", "quick", "--out", "sweep", *grid, *sets(*TINY))
    assert failed.status == 2 and "2 of 4 runs failed" in failed.err and "oops" in failed.err
    assert "opponents-self_seed-1 " in failed.out and "compare sweep" in failed.out
    train_tiny("alone", "seed=1")
    assert same_runs("alone", "sweep/opponents-self_seed-1")

    Path("fault").unlink()
    shutil.rmtree("sweep/opponents-self_seed-1")
    before = files("sweep/opponents-self_seed-0")
    runs = train("sweep", resume=True, workers=1, trust=True)
    assert [(run.finished, run.config["seed"]) for run in runs] == [(True, s) for s in (0, 0, 1, 1)]
    assert files("sweep/opponents-self_seed-0") == before
    assert same_runs("alone", "sweep/opponents-self_seed-1")


@pytest.mark.slow
def test_ctrl_c_saves_every_run_and_leaves_no_process(capfd):
    before, seen = set(psutil.Process().children(recursive=True)), []

    def interrupt(progress):
        if not seen:
            signal.raise_signal(signal.SIGINT)
        seen.append(progress)

    endless = SMALL | {"budget.decisions": 10**12, "checkpoint_seconds": 10**6}
    with pytest.raises(KeyboardInterrupt):
        train(out="sweep", overrides=endless, seeds=2, workers=1, callback=interrupt)
    assert set(psutil.Process().children(recursive=True)) <= before
    assert [at.decisions for at in seen] == [256 * (i + 1) for i in range(len(seen))]
    assert checkpoint("sweep/seed-0").training["decisions"] == seen[-1].decisions
    assert os.listdir("sweep/seed-1") == ["config.yaml"]  # noqa: PTH208
    printed = "".join(capfd.readouterr()).splitlines()
    assert not [line for line in printed if not line.startswith("casino-env: compiling")]


@pytest.mark.slow
@pytest.mark.skipif(importlib.util.find_spec("ray") is None, reason="needs the ray extra")
@pytest.mark.skipif(os.name != "posix", reason="sends signals")
def test_on_ray_runs_take_their_files_along_and_end_as_they_do_here(monkeypatch):
    Path("net.py").write_text(DROPOUT_NETWORK)
    Path("bot.py").write_text(FRAGILE_BOT)
    settings = SMALL | {"network.custom": "net.py:Net", "evaluation.baselines": "bot.py:Bot"}
    Path("mine.py").write_text("from casino_agents.training.algorithms.ppo import PPO")
    settings |= {"snapshot_every": 256, "algorithm": "mine.py:PPO"}
    alone = train(out="alone", overrides=settings)
    with contextlib.closing(Cluster()) as cluster, monkeypatch.context() as patch:
        for name, value in cluster.environment.items():
            patch.setenv(name, value)
        cluster.add_node(1)
        with pytest.raises(CasinoError, match="needs 2 of the 1 CPUs"):
            train(out="sweep", overrides=settings | {"threads": 2}, seeds=2, ray=cluster.address)
        train(
            "sweep/seed-0",
            resume=True,
            trust=True,
            overrides={"threads": 1},
            callback=lambda _: False,
        )
        resumed, new = train(
            "sweep", resume=True, trust=True, overrides={"threads": 1}, ray=cluster.address
        )
    assert same_runs("alone", resumed.folder) and new.finished
    assert (resumed.margins, resumed.config) == (alone.margins, alone.config)
    assert [row["decisions"] for row in resumed.metrics()] == [0, 256, 512]
    assert len(files(new.folder / "snapshots")) == 2
    here = f"{Path('net.py').absolute()}:Net"
    assert load(f"{new.folder}:trust=true").code == here
    assert json.loads((new.folder / "result.json").read_text())["hardware"]["threads"] == 1
