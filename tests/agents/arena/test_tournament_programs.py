"""`exec:` specs in tournaments."""

import json
import os
import shutil
import zlib

import pytest

from casino_agents.arena.records import read_records
from casino_agents.arena.results import read_results
from casino_env import View
from tests.helpers.command_line import casino
from tests.helpers.tournaments import PROGRAM, bot, evaluate, is_running, play, program, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="looks at processes")]


def games(*specs, **settings):
    outcome = play(*specs, decks=3, records=True, **settings)
    return list(map(json.loads, zlib.decompress(outcome.records).splitlines()))


@pytest.fixture(scope="module")
def faultless():
    return games(bot("First"), "greedy")


@pytest.mark.parametrize("manner", ["fine", "sloppy"])
def test_a_program_plays_as_the_same_bot_in_python(faultless, manner):
    assert games(program(manner), "greedy") == faultless


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("late", "timeout", "No answer within 1 s"),
        ("log", "timeout", "No answer within 1 s"),
        ("die", "crash", "status 7"),
        ("illegal", "illegal", "is illegal"),
        ("words", "illegal", "'pass' is not a move"),
        ("text", "error", "not a JSON object"),
        ("deep", "error", "not a JSON object"),
        ("id", "error", "The reply has the id"),
        ("none", "error", 'needs a "move"'),
        ("error", "error", "I resign"),
        ("long", "error", "over 1 MB"),
        ("flood", "error", "over 1 MB"),
    ],
)
def test_a_bad_reply_forfeits_that_game_alone(faultless, tmp_path, fault, kind, words):
    limit = 1 if kind == "timeout" else 60
    played = games(program(fault, tmp_path), "greedy", time_limit=limit)
    forfeits = [game["forfeit"] for game in played if game not in faultless]
    assert 0 < len(forfeits) <= 3
    for forfeit in forfeits:
        assert forfeit["kind"] == kind and words in forfeit["error"]
        log = forfeit["error"].partition("The bot's log ends: ")[2]
        assert len(log) == 1000 if fault == "log" else log == "thinking \\x1b[31mhard"
    wait_until(lambda: not any(is_running(path.name) for path in tmp_path.iterdir()))


@pytest.mark.parametrize(
    ("rules", "deals", "processes"), [("classic", 200, 2), ("classic:players=3", 12, 9)]
)
def test_no_process_serves_two_seats_or_two_plays(tmp_path, rules, deals, processes):
    (seen := tmp_path / "seen").mkdir()
    flags = ("--deals", deals, "--rules", rules)
    assert not evaluate(tmp_path, program("fine", seen), "greedy", *flags)["forfeits"]
    assert len(list(seen.iterdir())) == processes
    for path in seen.iterdir():
        requests = list(map(json.loads, path.read_text().splitlines()))[:-1]
        assert len({request["seat"] for request in requests}) == 1
        firsts = [r for r in requests if len(r["history"]) < r["rules"]["players"]]
        hands = [View.from_text(r["position"], rules) for r in firsts]
        assert len({(view.hand, view.table) for view in hands}) == len(hands)


def test_a_command_that_cannot_start_stops_the_tournament_before_it_begins(tmp_path):
    finished = casino("evaluate", "greedy", program(), "--out", tmp_path / "out")
    assert finished.status == 2 and "ValueError" in finished.err and not (tmp_path / "out").exists()


def test_results_pin_the_script_and_reading_them_starts_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(PROGRAM, "mine.py")
    spec = program("fine").replace(str(PROGRAM), "mine.py")
    evaluate("out", spec, "greedy", "--deals", 4, "--records")
    (tmp_path / "mine.py").write_text("open('started', 'w'); input()")
    assert read_results("out") and list(read_records("out/games.jsonl"))
    assert casino("evaluate", "--resume", "--out", "out").status == 0
    assert not (tmp_path / "started").exists()
    assert "sha256" in casino("evaluate", "out/results.json", "--out", "again", "--trust").err
