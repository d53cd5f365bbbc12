"""`result.json`, `metrics.csv` and the HParams tab agree with the run, however it got there."""

import csv
import json
import shutil
import sys
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.data_provider import MultiplexerDataProvider
from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer
from tensorboard.plugins.base_plugin import TBContext
from tensorboard.plugins.hparams.hparams_plugin import HParamsPlugin
from werkzeug.test import Client

from casino_agents import exploitability, load
from casino_agents.arena.match import play_match
from casino_agents.training.run.config import Config
from casino_agents.training.run.learner import Learner
from casino_agents.training.run.measures import FINAL_SEED
from casino_agents.training.run.overrides import load_config
from casino_env import Rules
from tests.helpers.command_line import TINY, casino, sets, train_tiny
from tests.helpers.paths import RELEASE
from tests.helpers.runs import before_updates, checkpoint, files, scalars

pytestmark = pytest.mark.slow

FOUR_UPDATES = ("budget.decisions=1024", "evaluation.times=2")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def result(folder):
    return json.loads(Path(folder, "result.json").read_text())


def rows(folder):
    with Path(folder, "metrics.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def untimed(folder):
    return [row | {"seconds": 0, "speed/decisions_per_second": 0} for row in rows(folder)]


def hparams_tab(folder):
    """Its columns and its rows, as TensorBoard's server gives them to the page."""
    events = EventMultiplexer().AddRunsFromDirectory(str(folder)).Reload()
    context = TBContext(data_provider=MultiplexerDataProvider(events, str(folder)))
    routes = HParamsPlugin(context).get_plugin_apps()
    everything = {"sliceSize": 99, "allowedStatuses": ["STATUS_UNKNOWN"]}
    rows = Client(routes["/session_groups"]).post(json=everything).json["sessionGroups"]
    return Client(routes["/experiment"]).post(json={}).json, rows


def hparams(folder):
    (row,) = hparams_tab(folder)[1]
    margins = {metric["name"]["tag"]: metric["value"] for metric in row["metricValues"]}
    logged = {tag: events[-1].value for tag, events in scalars(folder).items() if "margin/" in tag}
    assert {tag: margins[tag] for tag in margins if "margin/" in tag} == pytest.approx(logged)
    return row["hparams"]


def check_records(folder):
    """Against the checkpoint, the config and TensorBoard's own reading of the events."""
    trained, table, stored = checkpoint(folder).training, rows(folder), result(folder)
    assert (
        Config.parse(stored["config"])
        == Learner(load_config(Path(folder, "config.yaml"))[0]).config
    )
    assert stored["decisions"] == int(table[-1]["decisions"]) == trained["decisions"]
    assert stored["updates"] == len(table) - 1 == trained["updates"]
    for seconds in (stored["seconds"], float(table[-1]["seconds"])):
        assert seconds == pytest.approx(trained["seconds"], abs=1e-4)
    for tag, events in scalars(folder).items():
        if not tag.startswith("league_members"):
            column = {int(row["decisions"]): float(row[tag]) for row in table if row[tag]}
            assert column == pytest.approx({event.step: event.value for event in events})
    assert hparams(folder)["budget.decisions"] == trained["decisions"]


def test_a_run_records_its_result_curves_and_settings():
    printed = train_tiny("run", "evaluation.baselines=['mcts:simulations=2,', greedy]").out
    check_records("run")
    stored = result("run")
    assert (stored["format"], stored["version"]) == ("casino-env-run", 2)
    assert stored["exploitability"] is None
    assert stored["hardware"]["threads"] == 1 and "torch" in stored["versions"]
    played = play_match(load("./run"), load("greedy"), Rules(), 4, FINAL_SEED).margin
    greedy = stored["margins"]["greedy"]
    assert (greedy["margin"], greedy["deals"]) == (played.mean, 8) and str(played) in printed
    assert greedy["high"] - greedy["low"] == pytest.approx(2 * played.half_width)
    assert hparams("run")["network.widths"] == "[128, 64, 64]"
    before = files("run")
    assert str(played) in casino("train", "run", "--resume", *sets(TINY[0])).out
    assert files("run") == before
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("final_decks: 4", "final_decks: 5"))
    assert casino("train", "run", "--resume").status == 0
    assert result("run")["margins"]["greedy"]["decks"] == 5


def test_the_hparams_tab_shows_what_differs_and_only_the_margins():
    train_tiny("runs/a", "evaluation.baselines=[greedy]")
    train_tiny("runs/b", "budget.seconds=900", "ppo.entropy=0.5", "evaluation.baselines=[random]")
    columns, (a, b) = hparams_tab("runs")
    settings = [column["name"] for column in columns["hparamInfos"]]
    assert settings[:2] == ["evaluation.baselines", "ppo.entropy"] and "budget.seconds" in settings
    assert "budget.seconds" in b["hparams"].keys() - a["hparams"].keys()
    assert not {None, "null", "None"} & {*a["hparams"].values()}
    metrics = [column["name"]["tag"] for column in columns["metricInfos"]]
    assert metrics == ["margin/greedy", "margin/random"]


def test_a_killed_run_ends_with_the_records_of_an_unbroken_one(monkeypatch):
    train_tiny("unbroken", *FOUR_UPDATES)
    before_updates(monkeypatch, (3, 4), lambda: sys.exit(9))
    assert casino("train", "quick", "--out", "run", *sets(*TINY, *FOUR_UPDATES)).status == 9
    assert casino("train", "run", "--resume", "--set", "checkpoint_seconds=0").status == 9
    with Path("run/metrics.csv").open("a") as file:
        file.write("1024,0.5,1")
    assert not Path("run/result.json").exists()
    assert casino("train", "run", "--resume").status == 0
    check_records("run")
    assert untimed("run") == untimed("unbroken")
    assert result("run")["margins"] == result("unbroken")["margins"]


def test_a_result_goes_when_its_run_trains_on(monkeypatch):
    train_tiny("run")
    before_updates(monkeypatch, [4], lambda: sys.exit(9))
    more = sets("budget.decisions=1024", "evaluation.baselines=[random, 'mcts:simulations=2']")
    assert casino("train", "run", "--resume", *more).status == 9
    assert not Path("run/result.json").exists()
    assert casino("train", "run", "--resume").status == 0
    check_records("run")
    assert list(result("run")["margins"]) == ["random", "mcts:simulations=2"]


@pytest.mark.parametrize("more", [(), ("--set", "budget.decisions=1536")])
def test_a_run_of_the_release_gets_its_whole_history(more):
    shutil.copytree(RELEASE / "options", "run")
    assert casino("train", "run", "--resume", *more).status == 0
    check_records("run")


@pytest.mark.parametrize(
    "change",
    [
        lambda path: shutil.rmtree(path.with_name("logs")),
        lambda path: path.unlink(),
        lambda path: path.write_text(path.read_text().replace(",", ";").replace(".", ",")),
        lambda path: path.write_text(path.read_text() + "\n", "utf-8-sig", newline="\r\n"),
    ],
    ids=["no logs", "no table", "semicolons", "windows"],
)
def test_the_table_outlives_a_tidying_or_a_spreadsheet(change):
    train_tiny("run")
    before = untimed("run")
    change(Path("run/metrics.csv"))
    assert casino("train", "run", "--resume", "--set", "budget.decisions=768").status == 0
    assert untimed("run")[:-1] == before
    assert float(rows("run")[-2]["seconds"]) < float(rows("run")[-1]["seconds"])


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "Delete it"), ('{"format": "casino-env-run", "version": 3}', "Upgrade casino-env")],
)
def test_an_unreadable_result_is_reported(text, message):
    train_tiny("run")
    Path("run/result.json").write_text(text)
    refused = casino("train", "run", "--resume")
    assert refused.status == 2 and message in refused.err


def test_a_run_in_a_small_game_records_its_exact_exploitability():
    printed = train_tiny("run", config="mini8").out
    check_records("run")
    exact = result("run")["exploitability"]
    for name, spec in (("as_it_plays", "./run"), ("sampled", "./run:temperature=1")):
        assert exact[name] == pytest.approx(exploitability(spec, "mini8"), abs=1e-6)
        assert [event.step for event in scalars("run")[f"exploitability/{name}"]] == [0, 512]
        assert f"{exact[name]:.3f}" in printed
    assert exact["as_it_plays"] != exact["sampled"]
