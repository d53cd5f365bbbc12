"""Training by two real processes, which meet on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers.command_line import casino, train_tiny
from tests.helpers.paths import ROOT
from tests.helpers.runs import DROPOUT_NETWORK, checkpoint, curves, same_runs

LOOPBACK = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "MASTER_ADDR": "127.0.0.1"}

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback"),
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def test_two_ranks_train_stop_and_fail_as_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.py").write_text(DROPOUT_NETWORK)
    shared = LOOPBACK | {"MASTER_PORT": free_port(), "WORLD_SIZE": "2", "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "tests.helpers.rank"]
    ranks = [subprocess.Popen(command, env=shared | {"RANK": rank}) for rank in "01"]
    try:
        assert [rank.wait(300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    leader, other = (json.loads(Path(f"rank-{rank}.json").read_text()) for rank in (0, 1))

    for name, note in other.items():
        assert note["out"] == note["err"] == "", name
        for key in ("status", "updates", "weights"):
            assert note.get(key) == leader[name].get(key), (name, key)
    assert len({*leader["unbroken"]["decks"], *other["unbroken"]["decks"]}) == 17
    assert [step for step, _ in curves("unbroken")["loss/policy"]] == [136, 272, 408, 544, 680]
    assert "2 ranks on cpu" in leader["unbroken"]["out"]
    assert same_runs("unbroken", "stopped")

    endings = {
        "unbroken": (0, 5, "Trained for 680 decisions"),
        "stopped": (143, 3, "Stopped and saved"),
        "seconds": (0, 3, "Trained for 408 decisions"),
        "exploit": (0, 5, "Points a deal against greedy"),
        "bot": (2, 2, "Rank 1 failed. Bad move."),
        "disk": (2, 3, "No space left"),
        "nan": (2, 2, "not numbers"),
        "typo": (2, None, "Did you mean 'games'"),
        "unlike": (2, None, "The ranks differ"),
        "dead": (2, 2, "Another rank stopped"),
    }
    for name, (status, updates, message) in endings.items():
        note = leader[name]
        assert (note["status"], note.get("updates")) == (status, updates), name
        assert message in note["out"] + note["err"], name

    # One process goes on with the games of two.
    for name in ("bot", "disk", "nan", "dead"):
        assert checkpoint(name).training["updates"] == 2
    alone = casino("train", "dead", "--resume")
    assert alone.status == 0 and "warning" not in alone.err
    decks = checkpoint("dead").extra["games.deck_key"].tolist()
    assert (decks[::2], decks[1::2]) == (leader["unbroken"]["decks"], other["unbroken"]["decks"])


def test_torchrun_passes_our_flags_on_and_resumes_the_run_of_one_process(tmp_path):
    train_tiny(tmp_path, "device=cpu")
    decks = checkpoint(tmp_path).extra["games.deck_key"].tolist()
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", free_port()]
    ours = ["quick", "--out", tmp_path, "--resume", "--set", "budget.decisions=1024"]
    finished = subprocess.run(
        [*torchrun, ROOT / "train.py", *ours],
        env=LOOPBACK,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.count("Resuming") == finished.stdout.count("The model is") == 1
    assert checkpoint(tmp_path).extra["games.deck_key"].tolist() == decks
    assert [step for step, _ in curves(tmp_path)["loss/policy"]] == [256, 512, 768, 1024]


def test_rank_variables_without_torchrun_are_explained(monkeypatch):
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.delenv("MASTER_ADDR", raising=False)
    refused = casino("train", "quick")
    assert refused.status == 2 and "Start them with torchrun" in refused.err
