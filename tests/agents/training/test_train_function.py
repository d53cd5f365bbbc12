"""`casino_agents.train` does what the command does, and leaves its caller alone."""

import json
import random
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

from casino_agents import load, train
from casino_env import CasinoError, Rules
from tests.helpers.command_line import TINY, casino, sets, train_tiny
from tests.helpers.runs import checkpoint, same_runs

pytestmark = pytest.mark.slow

SMALL = dict(setting.split("=") for setting in TINY)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def process_state():
    return (
        torch.get_num_threads(),
        torch.get_rng_state().tolist(),
        torch.is_grad_enabled(),
        np.random.get_state()[1].tolist(),  # noqa: NPY002
        random.getstate(),
    )


def handlers():
    return [signal.getsignal(number) for number in signal.valid_signals()]


def test_it_trains_the_commands_run_in_silence_and_leaves_the_process_as_it_was(capfd, request):
    train_tiny("command", "seed=3", "rules=danish", "network.widths=[8, 8]", "ppo.clip=0.1")
    threads = torch.get_num_threads()
    request.addfinalizer(lambda: torch.set_num_threads(threads))
    torch.set_num_threads(3)
    capfd.readouterr()
    typed = {"seed": np.int64(3), "rules": Rules.preset("danish"), "network.widths": (8, 8)}
    seen = []
    with torch.no_grad():
        before = process_state(), handlers()
        run = train(
            out=Path("run"),
            overrides=SMALL | typed | {"ppo": {"clip": 0.1}},
            callback=lambda progress: seen.append((progress, process_state())),
        )
        assert (process_state(), handlers()) == before
    assert capfd.readouterr() == ("", "")
    assert same_runs("command", run.folder) and load(run.folder, "danish")
    assert [(at.decisions, at.spent, state) for at, state in seen] == [
        (256, 0.5, before[0]),
        (512, 1.0, before[0]),
    ]
    assert run.metrics()[-1]["loss/total"] == pytest.approx(seen[-1][0].scalars["loss/total"])
    stored = json.loads(Path("command/result.json").read_text())
    assert (run.finished, run.decisions, run.config) == (True, 512, stored["config"])
    assert run.margins["greedy"].mean == stored["margins"]["greedy"]["margin"]
    assert train("run", resume=True, verbose=True) == run
    assert capfd.readouterr().out == casino("train", "run", "--resume").out


def test_runs_on_other_threads_keep_to_their_seeds():
    settings = SMALL | {"budget.decisions": 2048}
    train(out="alone", overrides=settings)
    with ThreadPoolExecutor(2) as threads:
        runs = list(threads.map(lambda out: train(out=out, overrides=settings), "ab"))
    assert all(same_runs("alone", run.folder) for run in runs)


@pytest.mark.parametrize(
    ("callback", "raised"),
    [
        (lambda at: np.float32(at.spent) < 0.5, None),
        (lambda at: {}["pruned"], KeyError),
        (lambda at: signal.raise_signal(signal.SIGINT), KeyboardInterrupt),
    ],
    ids=["false", "error", "ctrl-c"],
)
def test_a_run_that_is_stopped_is_saved_first(callback, raised):
    if raised:
        with pytest.raises(raised):
            train(out="run", overrides=SMALL, callback=callback)
    else:
        stopped = train(out="run", overrides=SMALL, callback=callback)
        assert (stopped.finished, stopped.decisions, stopped.margins) == (False, 256, {})
    assert checkpoint("run").training["decisions"] == 256
    assert train(out="run", resume=True).decisions == 512


def test_a_signal_reaches_the_callers_handler_after_the_save():
    saved = []
    before = signal.signal(signal.SIGTERM, lambda *_: saved.append(checkpoint("run").training))
    try:
        run = train(
            out="run", overrides=SMALL, callback=lambda _: signal.raise_signal(signal.SIGTERM)
        )
    finally:
        signal.signal(signal.SIGTERM, before)
    assert [training["decisions"] for training in saved] == [256] and not run.finished


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"overrides": {"ppo.gamez": 1}}, r"^overrides\['ppo.gamez'\]: .*Did you mean 'games'"),
        ({"overrides": {"reward": "no.py:f"}}, r"^overrides\['reward'\]: "),
        ({"overrides": {"seed": 1}, "vary": {"ppo.clip": ["big"]}}, "^--vary ppo.clip=big: "),
        ({"overrides": ["seed=1"]}, "must be a dict"),
        ({"overrides": {"reward": lambda: 0}}, "top level of a module"),
        ({"overrides": {"network.custom": Path}}, "subclass of torch.nn.Module"),
        ({"vary": {"ppo.clip": 0.1}}, "needs a list"),
        ({"callback": 1}, "must be a function"),
        ({"out": ""}, "is empty"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(arguments, message):
    with pytest.raises(CasinoError, match=message):
        train(**arguments)
    assert not list(Path().iterdir())


def test_an_exploit_run_has_a_result_too():
    assert casino("exploit", "random", "--search-deals", 0, *sets(*TINY)).status == 0
    run, exploit = (
        json.loads(Path(f"runs/exploit/{name}.json").read_text()) for name in ("result", "exploit")
    )
    assert run["margins"]["random"]["margin"] == exploit["margin"]


def test_the_seed_fixes_a_run_whose_opponent_draws_from_global_generators():
    Path("loose.py").write_text(
        "import random, numpy, torch\nclass Bot:\n def choose(self, view):\n"
        "  draw = random.random() + numpy.random.rand() + torch.rand(1).item()\n"
        "  moves = list(view.legal_moves())\n  return moves[int(draw * 1000) % len(moves)]\n"
    )
    loose = {"opponents": "loose.py:Bot", "evaluation.baselines": "loose.py:Bot"}
    first = train(out="a", overrides=SMALL | loose)
    random.random(), np.random.rand(), torch.rand(1)  # noqa: NPY002
    assert train(out="b", overrides=SMALL | loose).margins == first.margins and same_runs("a", "b")


def test_it_trains_the_same_whatever_the_caller_has_set_and_leaves_that_alone(monkeypatch, request):
    train(out="plain", overrides=SMALL)
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: pytest.fail("seeded a GPU"))
    request.addfinalizer(lambda: torch.set_default_dtype(torch.float32))
    torch.set_default_dtype(torch.float64)
    with (
        np.errstate(all="raise"),
        torch.inference_mode(),
        torch.autocast("cpu"),
        torch.device("meta"),
    ):
        train(out="run", overrides=SMALL)
        made = torch.ones(1)
        assert (made.dtype, made.device.type) == (torch.float64, "meta") and made.is_inference()
        assert set(np.geterr().values()) == {"raise"}
    assert same_runs("plain", "run")


def test_without_torch_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for words in (["train", "quick"], ["exploit", "greedy"]):
        refused = casino(*words)
        assert refused.status == 2 and '".[train]"' in refused.err
    with pytest.raises(CasinoError, match=r"\[train\]"):
        train()
