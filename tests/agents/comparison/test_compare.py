import csv
import errno
import json
import os
import re
import shlex
import shutil
import signal
from contextlib import redirect_stderr, redirect_stdout
from html import unescape
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from casino_agents.arena.reports.terminal import ProgressDisplay
from casino_agents.cli import app
from casino_agents.comparison.contest import meetings
from casino_agents.training.run.folder import RunFolder
from casino_agents.training.run.overrides import load_config
from casino_agents.training.sweeps.plan import Plan
from tests.helpers import text_bots
from tests.helpers.command_line import casino, train_tiny
from tests.helpers.paths import DATA, RELEASE_2
from tests.helpers.runs import DROPOUT_NETWORK, files, scalars

pytestmark = pytest.mark.slow
SMALL = ("network.widths=[16]", "evaluation.times=2", "evaluation.baselines=[random,greedy]")
FROZEN, LEARNING = "ppo.learning_rate=0.0", "ppo.learning_rate=0.02"
OTHER_MODEL = "runs/learning/0/model.safetensors"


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
    finished = casino("compare", "--workers", 1, *arguments, *flags(deals))
    assert finished.status == 0, finished.err
    return stored("out"), finished


def flags(deals=16):
    return ["--deals", deals, "--seed", 7, "--out", "out"]


def stored(folder):
    return json.loads(Path(folder, "comparison.json").read_text("utf-8"))


def figures(comparison):
    return {key: value for key, value in comparison.items() if key != "arguments"}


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
    words = ["--rules", rules, "--deals", 48, "--seed", 7, "--workers", 1, "--out", "tournament"]
    assert casino("evaluate", *runs[::-1], *words).status == 0
    played = json.loads(Path("tournament/results.json").read_text("utf-8"))["pairings"][0]
    (pairing,) = comparison["pairings"]
    assert pairing["margin"] == pytest.approx(played["paired_margin"], abs=1e-4)
    assert (pairing["verdict"], pairing["probability_of_improvement"]) == ("one_seed", None)
    assert "A, B each have one seed" in finished.err and "A, B each have one seed" in report()
    assert "over decks alone" in " ".join(finished.out.split())


def test_the_reports_command_gives_the_same_results_once_the_sweep_has_grown():
    Path("runs/learning").rename("runs/it's $new")
    first, _ = compare("runs/frozen", "runs/it's $new", "--baseline", "runs/frozen/1", "--gauntlet")
    lines = unescape(re.search(r"<pre[^>]*>([^<]*)</pre>", report())[1]).splitlines()
    move, (program, *arguments) = map(shlex.split, lines)
    assert move == ["cd", str(Path.cwd())] and shutil.which(program)
    shutil.copytree("runs/it's $new/0", "runs/frozen/3")
    edit("runs/frozen/3", seed=3)
    assert casino(*arguments, "--workers", 2).status == 0
    assert figures(stored("results/comparison")) == figures(first)
    assert first["arguments"] == [str(Path("out/comparison.json"))]


def test_a_flag_beside_a_stored_comparison_changes_only_its_setting():
    first, _ = compare("runs/frozen", "--baseline", "greedy")
    words = ["--deals", 8, "--workers", 1, "--out", "fewer"]
    assert casino("compare", "out/comparison.json", *words).status == 0
    assert stored("fewer")["lineup"] == first["lineup"] | {"deals": 8}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: shutil.copy(OTHER_MODEL, "runs/frozen/0"), "model.safetensors' has changed"),
        (lambda: shutil.copy(OTHER_MODEL, "runs/frozen/1"), "model.safetensors' has changed"),
        (
            lambda: next(Path("runs/frozen/0/snapshots").glob("*3072*")).unlink(),
            "snapshots have changed",
        ),
        (lambda: shutil.rmtree("runs/frozen/0"), "There is no run"),
        (lambda: Path("out/comparison.json").write_text("{"), "is damaged"),
    ],
)
def test_it_is_not_reproduced_with_other_players(change, message):
    compare("runs/frozen/0", "--baseline", "runs/frozen/1", deals=4)
    change()
    refused = casino("compare", "out/comparison.json")
    assert refused.status == 2 and message in refused.err and not Path("results").exists()


def test_the_releases_comparison_opens_and_plays_again_to_the_same_margins():
    for name in ("sweep", "comparison"):
        shutil.copytree(RELEASE_2 / name, name)
    assert "4 runs of 2 settings" in casino("compare", "--resume", "--out", "comparison").out
    assert "has changed" in casino("compare", "comparison/comparison.json").err
    last = Path("sweep/ppo.entropy-0.4_seed-1/model.safetensors")
    shutil.copy(RELEASE_2 / "sweep-resumed.safetensors", last)
    assert casino("compare", "comparison/comparison.json", "--workers=1", "--out=out").status == 0
    old, new = stored("comparison"), stored("out")
    assert (
        names(new) == names(old) and new["pairings"][0]["by_seed"] == old["pairings"][0]["by_seed"]
    )
    for group, before in zip(new["groups"], old["groups"], strict=True):
        assert group["baselines"]["greedy"]["by_seed"] == before["baselines"]["greedy"]["by_seed"]


def stop_midway(monkeypatch, *arguments, deals=16):
    """As SIGTERM does. Returns the arguments of the command that it prints."""

    def show(_, words, done, total):
        if 2 * done >= total:
            signal.raise_signal(signal.SIGTERM)

    with monkeypatch.context() as patched:
        patched.setattr(ProgressDisplay, "show", show)
        stopped = casino("compare", *arguments, "--workers", 1, *flags(deals))
    assert stopped.status == 130 and not Path("out/comparison.json").exists()
    return shlex.split(stopped.err.partition("To go on: ")[2])[1:]


def test_a_stopped_comparison_goes_on_to_the_same_results(monkeypatch):
    Path("runs/frozen/2/model.safetensors").unlink()
    whole, _ = compare("runs")
    shutil.rmtree("out")
    go_on = stop_midway(monkeypatch, "runs")
    assert go_on == ["compare", "--resume", "--out", "out"]
    for words, what in ((["--deals", 32], "deals"), (["runs/frozen", "--deals", 16], "runs")):
        assert f"differs in its {what}" in casino(*go_on, *words).err
    resumed = casino(*go_on, "--workers", 1)
    assert stored("out") == whole and "is left out" in whole["warnings"][0]
    assert int(resumed.err.partition(" of 208 deals")[0]) >= 104
    assert {path.name for path in files("out")} == {
        "comparison.json",
        "comparison.csv",
        "report.html",
    }
    assert casino(*go_on).out == resumed.out
    assert "differs in its seed" in casino(*go_on, "--seed", 8).err


@pytest.mark.parametrize("name", ["comparison.csv", "report.html", "comparison.json"])
def test_the_same_command_works_after_a_full_disk(name, monkeypatch):
    def replace(partial, path, replace=Path.replace):
        if path.name == name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(partial, path)

    words = ["compare", "runs/frozen/0", "--deals", 4, "--workers", 1, "--out", "out"]
    with monkeypatch.context() as patched:
        patched.setattr(Path, "replace", replace)
        assert "No space left" in casino(*words).err
    assert casino(*words).status == 0 and stored("out")["deals"] == 4
    assert "already holds" in casino(*words).err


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


def test_a_run_may_train_on_while_it_is_compared(monkeypatch):
    edit("runs/frozen/0", budget={"decisions": 8192})
    before, _ = compare("runs/frozen/0", deals=8)
    monkeypatch.setattr(
        ProgressDisplay, "show", lambda *_: shutil.copy(OTHER_MODEL, "runs/frozen/0")
    )
    assert compare("runs/frozen/0", deals=8)[0] == before


def test_runs_that_are_unfinished_or_damaged_are_left_out_with_a_warning():
    edit("runs/frozen/0", budget={"decisions": 8192})
    Path("runs/frozen/1/model.safetensors").unlink()
    Path("runs/learning/2/model.safetensors").write_bytes(b"cut")
    shutil.rmtree("runs/learning/0/logs")
    Path("runs/learning/0/metrics.csv").unlink()
    comparison, finished = compare("runs")
    assert [len(group["runs"]) for group in comparison["groups"]] == [1, 2]
    causes = ("50% of its budget", "has no model", "damaged", "A has one seed", "for 1 of its 2")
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
    edit("runs/frozen/0", checkpoint_seconds=1, snapshot_every=None)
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


BOT = """
import os, pathlib, random, time
pathlib.Path(f"ran-{os.getpid()}").touch()

class Dice:
    def choose(self, view):
        if random.random() < 0.05:
            raise ValueError("<b>oops")
        return random.choice(list(view.legal_moves()))

class Sleeper:
    def choose(self, view):
        time.sleep(60)
"""


def test_a_users_baseline_is_isolated_and_seeded_and_its_forfeits_come_first():
    Path("bot.py").write_text(BOT)
    shutil.rmtree("runs/frozen/0/snapshots")
    comparison, finished = compare("runs/frozen/0", "--baseline", "bot.py:Dice", deals=8)
    (bot,) = comparison["forfeited"]
    assert bot == {"name": "bot.py:Dice", "forfeits": {"error": len(comparison["forfeits"])}}
    assert finished.out.startswith("Forfeits change these margins heavily")
    assert report().index("bot.py:Dice forfeited") < report().index("1 run of 1 setting")
    assert "<b>oops" not in report() and not Path(f"ran-{os.getpid()}").exists()
    assert casino("compare", *comparison["arguments"], "--workers", 1, "--out", "again").status == 0
    assert figures(stored("again")) == figures(comparison)


def test_a_baseline_that_hangs_forfeits():
    Path("bot.py").write_text(BOT)
    shutil.rmtree("runs/frozen/0/snapshots")
    words = ["runs/frozen/0", "--baseline", "bot.py:Sleeper", "--time-limit", 0.05]
    assert compare(*words, deals=4)[0]["forfeited"][0]["forfeits"] == {"timeout": 4}


def test_a_stored_baselines_code_needs_trust_and_its_own_hash(monkeypatch):
    def refusal(*words):
        for mark in Path().glob("ran-*"):
            mark.unlink()
        finished = casino(*words)
        assert finished.status == 2 and not list(Path().glob("ran-*"))
        return finished.err

    Path("bot.py").write_text(BOT)
    shutil.rmtree("runs/frozen/0/snapshots")
    go_on = stop_midway(monkeypatch, "runs/frozen/0", "--baseline", "bot.py:Dice", deals=4)
    assert go_on[-1] == "--trust" and "bot.py:Dice" in refusal(*go_on[:-1])
    Path("bot.py").write_text(BOT + "# edited")
    assert "bot.py' has changed" in refusal(*go_on)
    Path("bot.py").write_text(BOT)
    assert casino(*go_on[:-1], "--baseline", "bot.py:Dice", "--workers", 1).status == 0
    assert "add --trust" in refusal("compare", "out/comparison.json")


@pytest.mark.filterwarnings("ignore::casino_env.CasinoWarning")
def test_it_plays_on_when_nobody_reads_its_output():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, redirect_stdout(pipe), redirect_stderr(pipe):
        app(
            ["compare", "runs/frozen/0", "--deals=4", "--workers=1", "--out=out"],
            standalone_mode=False,
        )
    assert "Casino comparison" in report()


def test_too_many_deals_in_all_are_refused(monkeypatch):
    monkeypatch.setattr("casino_agents.comparison.contest.MAX_TOTAL_DEALS", 239)
    assert "That is 240 deals in all" in casino("compare", "runs", "--deals", 16).err


def test_too_few_decks_give_no_interval():
    comparison, finished = compare("runs", deals=4)
    assert comparison["pairings"][0]["margin"]["low"] is None and table()[0]["margin_low"] == ""
    assert "Raise --deals" in finished.err and "±" not in finished.out


def test_a_custom_networks_code_runs_only_when_trusted():
    Path("net.py").write_text(DROPOUT_NETWORK)
    train_tiny("custom", "network.custom=net.py:Net")
    refused = casino("compare", "custom", "runs/frozen")
    assert refused.status == 2 and "net.py:Net" in refused.err and "add --trust" in refused.err
    comparison, _ = compare("custom", "runs/frozen/0", "--baseline", "greedy", "--trust", deals=4)
    assert len(comparison["groups"]) == 2 and comparison["arguments"][1:] == ["--trust"]


def test_algorithms_are_named_by_themselves_and_never_imported():
    Path("mine.py").write_text("raise SystemExit('imported')")
    for path in Path("runs/learning").rglob("config.yaml"):
        config = yaml.safe_load(path.read_text("utf-8"))
        del config["ppo"]
        config |= {"algorithm": f"{Path('mine.py').absolute()}:Mine", "mine": {"epsilon": 0.1}}
        path.write_text(yaml.safe_dump(config), "utf-8")
    assert names(compare("runs", deals=4)[0]) == ["algorithm=ppo", "algorithm=mine.py:Mine"]
    edit("runs/learning/2", mine={"epsilon": 0.2})
    mine = [f"algorithm=mine.py:Mine, mine.epsilon={epsilon}" for epsilon in (0.1, 0.2)]
    assert names(compare("runs", deals=4)[0]) == ["algorithm=ppo", *mine]


def log_exploitability(run, as_it_plays, sampled):
    result, metrics = Path(run, "result.json"), Path(run, "metrics.csv")
    found = {"exploitability": {"as_it_plays": as_it_plays, "sampled": sampled}}
    result.write_text(json.dumps(json.loads(result.read_text()) | found))
    header, *rows = metrics.read_text().splitlines()
    lines = [f"{header},exploitability/as_it_plays,exploitability/sampled"]
    lines += [f"{row},{as_it_plays},{sampled}" for row in rows]
    metrics.write_text("\n".join(lines) + "\n")


def test_settings_are_ranked_by_exploitability_as_they_play():
    for seed in range(3):
        log_exploitability(f"runs/frozen/{seed}", 3 + seed / 10, 1 + seed / 10)
        log_exploitability(f"runs/learning/{seed}", 2 + seed / 10, 1.5 + seed / 10)
    comparison, finished = compare("runs", deals=4)
    assert comparison["ranking"] == ["B", "A"]
    found = comparison["groups"][1]["exploitability"]["as_it_plays"]
    assert list(found["mean"].values()) == pytest.approx([2.1, 1.8516, 2.3484], abs=1e-4)
    assert found["by_seed"] == [2, 2.1, 2.2] and found["curve"]["decisions"]["highest"][-1] == 2.2
    for text in (finished.out, report()):
        assert 0 < text.index("Ranked by") < text.index("1.852 to 2.348") < text.index("3.100")
    assert "Exploitability, as it plays" in report() and "Exploitability, sampled" in report()
    cells = {(r["group"], r["exploitability_rank"], r["exploitability_sampled"]) for r in table()}
    assert cells == {("B", "1", "1.6"), ("A", "2", "1.1")}

    Path("runs/learning/0/result.json").unlink()
    comparison, finished = compare("runs", deals=4)
    assert comparison["ranking"] == ["A"] and "leaves out B" in finished.err
    comparison, finished = compare("runs/frozen", "--rules", "danish", deals=4)
    assert comparison["ranking"] == [] and "xploitab" not in finished.out + report()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "There is no folder 'nowhere'"),
        ([""], "is empty"),
        (["runs/frozen/0/logs"], "holds no run"),
        (["runs", "--deals", "many"], "deals must be a whole number"),
        (["runs", "--baseline", "gredy"], "Did you mean 'greedy'?"),
        (["runs", "--out", "runs/frozen/0/config.yaml/x"], "is a file"),
        (["runs", "--baseline", "bot.py:Bot"], "ZeroDivisionError"),
        (["runs", "--out", "runs/frozen/0"], "holds a run"),
        (["runs", "--workers", "0"], "workers must be at least 1"),
        (["runs", "--time-limit", "soon"], "time limit must be a number"),
        (["runs", "--resume"], "Add --out"),
        (["--resume", "--out", "nowhere"], "holds no comparison"),
        ([], "Name the runs"),
        (["runs", "runs/frozen/0/result.json"], "alone"),
        (["runs", "--out", "."], "already holds a report.html"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(arguments, message):
    Path("report.html").write_text("mine")
    Path("bot.py").write_text("1 / 0\n")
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


def test_a_text_baseline_has_its_calls_counted():
    words = ["runs/frozen", "--baseline", f"text:{text_bots.__file__}:longest"]
    (counts,) = compare(*words, deals=4)[0]["text"].values()
    assert (counts["calls"], counts["retries"]) == (3 * 4 * 24, 0)  # runs, deals and moves
