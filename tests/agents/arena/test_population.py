"""Nash averaging, cycles and partners, through whole tournaments."""

import csv
import json

import numpy as np
import pytest

import casino_agents
from casino_agents.arena.earlier import anchored
from casino_agents.arena.records import read_records
from casino_agents.arena.reports import wording
from casino_agents.arena.reports.page import html_report
from casino_agents.arena.request import Request
from casino_agents.arena.results import read_results
from casino_agents.arena.statistics.estimates import mean_of_groups
from casino_env import CasinoError
from tests.helpers.command_line import casino
from tests.helpers.tournaments import bot, evaluate, untimed

LEVEL = [f"pretrained:version=2,temperature={heat}" for heat in (3, 5, 9)] + ["random"]
PAIRS = "mini12:players=4,partnerships=true,hand_size=3"
TEAMS = ("greedy", "random", "--partners", "--rules", PAIRS, "--deals", 160, "--seed", 1)


def by_name(results, key):
    return {entry["name"]: entry[key] for entry in results["bots"]}


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_copy_moves_elo_and_no_nash_rating(tmp_path):
    flags = ("--rules", "mini8", "--deals", 12, "--seed", 2)
    alone = evaluate(tmp_path / "alone", *LEVEL, *flags)
    weights, ratings = by_name(alone, "nash_weight"), by_name(alone, "nash_rating")
    assert sum(weight > 0 for weight in weights.values()) == 3  # so few deals make a cycle
    for name in LEVEL:
        own = [p for (one, _), p in wording.both_ways(alone).items() if one == name]
        expected = sum(p["margin"]["value"] * weights[p["opponent"]] for p in own)
        assert ratings[name] == pytest.approx(expected, abs=1e-5) and ratings[name] <= 0

    copied = max(weights, key=weights.get)
    twice = evaluate(tmp_path / "twice", copied, *LEVEL[::-1], *flags)
    ratings[f"{copied} #2"] = 0
    assert by_name(twice, "nash_rating") == pytest.approx(ratings, abs=1e-5)
    assert by_name(twice, "nash_weight")[copied] == pytest.approx(weights[copied] / 2, abs=1e-5)
    assert by_name(twice, "elo")["random"] != by_name(alone, "elo")["random"]
    row = rows_of(tmp_path / "alone/results.csv")[0]
    assert float(row["nash_weight"]) == weights[row["bot"]]


@pytest.mark.parametrize(("unit", "payoff"), [("deals", "margin"), ("matches", "score")])
def test_a_cycle_is_named_only_if_every_interval_supports_it(tmp_path, unit, payoff):
    agents = [{"name": name, "agent": spec} for name, spec in zip("RPS", LEVEL, strict=False)]
    results = casino_agents.evaluate(agents, rules="mini8", out=tmp_path, workers=1, **{unit: 8})
    plan, level = Request.of([str(tmp_path)]).plan(), 0.5 * (payoff == "score")

    def with_leads(*leads):
        for pairing, lead in zip(results["pairings"], leads, strict=True):
            ends = (level + lead + np.array([0, -0.1, 0.1])).tolist()
            pairing[payoff] = dict(zip(("value", "low", "high"), ends, strict=True))
        return anchored(results, plan)

    circle = with_leads(-0.2, 0.2, -0.4)  # R against P, R against S, and P against S
    (names,) = circle["cycles"]
    assert "".join(names) in "RSPRS" and names[0] == circle["bots"][0]["name"]
    assert by_name(circle, "nash_weight") == {"R": 0.5, "P": 0.25, "S": 0.25}
    assert " beats ".join([*names, names[0]]) in html_report(circle)
    (tmp_path / "results.json").write_text(json.dumps(circle))
    shown = casino("evaluate", "--resume", "--out", tmp_path).out
    assert " beats ".join(names) in shown and "50.0%" in shown.partition("Nash averaging")[2]
    assert with_leads(-0.2, 0.05, -0.4)["cycles"] == []


def test_a_gauntlet_has_no_equilibrium(tmp_path):
    results = evaluate(tmp_path, *LEVEL[1:], "--rules", "mini8", "--deals", 8, "--gauntlet")
    assert set(by_name(results, "nash_weight").values()) == {None}
    assert "Nash" not in (tmp_path / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def teams(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teams")
    return folder, casino("evaluate", *TEAMS, "--records", "--workers", 1, "--out", folder).out


def test_each_bot_of_a_team_has_every_seat_of_a_deck(teams):
    records = [r for r in read_records(teams[0] / "games.jsonl") if r.deck == 0]
    assert len(records) == 3 * 4 and len({record.deals[0].position for record in records}) == 1
    seatings = ["".join(name[0] for name in record.players) for record in records[:4]]
    assert seatings == ["gggr", "ggrg", "grgg", "rggg"]
    greedy = casino_agents.load("greedy")
    for record in records:
        for game, move in zip(record.replay(0), record.deals[0].moves, strict=False):
            if record.players[game.turn] == "greedy":
                played = game.copy()
                played.play(move)
                assert played.history[-1][1] == greedy.choose(game)


def test_the_terminal_and_the_files_show_who_plays_well_with_whom(teams):
    folder, shown = teams
    results = read_results(folder)
    strong, mixed, weak = results["partners"]
    assert (mixed["team"], mixed["players"]) == ("greedy + random", ["greedy", "random"])
    assert strong["margin"]["low"] > mixed["margin"]["high"]
    assert mixed["margin"]["low"] > weak["margin"]["high"]
    for team in results["partners"]:
        own = [p for (one, _), p in wording.both_ways(results).items() if one == team["team"]]
        mean = sum(pairing["margin"]["value"] for pairing in own) / 3
        assert team["margin"]["value"] == pytest.approx(mean, abs=1e-4)
    alone = (strong["margin"]["value"] + weak["margin"]["value"]) / 2
    assert mixed["synergy"]["value"] == pytest.approx(mixed["margin"]["value"] - alone, abs=1e-5)
    assert strong["synergy"] is None
    for text in (shown, (folder / "report.html").read_text("utf-8")):
        assert wording.margin(mixed["margin"]) in text and wording.margin(mixed["synergy"]) in text
    rows = {(row["bot"], row["partner"]): row for row in rows_of(folder / "partners.csv")}
    assert len(rows) == 4 and rows["random", "greedy"]["format_version"] == "2"
    assert float(rows["random", "greedy"]["margin_low"]) == mixed["margin"]["low"]


def test_teams_resume_are_reproduced_and_take_one_more_agent(teams, tmp_path):
    whole = untimed(read_results(teams[0]))
    assert untimed(evaluate(tmp_path / "again", teams[0] / "results.json")) == whole

    settings = {"rules": PAIRS, "deals": 160, "seed": 1, "partners": True, "records": True}
    stopped = casino_agents.evaluate(
        TEAMS[:2], **settings, out=tmp_path / "cut", workers=1, callback=lambda p: p.played < 200
    )
    assert not stopped.finished
    assert untimed(evaluate(tmp_path / "cut", "--resume")) == whole

    added = evaluate(tmp_path / "cut", "--add", LEVEL[0], "--anchor", "random")
    at_once = evaluate(tmp_path / "all", *TEAMS, LEVEL[0], "--records", "--anchor", "random")
    assert untimed(added) == untimed(at_once) and len(added["partners"]) == 6
    assert by_name(added, "elo")["random + random"]["value"] == 0
    games = [(tmp_path / name / "games.jsonl").read_bytes() for name in ("cut", "all")]
    assert games[0] == games[1]


def test_in_a_gauntlet_every_team_is_measured_against_the_first_agents_own(tmp_path):
    results = evaluate(tmp_path, *TEAMS, "--gauntlet")
    pairings = wording.both_ways(results)
    assert len(results["pairings"]) == 2 and results["partners"][0]["margin"]["value"] == 0
    for team in results["partners"][1:]:
        margin = pairings[team["team"], "greedy + greedy"]["margin"]
        assert team["margin"] == pytest.approx(margin, abs=0.02)


@pytest.mark.slow
def test_a_forfeit_names_the_partner_who_made_it(tmp_path):
    flags = ("--partners", "--gauntlet", "--rules", PAIRS, "--matches", 8)
    forfeits = evaluate(tmp_path, "greedy", broken := bot("GivesUp"), *flags)["forfeits"]
    assert {one["player"] for one in forfeits} == {broken} and len(forfeits) == 16
    assert {one["bot"] for one in forfeits} == {f"greedy + {broken}", f"{broken} + {broken}"}


@pytest.mark.parametrize(
    ("agents", "flags", "message"),
    [
        (["greedy"] * 2, {}, "no partners under classic.*mzansi:players=4"),
        (["greedy"] * 2, {"rules": "classic:players=4"}, "partnerships=true"),
        (["greedy"] * 2, {"rules": PAIRS, "sequential": True}, "Leave sequential out"),
        (["greedy"] * 11, {"rules": PAIRS}, "at most 10 agents"),
        (
            [{"name": name, "agent": "greedy"} for name in ("a", "a + b", "b + c", "c")],
            {"rules": PAIRS},
            "one name",
        ),
    ],
)
def test_partners_are_refused_where_they_cannot_be_compared(tmp_path, agents, flags, message):
    with pytest.raises(CasinoError, match=message):
        casino_agents.evaluate(agents, partners=True, out=tmp_path / "out", **flags)
    assert not (tmp_path / "out").exists()


def test_the_interval_of_uneven_groups_covers_the_mean():
    decks = np.random.default_rng(0).normal(3, 1, (1000, 25))
    sums = [np.bincount(np.arange(25) % 16, row) for row in decks]
    covered = [low < 3 < high for _, low, high in (mean_of_groups(row, 25) for row in sums)]
    assert 0.93 < np.mean(covered) < 0.97
