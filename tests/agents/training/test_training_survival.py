"""Runs that are stopped, killed or out of disk go on as if nothing had happened."""

import itertools
import re
import runpy
import shutil
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

from casino_agents import load
from casino_agents.network.pytorch.kinds import PreviewNetwork
from casino_agents.network.pytorch.saving import load_network, write_network
from casino_agents.storage.models import read_model
from casino_agents.storage.runs import read_checkpoint
from casino_agents.training.run import loop
from casino_agents.training.run.learner import Learner
from casino_agents.training.run.overrides import load_config
from casino_agents.training.selfplay.tables import Tables
from casino_agents.training.selfplay.torch_rollout import collect
from casino_env import Rules
from tests.helpers.command_line import TINY, casino, sets, train_tiny
from tests.helpers.paths import DATA, ROOT
from tests.helpers.runs import (
    DROPOUT_NETWORK,
    before_updates,
    checkpoint,
    curves,
    files,
    same_runs,
    same_weights,
    weights,
)

pytestmark = pytest.mark.slow

OLD_RUN = DATA / "run-v1"
# A checkpoint with games in progress, as their version 1 stored them. Never make it again.
RUN_WITH_GAMES = DATA / "games-v1"
TEN_UPDATES = ("ppo.games=16", "ppo.steps=7", "ppo.minibatch=50", "budget.decisions=1120")
UNRATED = "evaluation.baselines=[]"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "settings",
    [
        (),
        (f"opponents=[self, greedy, random, 'mcts:simulations=2', '{OLD_RUN}:temperature=1']",),
        ("opponents.league=3", "snapshot_every=350", "league={size: 2, decks: 2}"),
        ("ppo.critic=all_hands", "ppo.magnet=1", "ppo.epochs=2"),
        ("rules_mix=['classic:players=3', 'mzansi:players=4', royal]", "opponents.greedy=1"),
        ("episode=match", "opponents.greedy=3"),
        ("episode=match", "reward=win", "rules.target=5"),
        ("network.custom=net.py:Net",),
        ("network.hidden=[8]",),
        (
            "threads=2",
            "precision=bf16",
            "ppo.games=64",
            "ppo.minibatch=448",
            "budget.decisions=4480",
        ),
    ],
    ids=lambda settings: " ".join(settings)[:30],
)
def test_a_run_that_sigterm_stops_resumes_to_the_unbroken_weights(settings, monkeypatch):
    Path("net.py").write_text(DROPOUT_NETWORK)
    settings = (*TEN_UPDATES, UNRATED, *settings)
    train_tiny("unbroken", *settings)

    def terminate_twice():
        signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGTERM)

    before_updates(monkeypatch, (1, 7), terminate_twice)
    first = casino("train", "quick", "--out", "run", *sets(*TINY, *settings))
    assert first.status == 143 and re.search(
        "Stopped and saved after (112|448) decisions", first.out
    )
    assert [casino("train", "run", "--resume", "--trust").status for _ in range(2)] == [143, 0]
    assert same_runs("unbroken", "run")


def test_what_was_logged_after_the_checkpoint_leaves_the_curve(monkeypatch):
    settings = (*TEN_UPDATES, "evaluation.times=5", "evaluation.baselines=greedy")
    train_tiny("unbroken", *settings)
    before_updates(monkeypatch, (4, 8), lambda: sys.exit(9))
    times = itertools.count(2e9, -1)  # a clock that was set back must not reorder the files
    monkeypatch.setattr(time, "time", lambda: next(times))
    assert casino("train", "quick", "--out", "run", *sets(*TINY, *settings)).status == 9
    assert checkpoint("run").training["updates"] == 0
    with max(Path("run/logs").glob("events.*")).open("ab") as file:
        file.write(b"\x20\0\0\0\0")  # half an event
    assert casino("train", "run", "--resume", "--set", "checkpoint_seconds=0").status == 9
    assert checkpoint("run").training["updates"] == 7
    assert casino("train", "run", "--resume").status == 0
    assert same_runs("unbroken", "run")
    assert [step for step, _ in curves("run")["margin/greedy"]] == list(range(0, 1121, 224))


@pytest.mark.parametrize(
    "rules", ["common", "danish:players=3", "royal:next_dealer=loser", "mzansi:players=4,target=30"]
)
@pytest.mark.parametrize("forced", [False, True])
def test_games_are_restored_at_any_decision_of_a_match(rules, forced, monkeypatch):
    monkeypatch.setattr("casino_agents.training.selfplay.tables.TABLE_SIZE", 20)
    torch.manual_seed(0)
    policy = PreviewNetwork((4,), (4,))

    def tables(seed):
        return Tables(
            {Rules.load(rules): 1},
            {None: 1, load("random"): 1},
            64,
            seed,
            "match",
            ask_forced=forced,
        )

    original, unfinished = tables(0), 0
    for _ in range(6):
        saved, copy = original.save(), tables(100)
        assert copy.restore(saved)
        unfinished += (saved["actions"][:, 0] >= 0).sum()
        rollouts = []
        for each in (original, copy):
            torch.manual_seed(1)
            rollouts.append(collect(policy, each, 17))
        for name in ("rewards", "ended", "values", "slots"):
            assert torch.equal(*(getattr(rollout, name) for rollout in rollouts))
        np.testing.assert_equal(original.save(), copy.save())
    assert unfinished and saved["deal"].any()


def test_a_checkpoint_without_games_resumes():
    shutil.copytree(OLD_RUN, "run")
    resumed = casino("train", "run", "--resume", "--set", "budget.decisions=21504")
    assert resumed.status == 0 and "warning" not in resumed.err
    steps = "adam.step.network.logit.weight"
    assert checkpoint("run").extra[f"state.{steps}"] == checkpoint(OLD_RUN).extra[steps] + 4


def test_stored_games_replay_in_this_release():
    stored = read_checkpoint(RUN_WITH_GAMES / "checkpoint.safetensors")
    learner = Learner(load_config(RUN_WITH_GAMES / "config.yaml")[0], stored)
    restored, extra = (
        learner.algorithm.state_dict() | learner.gather_games(),
        checkpoint(RUN_WITH_GAMES).extra,
    )
    assert "games.deck_key" in extra and same_weights(extra, {key: restored[key] for key in extra})


def rewrite_checkpoint(training, extra):
    model = read_model("run/checkpoint.safetensors")
    write_network(model.path, load_network(model), [model.rules], training, extra)


@pytest.mark.parametrize(
    ("key", "damage"),
    [
        ("dealer", lambda tensor: tensor + 100),
        ("deck_key", lambda tensor: tensor + 1),
        ("move.card", lambda tensor: -tensor),
        ("actions", lambda tensor: tensor + 1000),
        ("score", lambda tensor: tensor + 1),
        ("rewards", lambda tensor: tensor[:3]),
    ],
)
def test_damaged_games_are_replaced_with_a_warning(key, damage):
    train_tiny("run", UNRATED)
    stored = checkpoint("run")
    stored.extra[f"games.{key}"] = damage(stored.extra[f"games.{key}"])
    rewrite_checkpoint(stored.training, stored.extra)
    resumed = casino("train", "run", "--resume", "--set", "budget.decisions=768")
    assert resumed.status == 0 and "cannot be replayed" in resumed.err


@pytest.mark.parametrize("version", ["games_version", "checkpoint_version"])
def test_a_checkpoint_from_a_later_release_is_refused(version):
    train_tiny("run", UNRATED)
    stored = checkpoint("run")
    rewrite_checkpoint(stored.training | {version: 99}, stored.extra)
    assert "Upgrade casino-env" in casino("train", "run", "--resume").err


@pytest.mark.parametrize("change", ["ppo.games=20", "opponents.greedy=1", "seed=1"])
def test_other_seating_deals_new_games(change):
    train_tiny("run", UNRATED)
    keys = set(checkpoint("run").extra["games.deck_key"].tolist())
    resumed = casino("train", "run", "--resume", *sets("budget.decisions=600", change))
    assert resumed.status == 0 and "warning" not in resumed.err
    assert keys.isdisjoint(checkpoint("run").extra["games.deck_key"].tolist())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["checkpoint", "model", "000000000448", "events", "config"])
def test_a_full_disk_stops_the_run_and_loses_nothing(name, monkeypatch):
    settings = (*TEN_UPDATES, UNRATED, "snapshot_every=448", "checkpoint_seconds=0")
    train_tiny("unbroken", *settings)
    real_open = Path.open

    def open_full(path, mode="r", *more, **options):
        if mode in ("wb", "ab") and name in path.name:
            real_open(path, mode).close()
            path = Path("/dev/full")
        return real_open(path, mode, *more, **options)

    with monkeypatch.context() as disk:
        before_updates(disk, [4], lambda: disk.setattr(Path, "open", open_full))
        if name == "config":
            before_updates(disk, [5], lambda: sys.exit(9))
        stopped = casino("train", "quick", "--out", "run", *sets(*TINY, *settings))
        if name == "config":
            stopped = casino("train", "run", "--resume", "--set", "ppo.clip=0.1")
    error = stopped.err.splitlines()[-1]
    assert stopped.status == 2 and name in error and "No space left" in error
    assert "Free some space, and add --resume" in error
    assert checkpoint("run").training["updates"] in (3, 4) and weights("run")
    assert not list(Path("run").rglob("*.partial"))
    assert casino("train", "run", "--resume").status == 0
    assert same_runs("unbroken", "run")


def test_a_network_that_diverges_keeps_the_last_good_checkpoint(monkeypatch):
    settings = (*TEN_UPDATES, UNRATED, "checkpoint_seconds=0", "snapshot_every=112")
    train_tiny("unbroken", *settings)
    with loop.new_run(
        *load_config(ROOT / "configs/quick.yaml", TINY + settings), Path("run")
    ) as run:
        weight = run.learner.algorithm.player().head.weight
        before_updates(monkeypatch, [4], lambda: weight.data.fill_(np.inf))
        with pytest.raises(ValueError, match="not numbers"):
            loop.train(run)
    assert checkpoint("run").training["updates"] == len(files("run/snapshots")) == 3
    assert casino("train", "run", "--resume").status == 0
    assert same_runs("unbroken", "run")


def test_resuming_clears_up_after_a_kill_between_the_last_checkpoint_and_its_model():
    train_tiny("run", "snapshot_every=256")
    last = weights("run")
    shutil.copy("run/snapshots/000000000256.safetensors", "run/model.safetensors")
    for name in (".model.safetensors.1.partial", "snapshots/.000000000768.safetensors.2.partial"):
        Path("run", name).touch()
    assert "spent its budget" in casino("train", "run", "--resume").out
    assert same_weights(last, weights("run"))
    assert not list(Path("run").rglob("*.partial"))


def test_a_run_killed_before_it_wrote_its_config_leaves_its_folder_free():
    Path("run").mkdir()
    for name in (".lock", ".origin", ".config.yaml.1.partial"):
        Path("run", name).touch()
    train_tiny("run", UNRATED)
    assert not list(Path("run").rglob("*.partial"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_run_survives_sigkill():
    survive = runpy.run_path(str(ROOT / "benchmarks" / "training_kills.py"))["survive"]
    settings = ["opponents=[self, greedy]", UNRATED, "budget.decisions=1e5"]
    survive(Path(), ["save", "training"], settings, seed=0)
