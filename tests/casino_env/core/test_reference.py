"""The reference must be right before the engine is compared with it."""

import random

import pytest

from tests.helpers import reference
from tests.helpers.games import CASES, random_options


@pytest.mark.parametrize("number", range(1, len(CASES) + 1))
def test_recorded_case(number):
    case = CASES[number - 1]
    options = reference.options(case["preset"], **case["options"])
    assert reference.is_valid(options)
    assert reference.legal_moves(options, case["position"]) == case["moves"]
    expected = case.get("after"), case.get("points")
    assert reference.play(options, case["position"], case["play"]) == expected


def position(hand, table, builds="-"):
    """Seat 0 of two is to move. Cards that play no part are left out."""
    return (
        f"hands={hand}/8C,KC table={table} builds={builds} piles=-/- stock=- "
        "turn=0 dealer=1 last=- sweeps=0/0 score=0/0"
    )


@pytest.mark.parametrize(
    "move", ["9S trails", "8S takes 3D", "8S takes 3D 5H 8D", "8S builds 8 with 3D 5H"]
)
def test_play_refuses_an_illegal_move(move):
    with pytest.raises(ValueError, match="not a legal move"):
        reference.play(reference.options("classic"), position("8S,KS", "3D,5H"), move)


@pytest.mark.parametrize(
    ("preset", "move", "worth"),
    [
        ("classic", "8S takes [8]", 32 + 132 + 20),
        ("classic", "8S takes [8] AH 7D", 32 + 132 + 20 + 120 + 20 + 100),
        ("royal", "8S takes [8] AH 7D", 32 + 132 + 20 + 120 + 20),
    ],
)
def test_greedy_worth(preset, move, worth):
    text = position("8S,KS", "AH,7D", "8@1:2S,6H")
    assert reference.greedy_worth(reference.options(preset), text, move) == worth


def test_mzansi_follows_the_number_of_players():
    def cells(**overrides):
        options = reference.options("mzansi", **overrides)
        return options["partnerships"], options["free_last_hand"]

    assert cells() == (False, True)
    assert cells(players=4) == (True, False)
    assert cells(players=4, partnerships=False, free_last_hand=True) == (False, True)


@pytest.mark.parametrize(
    "overrides",
    [
        {"hand_size": 0},
        {"hand_size": 5},
        {"table_size": -4},
        {"table_size": 52},
        {"sweep_points": -1},
        {"target": -1},
        {"partnerships": True},
        {"sums": False},
        {"sums": False, "building": False, "ace": "high"},
        {"sums": False, "building": False, "casinos": "either"},
    ],
    ids=str,
)
def test_invalid_options(overrides):
    assert not reference.is_valid(reference.options("classic", **overrides))


def test_random_options_are_valid_and_vary_everything():
    rng = random.Random(0)
    samples = [random_options(rng, small=True) for _ in range(300)]
    assert all(reference.is_valid(options) for options in samples)
    for name in reference.PRESETS["classic"]:
        assert len({options[name] for options in samples}) > 1, name


@pytest.mark.parametrize(
    ("overrides", "dealer", "points", "expected"),
    [
        ({}, 1, [9, 2], 0),
        ({"players": 3}, 1, [0, 2, 9], 2),
        ({"next_dealer": "loser"}, 1, [9, 2], 1),
        ({"next_dealer": "loser"}, 1, [4, 4], 0),
        ({"next_dealer": "loser", "players": 3}, 0, [2, 7, 2], 2),
        ({"next_dealer": "loser", "players": 4, "partnerships": True}, 0, [2, 9], 2),
        ({"next_dealer": "loser", "players": 4, "partnerships": True}, 2, [9, 2], 3),
    ],
)
def test_next_dealer(overrides, dealer, points, expected):
    options = reference.options("classic", **overrides)
    assert reference.next_dealer(options, dealer, points) == expected


@pytest.mark.parametrize(
    ("target", "totals", "deals", "expected"),
    [
        (0, [0, 0], 0, None),
        (0, [4, 7], 1, ("win", 1)),
        (0, [5, 5, 1], 1, ("draw", None)),
        (21, [20, 13], 3, None),
        (21, [21, 12], 3, ("win", 0)),
        (21, [21, 23], 4, ("win", 1)),
        (21, [22, 22, 5], 5, None),
        (21, [22, 22], 199, None),
        (21, [22, 22], 200, ("truncated", None)),
        (21, [20, 3], 200, ("truncated", None)),
        (21, [22, 23], 200, ("win", 1)),
    ],
)
def test_match_result(target, totals, deals, expected):
    options = reference.options("classic", players=len(totals), target=target)
    assert reference.match_result(options, totals, deals) == expected
