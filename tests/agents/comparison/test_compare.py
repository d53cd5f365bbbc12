import csv
import json
import os
import re
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from html import unescape
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from casino_agents.cli import app
from casino_agents.comparison.play import meetings
from casino_agents.training.run.folder import RunFolder
from casino_agents.training.run.overrides import load_config
from casino_agents.training.sweeps.plan import Plan
from tests.helpers.command_line import casino, train_tiny
from tests.helpers.paths import DATA
from tests.helpers.runs import DROPOUT_NETWORK, files, scalars

pytestmark = pytest.mark.slow
SMALL = ("network.widths=[16]", "evaluation.times=2")
FROZEN, LEARNING = "ppo.learning_rate=0.0", "ppo.learning_rate=0.02"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Three seeds that learn nothing, and three that learn."""
    folder = tmp_path_factory.mktemp("trained")
    for name, rate in (("frozen", FROZEN), ("learning", LEARNING)):
        for seed in range(3):
            settings = (f"seed={seed}", "budget.decisions=4096", "snapshot_every=1024")
            train_tiny(folder / name / str(seed), *SMALL, rate, *settings)
    return folder


@pytest.fixture(autouse=True)
def here(trained, tmp_path, monkeypatch):
    shutil.copytree(trained, tmp_path / "runs")
    monkeypatch.chdir(tmp_path)


def compare(*arguments, deals=16):
    shutil.rmtree("out", ignore_errors=True)
    finished = casino("compare", *arguments, "--deals", deals, "--seed", 7, "--out", "out")
    assert finished.status == 0, finished.err
    return json.loads(Path("out/comparison.json").read_text("utf-8")), finished


def report():
    return Path("out/report.html").read_text("utf-8")


def table():
    with Path("out/comparison.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def edit(folder, **settings):
    for path in Path(folder).rglob("config.yaml"):
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text("utf-8")) | settings), "utf-8")


def names(comparison):
    return [group["name"] for group in comparison["groups"]]


def test_a_change_that_helps_is_called_better_in_every_output():
    before = files("runs")
    comparison, finished = compare("runs", deals=200)
    assert (comparison["format"], comparison["version"]) == ("casino-comparison", 2)
    assert names(comparison) == [FROZEN, LEARNING] and comparison["warnings"] == []
    (pairing,) = comparison["pairings"]
    assert (pairing["group"], pairing["opponent"], pairing["verdict"]) == ("B", "A", "better")
    assert pairing["margin"]["value"] == pytest.approx(np.mean(pairing["by_seed"]), abs=1e-5)
    assert pairing["probability_of_improvement"]["value"] == 1
    assert "Better. B scores +" in finished.out and "<b>Better.</b> B scores +" in report()
    rows = table()
    assert [row["opponent"] for row in rows] == ["A", "random", "greedy", "random", "greedy"]
    assert float(rows[0]["margin_low"]) == pairing["margin"]["low"] > 0
    assert files("runs") == before


def test_the_setting_that_is_named_first_is_the_reference():
    comparison, _ = compare("runs/learning/1", "runs", deals=200)
    assert names(comparison) == [LEARNING, FROZEN]
    assert [run["seed"] for run in comparison["groups"][0]["runs"]] == [0, 1, 2]
    assert comparison["pairings"][0]["verdict"] == "worse"


def test_in_a_sweep_that_is_the_first_value_varied():
    config = load_config(Path("runs/frozen/0/config.yaml"))[0]
    plan = Plan({"ppo.learning_rate": ["0.02", "0.0"]}, [0], [config, config])
    sweep = RunFolder(Path("sweep"))
    for (folder, _), name in zip(plan.runs(sweep), ("learning", "frozen"), strict=True):
        shutil.copytree(f"runs/{name}/0", folder.path)
    plan.write(sweep)
    assert names(compare("sweep")[0]) == [LEARNING, FROZEN]
    sweep.sweep.write_text("{")
    comparison, finished = compare("sweep")
    assert len(comparison["groups"]) == 2 and "taken by their names" in finished.err


@pytest.mark.parametrize("rules", ["classic", "classic:players=3"])
def test_one_seed_has_a_tournaments_margin_and_no_verdict(rules):
    runs = ["runs/frozen/0", "runs/learning/0"]
    comparison, finished = compare(*runs, "--rules", rules, deals=48)
    flags = ["--rules", rules, "--deals", 48, "--seed", 7, "--workers", 1, "--out", "tournament"]
    assert casino("evaluate", *runs[::-1], *flags).status == 0
    played = json.loads(Path("tournament/results.json").read_text("utf-8"))["pairings"][0]
    (pairing,) = comparison["pairings"]
    assert pairing["margin"] == pytest.approx(played["paired_margin"], abs=1e-4)
    assert (pairing["verdict"], pairing["probability_of_improvement"]) == ("one_seed", None)
    assert "A, B each have one seed" in finished.err and "A, B each have one seed" in report()
    assert "over decks alone" in finished.out


def test_the_reports_command_gives_the_same_results():
    Path("runs/learning").rename("runs/it's $new")
    first, _ = compare("runs/frozen", "runs/it's $new", "--baseline", "runs/frozen/1", "--gauntlet")
    lines = unescape(re.search(r"<pre[^>]*>([^<]*)</pre>", report())[1]).splitlines()
    move, (program, *arguments) = map(shlex.split, lines)
    assert move == ["cd", str(Path.cwd())] and shutil.which(program)
    assert casino(*arguments).status == 0
    again = json.loads(Path("results/comparison/comparison.json").read_text("utf-8"))
    assert again["pairings"] == first["pairings"]


def test_curves_are_the_mean_and_the_range_of_the_seeds():
    curves = compare("runs/learning")[0]["groups"][0]["curves"]["greedy"]
    logged = [[e.value for e in scalars(f"runs/learning/{s}")["margin/greedy"]] for s in range(3)]
    assert curves["decisions"]["at"] == [0, 2048, 4096]
    for key, summary in (("mean", np.mean), ("lowest", np.min), ("highest", np.max)):
        assert curves["decisions"][key] == pytest.approx(summary(logged, axis=0), abs=1e-5)
    results = [json.loads(path.read_text()) for path in Path("runs/learning").rglob("result.json")]
    assert curves["seconds"]["at"][-1] == min(result["seconds"] for result in results)
    assert report().count("<polygon") == 4


def test_the_releases_runs_are_compared_with_their_curves():
    release = DATA / "release-1"
    comparison, _ = compare(release / "plain", release / "options", "runs/learning")
    assert len(comparison["groups"]) == 3 and len(comparison["pairings"]) == 3
    group = comparison["groups"][0]
    logged = [event.value for event in scalars(release / "plain")["margin/greedy"]]
    assert group["curves"]["greedy"]["decisions"]["mean"] == pytest.approx(logged)
    seconds = group["curves"]["greedy"]["seconds"]["at"][-1]
    assert seconds == pytest.approx(group["runs"][0]["seconds"], rel=1e-3)


def test_a_lone_runs_snapshots_are_played_and_plotted():
    comparison, finished = compare("runs/learning/0")
    assert [step["decisions"] for step in comparison["snapshots"]] == [1024, 2048, 3072]
    assert "Strength of the snapshots" in report() and "3,072" in finished.out
    shutil.copy(
        "runs/learning/0/snapshots/000000002048.safetensors", "runs/frozen/0/model.safetensors"
    )
    itself, finished = compare("runs/frozen/0")
    margin = itself["groups"][0]["baselines"]["greedy"]["margin"]
    assert margin == comparison["snapshots"][1]["margins"]["greedy"]
    assert "at 50% of its budget" in finished.err


def test_runs_that_are_unfinished_or_damaged_are_left_out_with_a_warning():
    edit("runs/frozen/0", budget={"decisions": 8192})
    Path("runs/frozen/1/model.safetensors").unlink()
    Path("runs/learning/2/model.safetensors").write_bytes(b"cut")
    shutil.rmtree("runs/learning/0/logs")
    Path("runs/learning/0/metrics.csv").unlink()
    comparison, finished = compare("runs")
    assert [len(group["runs"]) for group in comparison["groups"]] == [1, 2]
    causes = ("50% of its budget", "has no model", "damaged", "for 1 of its 2", "A has one seed")
    for cause, warning in zip(causes, comparison["warnings"], strict=True):
        assert cause in warning and warning in finished.err and warning in unescape(report())


def test_mixed_rules_are_refused_unless_rules_are_chosen():
    edit("runs/learning", rules="danish")
    refused = casino("compare", "runs")
    assert refused.status == 2 and "different rules" in refused.err and "--rules" in refused.err
    comparison, finished = compare("runs", "--rules", "classic")
    assert names(comparison)[1] == f"rules=danish, {LEARNING}"
    assert "3 of the 6 runs have other rules" in finished.err


def test_settings_that_change_nothing_do_not_split_a_group():
    edit("runs/frozen/0", checkpoint_seconds=1, snapshot_every=None, shipped_version=1)
    edit("runs/frozen/1", evaluation={"decks": 9}, threads=2)
    assert names(compare("runs/frozen")[0]) == [f"as in {Path('runs/frozen/0')}"]


def test_of_many_settings_the_reference_is_named_by_its_own():
    edit("runs/learning", start_from="other", opponents={"greedy": 1})
    edit("runs/learning/2", start_from="third")
    first, *_ = names(compare("runs", deals=4)[0])
    assert set(first.split(", ")) == {FROZEN, "opponents.self=1.0"}


def test_but_they_do_where_seeds_would_repeat():
    shutil.copytree("runs/frozen", "wider")
    edit("wider", threads=2)
    assert names(compare("runs/frozen", "wider")[0]) == ["threads=1", "threads=2"]


def test_names_that_would_look_alike_give_every_change():
    changes = {"episode": "match", "reward": "win", "precision": "fp32"}
    edit("runs/frozen/1", **changes, start_from="one")
    edit("runs/frozen/2", **changes, start_from="two")
    _, one, two = names(compare("runs/frozen")[0])
    assert one.endswith("start_from=one") and two.endswith("start_from=two")


def test_the_same_settings_and_seeds_are_told_apart_by_their_folders():
    shutil.copytree("runs/frozen", "after")
    comparison, _ = compare("runs/frozen", "after")
    assert names(comparison) == [f"folder={Path('runs/frozen')}", "folder=after"]
    assert comparison["pairings"][0]["verdict"] == "identical"
    shutil.copytree("after/0", "after/again")
    assert "same settings and seed" in compare("after")[1].err


def test_long_names_stay_whole_and_users_text_stays_text():
    name = "<script>\x1b[31m[bold]" + "long" * 40
    edit("runs/frozen", start_from=f"{name}1")
    edit("runs/learning", start_from=f"{name}2")
    Path("runs/frozen/0").rename("=1+1")
    _, finished = compare("./=1+1", "runs", "--baseline", "./=1+1", "--baseline", "=1+1")
    assert "\x1b" not in finished.out + report() and "[bold]" in finished.out
    assert "<script" not in report() and all(f"{'long' * 40}{n}" in report() for n in (1, 2))
    assert "'=1+1" in [row["opponent"] for row in table()]


def test_a_users_baseline_plays_where_ctrl_c_reaches_it_and_each_copy_is_closed():
    Path("tidy.py").write_text(
        "import pathlib, threading\n"
        "class Bot:\n"
        "    def __init__(self):\n"
        "        self.mark = pathlib.Path(f'open-{id(self)}')\n"
        "        self.mark.touch()\n"
        "    def choose(self, view):\n"
        "        assert threading.current_thread() is threading.main_thread()\n"
        "        return next(view.legal_moves())\n"
        "    def close(self):\n"
        "        self.mark.unlink()\n"
    )
    compare("runs/frozen", "--baseline", "tidy.py:Bot", deals=4)
    assert not list(Path().glob("open-*"))


@pytest.mark.filterwarnings("ignore::casino_env.CasinoWarning")
def test_it_plays_on_when_nobody_reads_its_output():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, redirect_stdout(pipe), redirect_stderr(pipe):
        app(["compare", "runs/frozen/0", "--deals=4", "--out=out"], standalone_mode=False)
    assert "Casino comparison" in report()


def test_too_few_decks_give_no_interval():
    comparison, finished = compare("runs", deals=4)
    assert comparison["pairings"][0]["margin"]["low"] is None and table()[0]["margin_low"] == ""
    assert "Raise --deals" in finished.err and "±" not in finished.out


def test_a_custom_networks_code_runs_only_when_trusted():
    Path("net.py").write_text(DROPOUT_NETWORK)
    train_tiny("custom", "network.custom=net.py:Net")
    assert "add --trust" in casino("compare", "custom").err
    assert len(compare("custom", "runs/frozen", "--trust")[0]["groups"]) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "There is no folder 'nowhere'"),
        ([""], "is empty"),
        (["runs/frozen/0/logs"], "holds no run"),
        (["runs", "--deals", "many"], "deals must be a whole number"),
        (["runs", "--baseline", "gredy"], "Did you mean 'greedy'?"),
        (["runs", "--out", "runs/frozen/0/config.yaml/x"], "is a file"),
        (["runs", "--baseline", "bot.py:Bot"], "failed to play. ZeroDivisionError"),
        (["runs", "--baseline", "leaver.py:Bot"], "failed to play. SystemExit"),
        (["runs", "--out", "."], "already holds a report.html"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(arguments, message):
    Path("report.html").write_text("mine")
    Path("bot.py").write_text("class Bot:\n    def choose(self, view):\n        return 1 / 0\n")
    Path("leaver.py").write_text("class Bot:\n    def choose(self, view):\n        exit(0)\n")
    finished = casino("compare", *arguments)
    assert finished.status == 2 and message in finished.err
    assert Path("report.html").read_text() == "mine" and not list(Path().rglob("comparison*"))


@pytest.mark.parametrize(
    ("own", "others", "expected"),
    [
        ([0, 1, 2], [1, 2, 3], [[(1, 1)], [(2, 2)], [(0, 3)]]),
        ([1, 3], [0, 1, 2, 3, 4], [[(1, 1), (1, 0), (1, 4)], [(3, 3), (3, 2)]]),
        ([5], [0, 1], [[(5, 0)], [(5, 1)]]),
    ],
)
def test_every_run_plays_and_equal_seeds_meet(own, others, expected):
    def group(seeds):
        return SimpleNamespace(
            runs=[SimpleNamespace(config=SimpleNamespace(seed=s)) for s in seeds]
        )

    sets = meetings(group(own), group(others))
    assert [[(a.config.seed, b.config.seed) for a, b in pairs] for pairs in sets] == expected
