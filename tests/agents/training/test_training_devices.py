"""Stepping in threads beside the network, and training on a GPU."""

import threading
from pathlib import Path

import pytest
import torch

from casino_agents import AfterstateNetwork, judge, load
from casino_agents.training.run import hardware
from casino_agents.training.run.config import Config, ready_configs
from casino_agents.training.run.overrides import load_config
from casino_agents.training.run.sections import own_section
from casino_agents.training.selfplay import tables, torch_rollout
from casino_agents.training.selfplay.team import Team
from casino_agents.training.sweeps import schedule
from casino_env import CasinoError, Game, Rules
from tests.helpers.command_line import ON_PREVIEWS, TINY, casino, sets, train_tiny
from tests.helpers.runs import checkpoint, same_runs

EVERYTHING = (
    *("ppo.games=60", "budget.decisions=1920", "ppo.minibatch=200", "rules_mix=[classic, mzansi]"),
    *("opponents=[self, greedy, league, 'mcts:simulations=2']", "snapshot_every=900"),
    *("league.decks=2", "ppo.critic=all_hands", "ppo.magnet=1", "evaluation.baselines=[]"),
)


@pytest.fixture(autouse=True)
def small_tables_in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "TABLE_SIZE", 10)
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("more", [(), ("ppo.critic=view", "opponents=[self, greedy, league]")])
def test_stepping_threads_change_no_result(more):
    for threads in (0, 3):
        train_tiny(f"threads-{threads}", *EVERYTHING, *more, f"stepping_threads={threads}")
    assert same_runs("threads-0", "threads-3")


def test_one_half_is_stepped_while_the_other_is_judged(monkeypatch):
    """The first half's step and the second half's judgement wait for each other."""
    meeting, judged = threading.Barrier(2, timeout=60), []
    games = tables.Tables({Rules(): 1}, {None: 1}, 8, seed=0)
    step = (table := games.halves[0][0]).step

    def judge_and_meet(network, decisions):
        judged.append(decisions)
        if len(judged) == 2:
            meeting.wait()
        return judge(network, decisions)

    monkeypatch.setattr(torch_rollout, "judge", judge_and_meet)
    monkeypatch.setattr(table, "step", lambda actions: (meeting.wait(), step(actions))[1])
    assert torch_rollout.collect(AfterstateNetwork(), games, 1, threads=2).slots.shape == (1, 8)


def test_a_bots_error_in_a_thread_stops_the_run():
    Path("bot.py").write_text(
        "class Bot:\n def choose(self, view):\n"
        "  return next(view.legal_moves()) if len(view.hand) > 2 else 'nonsense'\n"
    )
    settings = sets(*TINY, "opponents=bot.py:Bot", "stepping_threads=2", *ON_PREVIEWS)
    stopped = casino("train", "quick", "--out", "run", *settings)
    assert stopped.status == 2 and "nonsense" in stopped.err
    assert checkpoint("run").training["updates"] == 0


def test_ranks_share_out_a_machines_gpus_and_cores(monkeypatch):
    chosen, team = [], Team()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", chosen.append)
    monkeypatch.setattr(hardware, "_why_unusable", lambda device: None)
    monkeypatch.setattr(hardware, "usable_cores", lambda: 32)
    team.size, team.local_size, team.local_rank = 4, 2, 1
    device = hardware.claim_device(Config(device="cuda"), team)
    assert (device, chosen) == (torch.device("cuda:1"), [1])
    for where, expected in ((device, (4, 1, 15)), (torch.device("cpu"), (1, 8, 8))):
        assert hardware.plan_threads(Config(), team, where) == expected
    with pytest.raises(CasinoError, match="its own GPU"):
        hardware.claim_device(Config(device="cuda:0"), team)
    team.local_rank = 2
    with pytest.raises(CasinoError, match="one rank for each GPU"):
        hardware.claim_device(Config(device="cuda"), team)


@pytest.mark.parametrize(
    ("setting", "taken"),
    [
        ("seed=1", False),
        ("algorithm=dmc", False),
        ("ppo.minibatch=16384", True),
        ("network.widths=[512,256]", True),
        ("network.hidden=[16]", True),
        ("precision=bf16", True),
    ],
)
def test_auto_takes_a_gpu_only_for_work_that_the_kernels_do_worse(setting, taken, monkeypatch):
    config = own_section(load_config(ready_configs()["quick"], [setting, "threads=1"])[0])[2]
    monkeypatch.setattr(schedule, "usable_cores", lambda: 4)
    for available in (False, True):
        monkeypatch.setattr(torch.cuda, "is_available", lambda there=available: there)
        assert hardware.wants_gpu(config) == (available and taken)
        assert schedule.runs_at_once([config]) == (1 if available and taken else 4)


def test_a_gpu_without_kernels_is_passed_over_unless_it_was_asked_for(monkeypatch):
    def no_kernel():
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging...")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "_lazy_init", no_kernel)
    if torch.cuda.is_initialized():
        pytest.skip("a real GPU has started")
    trained = train_tiny("run", "device=auto", *ON_PREVIEWS)
    assert "no kernel image is available). Training on the CPU" in trained.err
    refused = casino("train", "quick", "--set", "device=cuda")
    assert refused.status == 2 and "Install a build for that GPU" in refused.err


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_a_run_trains_on_a_gpu_and_resumes_on_either_device():
    assert "on cuda:0" in train_tiny("run", *EVERYTHING, "device=cuda", config="gpu").out
    for updates, device in ((5, "cpu"), (6, "cuda")):
        more = sets(f"device={device}", f"budget.decisions={480 * updates}")
        resumed = casino("train", "run", "--resume", *more)
        assert resumed.status == 0 and "warning" not in resumed.err
        assert checkpoint("run").training["updates"] == updates
    game = Game(seed=0)
    assert load("./run").choose(game) in game.legal_moves()


def test_a_users_bot_stays_on_the_thread_that_made_it():
    Path("bot.py").write_text(
        "import threading\nclass Bot:\n def choose(self, view):\n"
        "  assert threading.current_thread() is threading.main_thread()\n"
        "  return next(view.legal_moves())\n"
    )
    train_tiny("run", "opponents=bot.py:Bot", "threads=3")
    assert checkpoint("run").training["updates"] == 2
