"""`casino_agents.evaluate`, as scripts, threads and notebooks call it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from casino_agents import evaluate, load
from casino_agents.arena.results import read_results
from casino_env import CasinoError, Rules
from tests.helpers.command_line import casino
from tests.helpers.tournaments import bot, untimed

SMALL = {"deals": 20, "seed": 1, "workers": 1}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_it_returns_what_the_command_writes_and_prints_only_if_asked(capfd):
    seen = []
    results = evaluate(
        ["greedy", "random"], rules=Rules.load("royal"), callback=seen.append, **SMALL
    )
    assert capfd.readouterr() == ("", "")
    assert results.folder == Path("results/tournament") and results == read_results(results.folder)
    assert [(now.played, now.total, now.pairing) for now in seen] == [
        (0, 20, ("greedy", "random")),
        (20, 20, None),
    ]
    flags = [f"--{key}={value}" for key, value in SMALL.items()]
    printed = casino("evaluate", "greedy", "random", "--rules", "royal", *flags, "--out", "b").out
    assert untimed(read_results("b")) == untimed(results)
    evaluate(out=Path("b"), resume=True, verbose=True)
    assert capfd.readouterr().out == printed


@pytest.mark.slow
def test_an_error_in_the_callback_comes_through_and_loses_nothing():
    agents, seen = ["greedy", "mcts:simulations=2"], []
    with pytest.raises(ZeroDivisionError):
        evaluate(agents, out="a", callback=lambda now: 1 / (now.played - 6), **SMALL)
    resumed = evaluate(out="a", resume=True, workers=1, callback=seen.append)
    assert seen[0].played == 6 and untimed(resumed) == untimed(evaluate(agents, **SMALL))


@pytest.mark.slow
def test_a_callback_that_returns_false_stops_it_as_it_stops_training():
    agents, seen = ["greedy", "mcts:simulations=2"], []
    stopped = evaluate(agents, callback=lambda now: np.int64(now.played) < 6, **SMALL)
    assert stopped == {} and not stopped.finished
    resumed = evaluate(out=stopped.folder, resume=True, workers=1, callback=seen.append)
    assert seen[0].played == 6 and resumed.finished and resumed == read_results(stopped.folder)


@pytest.mark.slow
def test_two_run_at_once_off_the_main_thread():
    def run(workers):
        return untimed(evaluate(["greedy", "random"], **SMALL | {"workers": workers}))

    with ThreadPoolExecutor() as threads:
        here, in_workers = threads.map(run, (1, 2))
    assert here == in_workers


@pytest.mark.slow
def test_a_script_needs_no_guard_and_may_be_in_an_event_loop_as_a_notebook_is():
    Path("script.py").write_text(
        "import asyncio, casino_agents\nprint('once')\nasync def cell():\n"
        f"    return casino_agents.evaluate([{bot('First')!r}, 'greedy'], deals=4, workers=2)\n"
        "print(asyncio.run(cell())['pairings'][0]['games'])"
    )
    finished = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (finished.stdout, finished.stderr) == ("once\n4\n", "")


@pytest.mark.parametrize(
    ("agents", "settings", "words"),
    [
        ("greedy", {}, "two or more agents"),
        (None, {}, "a spec or a path"),
        (["greedy", {"spec": "random"}], {}, "Unknown key 'spec'"),
        (["greedy", "random"], {"deals": 0.5}, "whole number"),
        (["greedy", "random"], {"callback": 3}, "must be a function"),
        (["greedy", "random"], {"out": 3}, "not a path"),
    ],
)
def test_bad_arguments_are_explained_and_leave_nothing(agents, settings, words):
    with pytest.raises(CasinoError, match=words):
        evaluate(agents, **settings)
    assert not list(Path().iterdir())


def test_an_object_is_told_how_to_enter():
    with pytest.raises(CasinoError, match=r"bot\.py:Class"):
        evaluate([load("greedy"), "random"])
