"""`casino advise`."""

import json
import shlex
from functools import partial

import pytest

from casino_agents import load
from casino_env import Rules
from casino_env.play.guesses import Guesses
from casino_env.play.notes import read_notes
from casino_env.play.replays import Replays
from casino_env.rules import PRESETS
from tests.helpers.card_table import recorded
from tests.helpers.command_line import casino
from tests.helpers.games import game_at

pytestmark = pytest.mark.slow


def advise(*arguments, samples=3):
    finished = casino("advise", *arguments, "--samples", samples, "--json")
    assert finished.status == 0, finished.err
    return json.loads(finished.out, parse_constant=pytest.fail)


def test_a_known_endgame_gets_its_exact_margins():
    game = game_at("3H,8S/5S,9H", "5D,TD", last=1)
    report = advise(game.view().to_text(), "--one-deal", samples=10)
    exact = load("champion").move_values(game, list(game.legal_moves()))
    assert {row["move"]: row["margin"] for row in report["moves"]} == {
        str(move): margin for move, margin in exact.items()
    }
    best = report["moves"][0]["margin"]
    assert all(row["behind"] == best - row["margin"] for row in report["moves"])
    assert not report["assumed"] and {row["error"] for row in report["moves"]} == {0}
    assert report["samples"] == 1


def test_notes_in_a_file_are_valued_once_unless_samples_are_asked_for(tmp_path):
    notes = tmp_path / "my notes.txt"
    notes.write_text("table=5♦ 7♥ 9♣ Q♥\nhand=3H 7S 9S KC\n2D\n7S takes 7H\n4C\n", "utf-16")
    flags = ("--history", notes, "--agent", "champion:simulations=30", "score=3/9 dealer=0")
    out = casino("advise", *flags).out
    assert "piles=7S,7H/-" in out and "valued once" in out and "Assumed" not in out
    report = advise(*flags)
    assert report["history"] == ["2D trails", "7S takes 7H", "4C trails"] and report["samples"] == 3
    chances = [row["chance"] for row in report["moves"]]
    assert chances == sorted(chances, reverse=True) and 0 < chances[-1] < chances[0] < 0.5


def test_it_takes_the_obvious_capture_and_says_what_it_assumed():
    words = ("Table:", "A♠ 9♥", "hand=10♦ k♣", "piles=AH/?", "stock=16")
    report = advise(*words)
    assert report == advise(*words) != advise(*words, "--seed", 1)
    assert report["moves"][0]["move"] == "TD takes AS 9H"
    assert list(report["assumed"]) == ["builds", "dealer", "piles", "last", "sweeps", "score"]

    out = casino("advise", *words, "--samples", 3).out
    assert all(part in out for part in (report["position"], *report["assumed"].values()))
    assert "TD takes AS 9H  {chance:6.1%}  {margin:+6.2f}\n".format(**report["moves"][0]) in out
    assert "nan" not in out and {row["error"] for row in report["moves"]} == {None}


def test_a_model_advises_by_its_name_or_its_file():
    position = "hand=10D,KC table=AS,9H stock=16"
    moves = advise(position, "--agent", "pretrained", samples=4)["moves"]
    assert moves[0]["move"] == "TD takes AS 9H" and moves[1]["error"] > 0
    assert (
        advise(position, "--agent", load("pretrained", "classic").path, samples=4)["moves"] == moves
    )


def test_points_in_the_piles_count():
    def margin(piles):
        return advise(f"hand=3H,KC table=9H piles={piles} stock=16")["moves"][0]["margin"]

    assert margin("AS,AH,AD,AC,TD/?") > 3 and margin("?/AS,AH,AD,AC,TD") < -3


def test_it_steals_only_a_card_that_was_named():
    def moves(piles):
        report = advise(f"hand=AH,7S,8S,8H builds=8@0:3H,5H piles={piles}", "--rules", "mzansi")
        return [row["move"] for row in report["moves"]], report["assumed"]["piles"]

    unnamed, said = moves("?/?")
    assert "no move here steals it" in said and all(move.endswith("[8]") for move in unnamed)
    named, said = moves("?/AS")
    assert "steals" not in said and "7S builds 8 with [8] AS" in named


@pytest.mark.parametrize("rules", [*PRESETS, "mzansi:players=4", "royal:players=3,target=50"])
def test_a_replays_command_gives_the_view_and_the_margins_of_its_page(rules):
    rules = Rules.load(rules)
    deals = 2 if rules.target else 1
    record = recorded(rules, ["random", "greedy", "random", "random"][: rules.players], 3, deals)
    replays = Replays([record], models={"net": partial(load, "pretrained")})
    *frames, end = replays.deal(1, deals)["frames"]
    assert end["command"] is None
    for number, frame in enumerate(frames, 1):
        _, _, position, *flags = words = shlex.split(frame["command"])
        assert words[:2] == ["casino", "advise"] and not {*"$`!%\\"} & {*frame["command"]}
        moves = flags[flags.index("--history") + 1] if number > 1 else ""
        turn, history = replays.turn(1, deals, number), read_notes(moves, rules.players).moves
        guesses, view = Guesses(position, Rules.load(flags[1]), history), turn.before.view()
        read = guesses.view(0)
        assert (read.rules, read.history, read.to_text()) == (rules, view.history, view.to_text())
        assert (read.observe()[0] == view.observe()[0]).all() and not guesses.assumptions()
        if number in (2, len(frames) // 2 + 1):
            advised = advise(position, *flags, "--agent", "pretrained", samples=2)["moves"]
            page = {row["move"]: row["margin"] for row in replays.opinion("net", turn)["moves"]}
            both = {row["move"]: row["margin"] for row in advised if row["move"] in page}
            assert both and both == pytest.approx({move: page[move] for move in both}, abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["hand=3H,3H"], "repeats: 3H"),
        (["3H", "8S"], "is in no field"),
        (["hand=3H \x1b[2J"], "'\\x1b[2J' is not a card"),
        (["hand=3H,8S table=5D", "--history", "5D trails"], "Give all of this deal's moves"),
        (["hand=3H,8S,9S,KS table=AS,2S,3S,4S,5D", "--history", "6D trails"], "Move 1 of the"),
        (["hand=3H", "--history", "5D trails; pass"], "'pass' is not a move"),
        (["--history", "notes.txt"], "Cannot read 'notes.txt'"),
        (["--history", "."], "is not a file"),
        ([], "has no hand="),
        ([__file__], "Give a file of notes as --history"),
        (["hand=3H", "--agent", "greedy"], "does not value moves"),
        (["hand=3H", "--samples", "1"], "--samples must be at least 2"),
        (["hand=KH", "--rules", "mzansi"], "outside a deck of 40"),
        (["hand=3H,8S table=5D sweeps=9/0 stock=40"], "cannot arise"),
    ],
)
def test_bad_input_gets_one_line(arguments, words):
    finished = casino("advise", *arguments)
    assert (finished.status, finished.out, finished.err.count("\n")) == (2, "", 1)
    assert words in finished.err
