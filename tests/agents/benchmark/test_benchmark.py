"""`casino benchmark`."""

import csv
import json
import signal
from pathlib import Path

import pytest

from casino_agents import exploitability
from casino_agents.arena.reports.plots import LogAxis
from casino_agents.benchmark.planning import planned, sweeps
from casino_agents.comparison.results import Scores
from casino_env import CasinoError
from tests.helpers.command_line import casino, sets
from tests.helpers.runs import files

MINE = """
from casino_agents import PPO

class Idle(PPO):
    name = "idle"

    def learn(self, spent):
        return self.games.rollout().slots.numel(), {}
"""
SMALL = ["--scale", 0.001, "--seeds", 2, "--deals", 8, "--workers", 1]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_it_ranks_resumes_and_takes_a_users_algorithm_as_one_more_row(monkeypatch):
    quick = sets("evaluation.times=1", "network.widths=[32]")
    first = ["--rules", "mini8", "--algorithms", "mmd", *SMALL, *quick, "--set", "mmd.games=256"]
    with monkeypatch.context() as patch:
        patch.setattr(Scores, "take", lambda *_: signal.raise_signal(signal.SIGTERM))
        stopped = casino("benchmark", "--out", "out", *first)
    assert stopped.status == 130 and "benchmark --resume --out out" in stopped.err
    trained = files("out/mini8/runs-1")

    Path("my.py").write_text(MINE)
    more = ["--out", "out", "--resume", "--workers", 1]
    finished = casino("benchmark", *more, "--add", "my.py:Idle", *quick)
    assert finished.status == 0 and files("out/mini8/runs-1") == trained
    (game,) = json.loads(Path("out/benchmark.json").read_text())["games"]
    rows = {row["algorithm"]: row for row in game["rows"]}
    assert list(rows) == ["mmd", "my.py:Idle"]
    best, worst = sorted(rows.values(), key=lambda row: row["rank"])
    assert best["mean"]["value"] < worst["mean"]["value"]
    run = "out/mini8/runs-1/algorithm-mmd_seed-1"
    assert rows["mmd"]["by_seed"][1] == pytest.approx(exploitability(run, "mini8"), abs=1e-5)
    assert all(row["cpu_seconds"] >= game["cpu_seconds"] == 0.12 for row in rows.values())
    curve = rows["mmd"]["curve"]
    assert curve["low"][0] < curve["mean"][0] < curve["high"][0]
    page = Path("out/report.html").read_text()
    figure = f"{best['mean']['value']:.3f} ±"
    assert page.count("<polygon") == 2 and figure in page and figure in finished.out
    assert Path("out", game["comparison"]).exists()
    with Path("out/benchmark.csv").open(encoding="utf-8-sig") as table:
        assert [row["algorithm"] for row in csv.DictReader(table)] == list(rows)

    # Stored code runs only with trust, and is not needed to show what has finished.
    Path("my.py").write_text("raise SystemExit('imported')")
    assert casino("benchmark", *more).out == finished.out
    before, refused = files("out"), casino("benchmark", *more, "--seeds", 3)
    assert refused.status == 2 and "--trust" in refused.err and files("out") == before
    for flags, message in [
        (["--scale", 2], "keeps its --scale"),
        (["--seeds", 1], "not fewer"),
        (["--algorithms", "my.py:Idle"], "keeps its --algorithms"),
        (["--drop", "ppo"], "has no 'ppo' to drop"),
        (["--drop", "mmd", "--drop", "my.py:Idle"], "leave the benchmark empty"),
        (["--set", "mmd.clip=0.1"], "only for an algorithm that --add brings"),
    ]:
        assert message in casino("benchmark", *more, *flags).err
    assert "add --resume" in casino("benchmark", "--out", "out").err

    # A row that fails can be taken out again, with no trust, and the others' report returns.
    Path("bad.py").write_text(MINE.replace("return self", "return 1 / 0, self"))
    failed = casino("benchmark", *more, "--add", "bad.py:Idle", *quick)
    assert failed.status == 2 and "--drop" in failed.err
    Path("bad.py").unlink()
    assert casino("benchmark", *more, "--drop", "bad.py:Idle").out == finished.out
    assert Path("out/report.html").read_text() == page


def test_a_row_that_is_dropped_and_added_trains_anew_and_a_sweep_leaves_whole():
    plan = planned(None, {"rules": ["mini8"]}, ["ppo", "dmc"], [], [], [])
    plan = planned(plan, {}, None, ["mmd"], [], [])
    again = planned(plan, {}, ["dmc", "ppo"], ["mmd"], ["mmd"], [])
    assert again.algorithms == ["ppo", "dmc", "mmd"]
    assert [sweep.folder.path.name for sweep in sweeps(again, Path())] == ["runs-1", "runs-3"]
    with pytest.raises(CasinoError, match="Also --drop 'dmc'"):
        planned(plan, {}, None, [], ["ppo"], [])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--algorithms", "nsfp"], "nfsp"),
        (["--algorithms", ""], "--algorithms is empty"),
        (["--add", "gone.py:Mine"], "gone.py"),
        (["--rules", "danish"], "mini8"),
        (["--scale", "0"], "scale"),
        (["--set", "budget.seconds=5"], "The benchmark sets budget"),
        (["--algorithms", "mmd", "--set", "ppo.games=8"], "does not read 'ppo'"),
        (["--drop", "ppo"], "Add --resume"),
        (["--resume"], "holds no benchmark"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(flags, message):
    refused = casino("benchmark", "--out", "out", *flags)
    assert refused.status == 2 and message in refused.err and not Path("out").exists()


def test_a_logarithmic_axis_holds_its_numbers_and_clips_a_band():
    axis = LogAxis([0.15, 7])
    assert [label for label, _ in axis.labels()] == ["0.1", "0.2", "0.5", "1", "2", "5", "10"]
    assert [axis.at(number) for number in (-1, 0.1, 1, 10, 99)] == [0, 0, 50, 100, 100]
