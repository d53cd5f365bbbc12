"""Users' bots: what a fault costs, and what a bot cannot learn."""

import zlib

import pytest

from casino_agents import load
from casino_agents.arena.chunks import ChunkPlayer
from casino_agents.arena.match import MARGIN, WIN
from casino_agents.arena.plan import Chunk
from casino_agents.arena.records import GameRecord
from casino_env import Game
from tests.helpers.arena_bots import is_unlucky
from tests.helpers.command_line import casino
from tests.helpers.tournaments import BOTS, bot, evaluate, plan_of, play

pytestmark = pytest.mark.slow

DECKS = 8  # of which the faulty bots stumble on one or two


def games_of(outcome):
    return [GameRecord.from_line(line) for line in zlib.decompress(outcome.records).splitlines()]


@pytest.fixture(scope="module")
def faultless():
    return games_of(play(bot("First"), "greedy", decks=DECKS, records=True))


def stumbles(record):
    start = next(record.replay())
    return record.players[start.turn] == "A" and is_unlucky(start.view())


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("raise", "error", "ValueError: <b>oops</b>\\x1b[31m (arena_bots.py:"),
        ("exit", "error", "SystemExit: bye"),
        ("cheat", "illegal", "is not in the hand"),
        ("nothing", "illegal", "'None' is not a move"),
        ("hang", "timeout", "No answer within 2 s"),
        ("die", "crash", "status 7"),
    ],
)
def test_a_fault_forfeits_that_game_alone(faultless, fault, kind, words):
    spec = bot(f"Faulty:fault={fault}")
    outcome = play(
        spec, "greedy", decks=DECKS, records=True, time_limit=2 if fault == "hang" else 60
    )
    doomed = [record for record in faultless if stumbles(record)]
    assert 0 < len(doomed) < DECKS
    assert sorted(f["position"] for f in outcome.forfeits) == sorted(
        record.deals[0].position for record in doomed
    )
    assert all(
        (f["bot"], f["kind"]) == ("A", kind) and words in f["error"] for f in outcome.forfeits
    )
    for record, expected in zip(games_of(outcome), faultless, strict=True):
        if expected in doomed:
            seat = record.forfeit["seat"]
            assert record.players[seat] == "A" and record.deals[0].moves == ()
            assert record.points[seat] == 0 and record.points[1 - seat] >= 11
        else:
            assert record == expected


@pytest.mark.parametrize(("fault", "kind"), [("cheat", "illegal"), ("die", "crash")])
def test_a_batched_bots_fault_is_traced_to_its_game(faultless, fault, kind):
    outcome = play(bot(f"FaultyBatch:fault={fault}"), "greedy", decks=DECKS)
    doomed = [(record.deck, kind) for record in faultless if stumbles(record)]
    assert sorted((f["deck"], f["kind"]) for f in outcome.forfeits) == doomed


def test_a_forfeit_does_not_pay_through_a_bots_copies():
    outcome = play("greedy", bot("GivesUp"), rules="classic:players=3", matches=True, records=True)
    assert (outcome.by_deck[:, WIN] == 1).all() and (outcome.by_deck[:, MARGIN] > 21).all()
    for record in games_of(outcome):
        assert [points == 0 for points in record.points] == [n == "B" for n in record.players]


def test_a_bot_remembers_neither_another_play_nor_its_partners_hand():
    spec, rules = bot("Rememberer"), "classic:players=4,partnerships=true"
    assert play(spec, spec, rules=rules).forfeits == []

    # The bot does notice a deck when nothing makes it forget.
    game, forgets_nothing = Game(seed=0), load(spec)
    forgets_nothing.choose(game)
    with pytest.raises(AssertionError, match="I have seen this deck"):
        forgets_nothing.choose(game)


@pytest.mark.parametrize("source", ["mine.py", "mine"])
def test_the_files_beside_a_bot_forget_too(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notebook.py").write_text("made = []")
    (tmp_path / "mine.py").write_text(
        "import notebook\n"
        "class Bot:\n"
        "    def __init__(self): notebook.made.append(self)\n"
        "    def choose(self, view):\n"
        "        assert notebook.made == [self]\n"
        "        return next(view.legal_moves())\n"
    )
    assert play(f"{source}:Bot", "greedy").forfeits == []


def test_a_bot_cannot_work_out_the_deck_from_what_it_is_given(monkeypatch):
    seed = 482_913_775_120
    monkeypatch.setattr("sys.argv", ["casino", "evaluate", "--seed", str(seed)])
    plan = plan_of(bot("Cracker"), bot(f"Cracker:hint={seed}"), seed=seed)
    with ChunkPlayer(plan) as player:
        forfeits = player.play(Chunk(0, 0, 4)).forfeits
    assert {(f["bot"], "I know the deck" in f["error"]) for f in forfeits} == {("B", True)}


def test_the_report_counts_forfeits_and_keeps_their_positions(tmp_path):
    results = evaluate(tmp_path, "greedy", bot("GivesUp"), "--deals", 120, "--seed", 1)
    assert results["bots"][1]["forfeits"] == {"error": 120, "illegal": 0, "timeout": 0, "crash": 0}
    assert results["pairings"][0]["win"]["value"] == 1 and len(results["forfeits"]) == 100
    first = results["forfeits"][0]
    assert Game.from_text(first["position"]).turn == first["seat"]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "forfeited 120" in page and first["position"] in page and "RuntimeError" in page


@pytest.mark.parametrize(
    ("code", "words"), [("import os; os._exit(3)", "status 3"), ("1 / 0", "ZeroDivisionError")]
)
def test_a_bot_that_cannot_load_stops_the_tournament_before_it_starts(tmp_path, code, words):
    (tmp_path / BOTS.name).write_text(code)
    finished = casino("evaluate", "greedy", f"{tmp_path / BOTS.name}:X", "--out", tmp_path / "out")
    assert finished.status == 2 and words in finished.err and not (tmp_path / "out").exists()
