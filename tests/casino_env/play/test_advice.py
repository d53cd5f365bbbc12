"""Hints, reviews and advice play to win a match, and for the margin in a single deal."""

import dataclasses
import io
import json
import re
import shlex
import sys
from functools import partial

import pytest

from casino_agents import load
from casino_agents.cli import terminal_game
from casino_agents.shipped import Champion
from casino_env import Move
from casino_env.play import advice, match
from casino_env.play.match import Deal
from casino_env.play.replays import Replays
from tests.helpers.card_table import THROWN_AWAY, before_the_last_move, lobby, quick_champion
from tests.helpers.command_line import casino

TRAIL, TAKE = "7D trails", "7D takes 2S 5S"


def replays(record):
    models = {"net": partial(load, "pretrained"), "search": quick_champion}
    return Replays([record], make_advisor=quick_champion, models=models)


def advised(command):
    finished = casino(*shlex.split(command)[1:], "--json")
    assert finished.status == 0, finished.err
    return json.loads(finished.out)


def test_a_hint_gives_the_move_that_wins_the_match_first():
    game = before_the_last_move()
    best, other = advice.hint(quick_champion(game.rules, 0), game)
    assert [(one["move"], one["chance"]) for one in (best, other)] == [(TRAIL, 1), (TAKE, 0)]
    assert best["margin"] < other["margin"]


def test_a_replay_and_its_command_judge_a_match_by_winning_it():
    viewer = replays(THROWN_AWAY)
    turn = viewer.turn(1, 1, 1)
    verdict = viewer.verdict(turn)
    assert (verdict["chance"], verdict["chance_lost"], verdict["loss"]) == (0, 1, 0)
    assert (verdict["better"]["move"], verdict["better"]["chance"]) == (TRAIL, 1)
    for model in ("net", "search"):
        chances = {row["move"]: row["chance"] for row in viewer.opinion(model, turn)["moves"]}
        assert chances == {TRAIL: 1, TAKE: 0}
    report = advised(viewer.deal(1, 1)["frames"][0]["command"])
    rows = [(row["move"], row["chance"], row["chance_behind"]) for row in report["moves"]]
    assert rows == [(TRAIL, 1, 0), (TAKE, 0, 1)] and report["samples"] == 1


def test_a_tournaments_single_deal_is_judged_by_its_margin():
    viewer = replays(dataclasses.replace(THROWN_AWAY, deck=0, in_match=False))
    verdict = viewer.verdict(viewer.turn(1, 1, 1))
    assert (verdict["chance"], verdict["chance_lost"], verdict["better"]) == (None, None, None)
    rows = advised(viewer.deal(1, 1)["frames"][0]["command"])["moves"]
    assert [(row["move"], row["chance"]) for row in rows] == [(TAKE, None), (TRAIL, None)]


def test_a_chance_in_a_single_deal_is_named_as_that_of_winning_the_deal():
    game, flags = before_the_last_move(), ("--one-deal", "--agent", "champion:objective=win")
    out = casino("advise", game.view().to_text(), "--rules", game.rules, *flags).out
    assert f"{TAKE}   50.0%" in out and "winning this deal" in out


def test_the_terminal_hints_at_the_win_and_reviews_its_loss(monkeypatch, capsys):
    monkeypatch.setattr(match, "Game", lambda rules, seed: before_the_last_move())
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"hint\n{TAKE}\nreview\n"))
    terminal_game.play_in_terminal(lobby("classic:players=3"))
    out = capsys.readouterr().out
    assert re.search(rf"100\.0% +\S+  {TRAIL}\n +0\.0% +\S+  {TAKE}\n", out)
    assert "Move 1 lost about 100% in the chance of winning" in out
    assert "Better: Trail 7♦ (100% to win, margin" in out


@pytest.mark.parametrize(
    ("best", "played", "mistake"),
    [
        ((0.0, 0.60), (3.0, 0.57), True),
        ((3.0, 0.60), (0.0, 0.59), False),
        ((3.0, 0.58), (0.0, 0.60), False),  # the order changed when they were valued afresh
        ((1.0, 1.0), (0.0, 1.0), True),
        ((0.4, 1.0), (0.0, 1.0), False),
    ],
)
def test_a_mistake_loses_chance_or_at_an_equal_chance_points(best, played, mistake):
    class Advisor:
        def move_outlooks(self, view, moves=None):
            return {Move.from_text(TRAIL): best, Move.from_text(TAKE): played}

    deal = Deal(before_the_last_move())
    deal.play(TAKE)
    assert bool(advice.review(Advisor(), deal, 0)["mistakes"]) == mistake


@pytest.mark.parametrize("base", [object, Champion])
def test_an_advisors_own_chances_rank_the_moves(base):
    class Advisor(base):
        def move_values(self, view, moves=None):
            return {Move.from_text(TAKE): 2.0, Move.from_text(TRAIL): 1.0}

        def move_chances(self, view, moves=None):
            return {Move.from_text(TRAIL): 0.7, Move.from_text(TAKE): 0.2}

    best = advice.hint(Advisor(), before_the_last_move())[0]
    assert (best["move"], best["margin"], best["chance"]) == (TRAIL, 1, 0.7)


def test_an_advisor_with_only_margins_still_advises(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(
        "from casino_agents.shipped import Champion\n"
        "class Grabber(Champion):\n"
        "    def move_values(self, view, moves=None):\n"
        "        moves = sorted(moves or view.legal_moves(), key=lambda move: -len(move.cards))\n"
        "        return {move: float(len(move.cards)) for move in moves}\n"
    )
    game = before_the_last_move()
    best = advice.hint(load("mine.py:Grabber"), game)[0]
    assert (best["move"], best["margin"], best["chance"]) == (TAKE, 2, None)
    out = casino(
        "advise", game.view().to_text(), "--rules", game.rules, "--agent", "mine.py:Grabber"
    )
    assert f"{TAKE}   +2.00\n" in out.out and "chance" not in out.out, out.err
