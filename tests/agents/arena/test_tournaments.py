"""`casino evaluate`: formats, input, and what it writes."""

import csv
import json
import os
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy import stats

from casino_agents.arena.records import read_records
from casino_agents.arena.reports.page import html_report
from casino_agents.arena.reports.spreadsheet import csv_table
from casino_agents.arena.request import Request, ready_tournaments
from casino_agents.arena.results import read_results
from casino_env import CasinoError
from tests.helpers.command_line import casino
from tests.helpers.paths import DATA, RELEASE_2
from tests.helpers.tournaments import BOTS, SCRIPT, bot, entered, evaluate, untimed

FIXTURE = DATA / "tournament-v1"
TABLES = [
    ("classic", "--deals", 2),
    ("common", "--matches", 2),
    ("danish:players=3", "--deals", 6),
    ("classic:players=4", "--matches", 8),
    ("mzansi:players=4", "--deals", 2),
    ("mini10", "--deals", 2),
]


@pytest.mark.parametrize(("rules", "unit", "plays"), TABLES)
def test_results_are_what_the_replayed_records_add_up_to(tmp_path, rules, unit, plays):
    arguments = ("--rules", rules, unit, 6 * plays, "--seed", 3, "--records")
    results = evaluate(tmp_path, "random", "greedy", *arguments)
    margins, outcomes, starts, seatings = defaultdict(list), Counter(), defaultdict(set), Counter()
    sheet, sides_played = Counter(), 0
    for record in read_records(tmp_path / "games.jsonl"):
        mine = np.array(record.players[: record.rules.sides]) == "random"
        points = np.zeros(len(mine), int)
        for deal in range(len(record.deals)):
            *_, end = record.replay(deal)
            points += end.deal_points
            assert end.score == tuple(points)
            sheet.update({k: np.array(v)[mine].sum() for k, v in end.score_sheet.items()})
            sides_played += mine.sum()
        assert tuple(points) == record.points and (end.match_over or unit == "--deals")
        assert record.in_match == (unit == "--matches" and record.rules.target > 0)
        margins[record.deck].append(points[mine].mean() - points[~mine].mean())
        outcomes[np.sign(points[mine].max() - points[~mine].max())] += 1
        starts[record.deck].add(record.deals[0].position)
        seatings[record.players] += 1

    assert [len(positions) for positions in starts.values()] == [1] * 6
    assert len(set.union(*starts.values())) == 6 and list(seatings.values()) == [6] * plays
    assert all(seat.count("random") * 2 == plays for seat in zip(*seatings, strict=True))
    pairing, by_deck = results["pairings"][0], np.mean(list(margins.values()), axis=1)
    interval = stats.ttest_1samp(by_deck, 0).confidence_interval()
    assert list(pairing["paired_margin"].values()) == pytest.approx(
        [by_deck.mean(), *interval], abs=1e-5
    )
    for name, sign in (("win", 1), ("draw", 0), ("loss", -1)):
        assert pairing[name]["value"] == pytest.approx(outcomes[sign] / (6 * plays), abs=1e-5)
    entry = next(entry for entry in results["bots"] if entry["name"] == "random")
    expected = {category: total / sides_played for category, total in sheet.items()}
    assert entry["points_per_deal"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("rules", ["classic", "classic:players=3"])
def test_a_bot_is_exactly_level_with_itself(tmp_path, rules):
    results = evaluate(tmp_path, "greedy", "greedy", "--rules", rules, "--deals", 60)
    pairing = results["pairings"][0]
    assert pairing["margin"] == {"value": 0, "low": 0, "high": 0}
    assert pairing["score"]["value"] == 0.5 and results["unseparated"] == [["greedy", "greedy #2"]]


@pytest.mark.slow
def test_results_depend_on_the_seed_and_not_on_the_workers(tmp_path):
    agents = (DATA / "run-v1", "mcts:simulations=5", bot("Unseeded"))
    arguments = (*agents, "--deals", 24, "--seed", 7, "--records")
    one, two = (evaluate(tmp_path / str(n), *arguments, workers=n) for n in (1, 2))
    assert untimed(one) == untimed(two) and not one["forfeits"]
    assert len({(tmp_path / n / "games.jsonl").read_bytes() for n in "12"}) == 1
    assert [bool(agent["sha256"]) for agent in one["tournament"]["agents"]] == [True, False, True]
    assert all(seconds > 0 for seconds in one["timing"]["seconds_per_move"].values())


@pytest.mark.slow
def test_results_reproduce_themselves_in_other_processes_and_without_torch(tmp_path):
    arguments = ("random", "pretrained", "--deals", 200, "--rules", "royal:sweep_points=2")
    first = evaluate(tmp_path / "first", *arguments)
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    again = [SCRIPT, tmp_path / "first/results.json", "--out", tmp_path / "again", "--workers", "2"]
    path = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    subprocess.run([sys.executable, *again], check=True, env=os.environ | {"PYTHONPATH": path})
    assert untimed(read_results(tmp_path / "again")) == untimed(first)
    other = evaluate(tmp_path / "other", tmp_path / "first", "--seed", 0)
    assert other["tournament"]["seed"] == 0 and other["pairings"] != first["pairings"]


@pytest.mark.slow
def test_a_changed_file_does_not_pass_for_the_recorded_one(tmp_path):
    copy = shutil.copy(BOTS, tmp_path)
    entrant = entered(f"{copy}:First", "greedy").entrants[0]
    (tmp_path / "t.yaml").write_text(
        f"agents:\n- greedy\n- {{agent: '{entrant.spec}', sha256: {entrant.sha256}}}"
    )
    with (tmp_path / BOTS.name).open("a") as file:
        file.write("# edited\n")
    with pytest.raises(CasinoError, match="changed during the tournament"):
        entrant.check_unchanged()
    with pytest.raises(CasinoError, match=r"line 3: .* is not the file whose sha256"):
        entered(str(tmp_path / "t.yaml"))


@pytest.mark.slow
def test_a_sequential_gauntlet_stops_each_pairing_when_it_knows(tmp_path):
    arguments = ("greedy", "random", "greedy", "--gauntlet", "--sequential", "--seed", 1)
    results = evaluate(tmp_path / "1", *arguments)
    found = [(p["bot"], p["opponent"], p["sequential"]["verdict"]) for p in results["pairings"]]
    assert found == [("greedy", "random", "stronger"), ("greedy", "greedy #2", "equal")]
    assert all(pairing["games"] < 1000 for pairing in results["pairings"])
    assert untimed(evaluate(tmp_path / "2", *arguments, workers=2)) == untimed(results)
    assert "greedy is stronger than random" in (tmp_path / "1/report.html").read_text("utf-8")
    short = evaluate(tmp_path / "3", *arguments, "--deals", 4)
    assert {pairing["sequential"]["verdict"] for pairing in short["pairings"]} == {"undecided"}


def test_results_say_how_many_deals_the_solver_saw(tmp_path):
    results = evaluate(tmp_path, "greedy", "random", "--deals", 500, "--rules", "mini8")
    assert {(b["endgame"]["deals"], b["endgame"]["of_deals"]) for b in results["bots"]} == {
        (400, 500)
    }
    earlier = read_results(RELEASE_2 / "tournament")["bots"]
    assert {b["endgame"]["of_deals"] for b in earlier} == {12}


@pytest.mark.slow
def test_the_equilibrium_of_a_small_deck_wins_and_throws_nothing_away(tmp_path):
    words = ("equilibrium", "greedy", "--rules", "mini8", "--deals", 200, "--seed", 1)
    results = evaluate(tmp_path, *words)
    assert results["pairings"][0]["margin"]["low"] > 0
    best, other = (bot["endgame"]["thrown_away_per_deal"] for bot in results["bots"])
    assert best == 0 < other


def test_large_chunks_is_still_a_key(tmp_path):
    for word, decks in (("false", 32), ("true", None)):
        (tmp_path / "t.yaml").write_text(f"agents: [greedy, random]\nlarge_chunks: {word}")
        assert Request.of([str(tmp_path / "t.yaml")]).plan().bot_decks == decks


def test_deals_are_rounded_up_to_whole_decks_with_a_warning(tmp_path):
    arguments = ("--rules", "classic:players=3", "--deals", "1e2", "--workers", 1)
    finished = casino("evaluate", "random", "greedy", *arguments, "--out", tmp_path)
    assert "Playing 102 deals, not 100" in finished.err
    assert read_results(tmp_path)["pairings"][0]["decks"] == 17


@pytest.mark.slow
@pytest.mark.parametrize("name", ready_tournaments())
def test_ready_tournaments_run_and_flags_override_them(tmp_path, name):
    results = evaluate(tmp_path, name, "--deals", 4)
    assert results["tournament"]["seed"] == 1 and results["pairings"][0]["games"] == 4


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "needs 2 to 64 agents"),
        ("greedy", "two or more agents"),
        ("greedy gredy", "Did you mean 'greedy'?"),
        ("greedy runs/none", "no model file or run folder"),
        ("greedy mcts:simulations=0", "simulations must be at least 1"),
        ("greedy random --deals 0", "deals must be at least 1"),
        ("greedy random --deals many", "whole number"),
        ("greedy random --deals 4 --matches 4", "not both"),
        ("greedy random --seed -1", "seed must be at least 0"),
        ("greedy random --workers 0", "workers must be at least 1"),
        ("greedy random --rules clasic", "Did you mean 'classic'?"),
        ("greedy random --resume", "Add --out"),
        ("--resume --out nowhere", "no tournament to resume"),
        ("missing.yaml", "Cannot read"),
        ("missing.json", "No such file"),
    ],
)
def test_bad_arguments_get_one_line_and_leave_nothing(tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    finished = casino("evaluate", *arguments.split())
    assert finished.status == 2 and words in finished.err and finished.err.count("\n") == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("agents: [greedy, random]\ndeal: 5", "line 2: Unknown key 'deal'. Did you mean 'deals'?"),
        ("agents:\n- greedy\n- rndom", "line 3: Unknown agent 'rndom'"),
        ("agents:\n- {agent: greedy, name: x}\n- {agent: mcts, name: x}", "line 3: Give each"),
        ("agents: [greedy, random]\nsequential:\n  error_rate: 2", "line 3: error_rate must be"),
        ("agents: [greedy, random]\nrules:\n  players: 5", "line 3: players must be at most 4"),
        ("version: 2\nnew_key: 1", "line 1: This is version 2 of the tournament format"),
    ],
)
def test_errors_in_a_file_give_their_line(tmp_path, text, words):
    (tmp_path / "t.yaml").write_text(text)
    finished = casino("evaluate", tmp_path / "t.yaml", "--out", tmp_path / "out")
    assert finished.status == 2 and f"t.yaml, {words}" in finished.err


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def test_names_stay_text(tmp_path, monkeypatch):
    names = ['"><img src=x onerror=alert(1)>', "=1+1,\n@x", "[/red]:smile:", "\x1b[2J\u202e"]
    agents = [{"name": name, "agent": "random"} for name in names]
    (tmp_path / "t.yaml").write_text(json.dumps({"agents": agents, "deals": 8, "sequential": True}))
    monkeypatch.setenv("COLUMNS", "80")
    finished = casino("evaluate", tmp_path / "t.yaml", "--out", tmp_path, "--workers", 1)
    shown = [names[0], "=1+1,\\n@x", names[2], "\\x1b[2J\\u202e"]
    assert all(name in finished.out for name in shown) and "\x1b" not in finished.out + finished.err
    assert max(map(len, finished.out.split("Report:")[0].splitlines())) <= 80
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert all(name in page.text for name in shown)
    assert not page.tags & {"img", "script", "link"} and not page.attributes & {"src", "href"}
    with (tmp_path / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = {row["bot"] for row in csv.DictReader(file)}
    assert cells == {shown[0], "'" + shown[1], *shown[2:]}
    assert {entry["name"] for entry in read_results(tmp_path)["bots"]} == set(names)


def test_the_csv_gives_each_pairing_from_both_sides():
    rows = list(csv.DictReader(csv_table(read_results(FIXTURE)).splitlines()))
    found = {(row["bot"], row["opponent"]): row for row in rows}
    ahead, behind = found["greedy", "random"], found["random", "greedy"]
    assert len(found) == 6 and float(ahead["margin"]) > 0 and float(ahead["win"]) > 0.5
    assert float(ahead["margin_low"]) == -float(behind["margin_high"])
    assert (ahead["win_low"], ahead["draw"]) == (behind["loss_low"], behind["draw"])
    assert float(ahead["score_low"]) == pytest.approx(1 - float(behind["score_high"]))


def test_version_1_files_still_open():
    results = read_results(FIXTURE)
    assert "GivesUp forfeited 8" in Page(html_report(results)).text
    assert Request.of([str(FIXTURE / "results.json")]).settings.seed == 1
    records = list(read_records(FIXTURE / "games.jsonl"))
    assert len(records) == 12 and sum(bool(record.forfeit) for record in records) == 8
    for record in records:
        *_, end = record.replay()
        assert end.turn == record.forfeit["seat"] if record.forfeit else end.score == record.points


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 2}, "Upgrade casino-env"),
        ({"format": "other"}, "not a game record"),
        ({"rules": "/etc/rules.yaml"}, "'rules' is missing or damaged"),
        ({"deals": [{"position": "", "moves": [1]}]}, "'moves' is missing or damaged"),
        ({"players": ["one"]}, "a name for each seat"),
        ({"forfeit": {"seat": 9, "kind": "", "error": ""}}, "not at the table"),
        (None, "cut short"),
    ],
)
def test_a_damaged_record_gives_its_line(tmp_path, change, words):
    line = (FIXTURE / "games.jsonl").read_text().splitlines()[0]
    damaged = json.dumps(json.loads(line) | change) if change else line[:-9]
    (tmp_path / "games.jsonl").write_text(f"{line}\n{damaged}\n")
    with pytest.raises(CasinoError, match=f"line 2: .*{words}"):
        list(read_records(tmp_path / "games.jsonl"))


@pytest.mark.parametrize(
    ("change", "words"),
    [({"version": 3}, "Upgrade"), ({"bots": 1}, "damaged"), ({"format": 1}, "not")],
)
def test_damaged_or_newer_results_are_refused(tmp_path, change, words):
    (tmp_path / "results.json").write_text(json.dumps(read_results(FIXTURE) | change))
    with pytest.raises(CasinoError, match=words):
        read_results(tmp_path)


def test_resuming_damaged_results_and_an_empty_folder_name_are_refused(tmp_path):
    (tmp_path / "results.json").write_text(json.dumps(read_results(FIXTURE) | {"bots": [{}]}))
    assert "is damaged" in casino("evaluate", "--resume", "--out", tmp_path).err
    assert "--out is empty" in casino("evaluate", "random", "greedy", "--out", "").err
