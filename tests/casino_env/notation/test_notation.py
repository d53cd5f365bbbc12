"""Moves and positions as text."""

import pytest

from casino_agents import load
from casino_env import Game, Move, NotationError
from tests.helpers.games import finish_deal, game_at, position


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("7h trails", "7H trails"),
        ("  10♦   TAKES 6♣ 4♥\ufe0f\n", "TD takes 4H 6C"),
        ("8S captures 6H+2C, [8]", "8S takes [8] 2C 6H"),
        ("3H build 8 5D", "3H builds 8 with 5D"),
        ("2H builds 9 with 5S [9] 4C [ 7 ]", "2H builds 9 with [7] [9] 4C 5S"),
    ],
)
def test_a_move_prints_in_one_way(typed, printed):
    move = Move.from_text(typed)
    assert str(move) == printed
    assert {move} == {Move.from_text(printed)} == {eval(repr(move))}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not a move"),
        ("7H", "not a move"),
        ("7H trails 5D", "not a move"),
        ("8S takes", "not a move"),
        ("8S eats 8H", "not a move"),
        ("1H trails", "not a card"),
        ("8S takes 8X", "not a card"),
        ("8S takes 4H 4H", "twice"),
        ("8S takes 8S", "twice"),
        ("8S takes [8] [8]", "twice"),
        ("8S takes [17]", "1 to 16"),
        ("8S takes [8", "1 to 16"),
        ("3H builds with 5D", "1 to 16"),
        (None, "not a move"),
    ],
)
def test_what_is_not_a_move(text, words):
    with pytest.raises(NotationError, match=words):
        Move.from_text(text)


GOOD = position("3H,8S/4D,KC", "5D,TC", builds="8@0:2C,6H", piles="AH,AS/-")


def test_a_position_may_be_typed_loosely():
    typed = GOOD.replace("5D,TC", "10♣,5♦").replace(" ", "  ").lower() + "\r\n"
    assert Game.from_text(typed).to_text() == GOOD


def test_a_finished_deal_reads_back_with_its_points():
    game = Game("classic:players=3", seed=0)
    finish_deal(game, load("greedy"))
    again = Game.from_text(game.to_text(), game.rules)
    assert (again.to_text(), again.deal_points) == (game.to_text(), game.deal_points)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("5D,TC", "5D", "is missing: TC"),
        ("5D,TC", "5D,TC,KC", "repeats: KC"),
        ("5D,TC", "5D, TC", "Expected builds="),
        ("5D,TC", "5D,,TC", "not a card"),
        (" score=0/0", "", "Expected score=.*nothing"),
        ("score=0/0", "score=0/0 more", "goes on"),
        ("score=0/0", "score=0/0/0", "need 2"),
        ("score=0/0", "score=-1/0", "score must be"),
        ("sweeps=0/0", "sweeps=0/200", "sweeps must be"),
        ("turn=0", "turn=2", "turn must be"),
        ("last=-", "last=2", "last must be"),
        ("turn=0", "turn=1", "Hand sizes 2/2 are impossible"),
        ("8@0:", "8@2:", "owner must be"),
        ("8@0:", "8:", "not a build"),
        ("8@0:", "8@1:", "Seat 1 does not hold"),
        ("8@0:", "3@0:", "build of 3 is impossible"),
        ("8@0:", "0@0:", "build of 0 is impossible"),
    ],
)
def test_a_damaged_position_is_refused(old, new, words):
    with pytest.raises(NotationError, match=words):
        Game.from_text(GOOD.replace(old, new))


@pytest.mark.parametrize(
    ("hands", "fields", "words"),
    [
        ("2S,3S,4S,5S,6S/2C,3C,4C,5C,6C", {}, "hand_size is 4"),
        ("2S/2C", {"stock": "3S,3C"}, "multiple of 8"),
        ("-/-", {"stock": "3S,3C", "rules": "classic:hand_size=1"}, "Deal the next hands"),
        ("KS/2C", {"rules": "mzansi"}, "outside a deck of 40"),
        ("8S/2C", {"builds": "8@0:8H"}, "at least two cards"),
        ("JS/2C", {"builds": "11@0:5H,6H"}, "impossible"),
        ("8S/8C", {"builds": "8@0:3H,5H;8@1:2H,6H"}, "same value"),
        ("8S/2C", {"builds": "8@0:3H,5H", "rules": "danish"}, "building is off"),
        ("7S,8S/2C,3C", {"builds": "7@0:AH,6H;8@0:3H,5H", "rules": "mzansi"}, "one_build"),
        ("AS,8S/2C,3C", {"builds": "1@0:AH,AD;14@0:5H,9H", "rules": "royal"}, "separate card"),
    ],
)
def test_an_impossible_position_is_refused(hands, fields, words):
    with pytest.raises(NotationError, match=words):
        game_at(hands, **fields)
