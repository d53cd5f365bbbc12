"""Partners in training, and the margins against each opponent."""

from collections import Counter

import numpy as np
import pytest

from casino_agents import load, train
from casino_agents.storage.runs import read_metrics
from casino_agents.training.run.config import Config
from casino_agents.training.selfplay import league
from casino_agents.training.selfplay.tables import Tables
from casino_env import Rules
from tests.helpers.command_line import TINY, casino, sets, train_tiny
from tests.helpers.runs import same_runs, scalars

PAIRS = "classic:players=4,partnerships=true"


def test_partners_sit_across_from_the_learner_in_their_shares_of_each_opponents_games():
    greedy, random = load("greedy"), load("random")
    rules = {Rules.load(PAIRS): 1, Rules.load("mini8"): 1}
    tables = Tables(rules, {None: 1, random: 1}, 800, 0, partners={None: 1, greedy: 3})
    seats = Counter(
        tuple([*table.batch.agents, None][number] for number in lineup[: table.batch.rules.players])
        for table in tables.all
        for lineup in table.batch.episodes["lineup"]
    )
    assert seats == pytest.approx(
        {
            (None, None, None, None): 50,
            (None, None, greedy, None): 150,
            (None, random, None, random): 50,
            (None, random, greedy, random): 150,
            (None, None): 200,
            (None, random): 200,
        },
        abs=1,
    )


def test_margins_are_those_of_the_episodes_that_ended():
    tables = Tables({Rules.load("classic:players=3"): 1}, {load("greedy"): 1, None: 1}, 6, 0)
    (table,), paid, sums, counts = tables.all, np.zeros(6), np.zeros(6), np.zeros(6)
    for _ in range(70):
        rewards, ended = table.step(table.batch.observe()[1].argmax(1))
        paid += rewards[:, 0]
        sums, counts, paid = sums + paid * ended, counts + ended, paid * ~ended
    assert counts.all()
    expected = np.reshape([sums, counts], (2, 2, 3)).sum(2)
    assert tables.take_margins()[0] == pytest.approx(expected)
    assert not tables.take_margins()[0].any()


def test_a_partners_margin_leaves_out_the_games_in_which_it_does_not_sit():
    rules = {Rules.load(PAIRS): 1, Rules.load("mini8"): 1}
    tables = Tables(rules, {None: 1}, 8, 0, partners={None: 1, load("greedy"): 1})
    small = tables.all[1]
    for _ in range(20):
        small.step(small.batch.observe()[1].argmax(1))
    against, beside = tables.take_margins()
    assert against[1].all() and not beside.any()


@pytest.mark.parametrize(("algorithm", "temperature"), [("ppo", 0), ("mmd", 1)])
def test_a_league_is_rated_as_its_snapshots_play(tmp_path, monkeypatch, algorithm, temperature):
    played, play_match = [], league.play_match
    monkeypatch.setattr(league, "play_match", lambda *a: played.append(a[1]) or play_match(*a))
    settings = [one.replace("ppo.", f"{algorithm}.") for one in TINY]
    settings += ["opponents.league=1", "snapshot_every=512", "league.decks=2"]
    settings += [f"algorithm={algorithm}", "evaluation.baselines=[]"]
    assert casino("train", "classic", "--out", tmp_path, *sets(*settings)).status == 0
    (snapshot,) = tmp_path.glob("snapshots/*")
    assert [one.temperature for one in (*played, load(snapshot))] == [temperature] * 2


def test_a_league_in_the_config_of_an_algorithm_that_has_none_is_refused(tmp_path):
    (config := tmp_path / "own.yaml").write_text("algorithm: nfsp\nleague: {size: 3}\n")
    finished = casino("train", config, "--out", tmp_path / "run", *sets("budget.decisions=1"))
    assert finished.status == 2 and "nfsp cannot heed league" in finished.err


def test_a_run_logs_its_margin_against_each_opponent_and_with_each_partner(tmp_path):
    company = ("opponents=[random, greedy]", "partners={random: 1, greedy: 1}", "ppo.games=256")
    train_tiny(tmp_path, f"rules={PAIRS}", *company, "ppo.steps=32")
    last, curves = read_metrics(tmp_path / "metrics.csv")[-1], scalars(tmp_path)
    assert last["margin_against/random"] > last["margin_against/greedy"]
    assert last["margin_with/random"] < last["margin_with/greedy"]
    assert curves["margin_with/greedy"][-1].value == pytest.approx(last["margin_with/greedy"])


def test_a_run_with_partners_resumes_to_the_same_weights_and_curves(tmp_path):
    company = ("partners.greedy=1", "partners.league=1", "snapshot_every=1024", "league.decks=2")
    settings = (f"rules={PAIRS},target=11", "episode=match", "budget.decisions=3072", *company)
    train_tiny(tmp_path / "whole", *settings)
    overrides = dict(setting.split("=", 1) for setting in (*TINY, *settings))
    cut = train(out=tmp_path / "cut", overrides=overrides, callback=lambda now: now.spent < 0.5)
    assert not cut.finished and casino("train", tmp_path / "cut", "--resume").status == 0
    assert same_runs(tmp_path / "whole", tmp_path / "cut")
    assert {"margin_with/self", "margin_with/league"} < scalars(tmp_path / "cut").keys()


def test_partners_are_stored_with_their_versions_and_count_as_what_a_run_loads():
    config = Config.parse({"rules": PAIRS, "partners": ["Self", "easy", "hard"]})
    self, easy, hard = config.partners
    assert (self, easy) == ("self", "easy") and hard.startswith("hard:version=")
    assert {easy, hard} < set(config.specs())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["partners.greedy=1"], "no partners under classic. Choose rules with partnerships, such"),
        ([f"rules={PAIRS}", "partners.self=0"], "at least one of partners"),
        ([f"rules={PAIRS}", "partners.slef=1"], "Unknown partner 'slef'. Did you mean 'self'?"),
        ([f"rules={PAIRS}", "partners.league=1"], "Set snapshot_every"),
    ],
)
def test_partners_that_cannot_sit_are_refused(tmp_path, settings, message):
    finished = casino("train", "quick", "--out", tmp_path / "run", *sets(*TINY, *settings))
    assert finished.status == 2 and message in finished.err
    assert not (tmp_path / "run").exists()
