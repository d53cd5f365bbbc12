"""Runs under closed pipes and terminals, beside readers on Windows, and without NCCL."""

import contextlib
import os
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from torch import distributed

from casino_agents.cli import main
from casino_agents.storage.files import write_atomically
from casino_agents.training.run import loop
from casino_agents.training.run.logs import Logs
from casino_agents.training.run.ranks import Ranks
from casino_env import CasinoWarning
from tests.helpers.command_line import TINY, casino, sets, train_tiny
from tests.helpers.runs import checkpoint, same_runs

UNRATED = "evaluation.baselines=[]"
TRAIN = ["train", "quick", "--out", "run", *sets(*TINY, UNRATED)]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs terminals and SIGHUP")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("kind", ["pipe", "openpty"])
def test_a_run_whose_output_is_closed_saves_and_resumes(kind):
    reader, writer = getattr(os, kind)()
    os.close(reader)
    with (
        os.fdopen(writer, "w") as closed,
        contextlib.redirect_stdout(closed),
        contextlib.redirect_stderr(closed),
        pytest.raises(SystemExit) as stop,
    ):
        main(TRAIN)
    assert stop.value.code == 141 and checkpoint("run").training["updates"] == 1
    assert casino("train", "run", "--resume").status == 0
    train_tiny("unbroken", UNRATED)
    assert same_runs("unbroken", "run")


@posix_only
@pytest.mark.parametrize(("handler", "status"), [(signal.SIG_DFL, 129), (signal.SIG_IGN, 0)])
def test_a_hangup_saves_the_run_unless_under_nohup(handler, status, monkeypatch):
    add = Logs.add

    def hang_up(logs, scalars, step):
        if step:
            assert signal.getsignal(signal.SIGHUP) != signal.SIG_DFL
            signal.raise_signal(signal.SIGHUP)
        add(logs, scalars, step)

    monkeypatch.setattr(loop.Logs, "add", hang_up)
    before = signal.signal(signal.SIGHUP, handler)
    try:
        assert casino(*TRAIN).status == status
    finally:
        signal.signal(signal.SIGHUP, before)
    assert checkpoint("run").training["updates"] == (1 if status else 2)


def test_a_resume_takes_abandoned_points_out_of_the_files():
    for first, steps in ((0, (0, 10, 20, 30)), (21, (25, 35)), (11, (15,))):
        logs = Logs(Path("logs"), first)
        for step in steps:
            logs.add({f"rare/{step}": 1.0}, step)
    files = sorted(Path("logs").glob("events.*"))
    events = [event for file in files for event in LegacyEventFileLoader(str(file)).Load()]
    assert [event.step for event in events if event.HasField("summary")] == [0, 10, 15]


def hold_open(monkeypatch, name, tries):
    """Make replacing a file fail as it does on Windows while somebody reads it."""
    replace, left = Path.replace, iter(range(tries))

    def replace_unless_open(source, target):
        if target.name == name and target.exists() and next(left, None) is not None:
            error = PermissionError(13, "Access is denied")
            error.winerror = 5
            raise error
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    monkeypatch.setattr(time, "sleep", lambda _: None)


def test_a_save_waits_for_a_reader_and_then_goes_beside_the_file(monkeypatch):
    def contents():
        return {path.name: path.read_bytes() for path in Path().iterdir()}

    write_atomically(Path("file"), b"1")
    hold_open(monkeypatch, "file", 10)
    with pytest.warns(CasinoWarning, match="Another program has"):
        write_atomically(Path("file"), b"2")
    assert contents() == {"file": b"1", "file.new": b"2"}
    write_atomically(Path("file"), b"3")
    assert contents() == {"file": b"3"}


def test_a_model_that_is_held_open_does_not_end_the_run(monkeypatch):
    hold_open(monkeypatch, "model.safetensors", 10**6)
    finished = casino(*TRAIN)
    assert finished.status == 0 and "model.safetensors.new" in finished.err
    assert checkpoint("run").training["updates"] == 2


@pytest.mark.parametrize(("available", "group"), [(True, "nccl"), (False, None)])
def test_tensors_on_a_gpu_go_by_gloo_without_nccl(available, group, monkeypatch):
    monkeypatch.setattr(distributed, "get_rank", lambda: 0)
    monkeypatch.setattr(distributed, "get_world_size", lambda: 2)
    monkeypatch.setattr(distributed, "is_nccl_available", lambda: available)
    monkeypatch.setattr(distributed, "new_group", lambda backend: backend)
    assert Ranks()._group(SimpleNamespace(is_cuda=True)) == group  # None is the gloo group
