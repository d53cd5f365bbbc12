"""The engine allows exactly the moves that the rules allow, and plays them correctly."""

import pytest

from casino_env import Game, IllegalMove, Move, Rules
from casino_env.core.cards import NAMES
from tests.helpers import reference
from tests.helpers.games import CASES, TABLES, game_at, playout, random_rules, spelled_moves


def outcome(game, move):
    game = game.copy()
    game.play(move)
    return (None, list(game.deal_points)) if game.deal_over else (game.to_text(), None)


@pytest.mark.parametrize("line", range(1, len(CASES) + 1))
def test_recorded_case(line):
    case = CASES[line - 1]
    game = Game.from_text(case["position"], Rules.preset(case["preset"], **case["options"]))
    assert game.to_text() == case["position"]
    assert sorted(map(str, game.legal_moves())) == case["moves"]
    assert sorted(set(map(str, spelled_moves(game)))) == case["moves"]
    assert outcome(game, case["play"]) == (case.get("after"), case.get("points"))


@pytest.mark.parametrize("seed", range(110))
def test_lists_masks_and_play_agree_with_the_reference(seed):
    rules = random_rules(seed, small=seed >= 80)
    options = rules.to_dict()
    for game, move in playout(rules, seed):
        text = game.to_text()
        assert outcome(game, move) == reference.play(options, text, str(move)), (text, move)
        if len(game.table) <= 8:
            expected = reference.legal_moves(options, text)
            assert sorted(map(str, game.legal_moves())) == expected, text
            assert sorted(set(map(str, spelled_moves(game)))) == expected, text


SOME_RULES = [*TABLES, "mini10", *(random_rules(seed, seed >= 108) for seed in range(100, 116))]


@pytest.mark.parametrize("rules", SOME_RULES, ids=str)
def test_cards_are_conserved(rules):
    def cards(game):
        stock = reference.read_position(game.to_text()).stock
        assert (len(stock), tuple(map(len, game.hands))) == (game.stock_size, game.hand_sizes)
        places = [*game.hands, *game.piles, game.table, stock, *(b.cards for b in game.builds)]
        return reference.ascending(card for place in places for card in place)

    for game, _ in playout(rules, 1):
        assert cards(game) == reference.deck(game.rules.to_dict())
    assert cards(game) == reference.deck(game.rules.to_dict())
    assert not game.builds and not any(game.hands)


@pytest.mark.parametrize("rules", [*TABLES, *map(random_rules, range(200, 208))], ids=str)
def test_a_move_turns_into_actions_and_text_and_back(rules):
    for game, _ in playout(rules, 2):
        view = game.view()
        for move in list(game.legal_moves())[::-2][:12]:
            assert view.actions_to_move(view.move_to_actions(move)) == move
            assert Move.from_text(str(move)) == move


MZANSI_STOCK = ",".join(NAMES[8:12] + NAMES[20:24] + NAMES[32:40] + NAMES[12:16])
EXAMPLES = [
    (
        {"hands": "8S/KC", "table": "AH,2H,3H,5H,6H,8H"},
        ["8S takes 2H 3H 5H 6H 8H", "8S takes AH 2H 5H 8H", "8S takes 3H 5H"],
        ["8S takes AH 2H 3H 5H 6H 8H"],
    ),
    ({"hands": "QS/KC", "table": "QH,QD"}, ["QS takes QH", "QS takes QD"], ["QS takes QH QD"]),
    ({"hands": "3S,8S/QC,KC", "table": "5H"}, ["3S builds 8 with 5H"], []),
    ({"hands": "3S,9S/QC,KC", "table": "5H"}, [], ["3S builds 8 with 5H"]),
    (
        {"hands": "3S,3H,6S/JC,QC,KC", "table": "AH,2H"},
        ["3S takes AH 2H", "3S builds 6 with AH 2H", "3S builds 3 with AH 2H"],
        ["3S builds 4 with AH", "3S builds 5 with 2H"],
    ),
    (
        {"hands": "3S,8S,TS/5C,QC,KC", "table": "2H", "builds": "5@1:AH,4H"},
        ["3S builds 8 with [5]"],
        ["3S builds 10 with [5] 2H"],
    ),
    ({"hands": "9S/7C", "table": "2H", "builds": "7@1:3H,4H"}, ["9S trails"], ["9S takes [7] 2H"]),
    (
        {"hands": "9S,TS/QC,KC", "table": "AH", "builds": "9@0:4H,5H"},
        ["9S takes [9]"],
        ["9S builds 10 with AH", "9S trails", "TS trails"],
    ),
    (
        {"hands": "7S,KS/QC,KC", "table": "3H,4H", "rules": "common"},
        ["7S takes 3H 4H"],
        ["KS trails", "7S trails"],
    ),
    ({"hands": "AS/QC", "table": "AH,KH", "rules": "danish"}, ["AS takes AH KH"], ["AS takes AH"]),
    ({"hands": "TD/QC", "table": "7H,9H", "rules": "danish"}, ["TD takes 7H 9H"], []),
    (
        {
            "hands": "7S,8S/2C,2D",
            "builds": "8@0:AD,7H",
            "piles": "-/AH",
            "stock": MZANSI_STOCK,
            "rules": "mzansi",
        },
        ["7S builds 8 with [8] AH"],
        ["7S trails"],
    ),
]


@pytest.mark.parametrize(("fields", "legal", "illegal"), EXAMPLES)
def test_example_from_the_rules(fields, legal, illegal):
    game = game_at(**fields)
    listed = set(map(str, game.legal_moves()))
    for move in legal:
        assert move in listed
        game.copy().play(move)
    for move in illegal:
        assert move not in listed
        with pytest.raises(IllegalMove):
            game.play(move)


def test_a_last_five_raises_its_own_build_but_does_not_build_beside_it():
    game = game_at("5S,TS/QC,KC", "5H", builds="5@0:2H,3H")
    assert {str(move) for move in spelled_moves(game) if move.verb == "build"} == {
        "5S builds 10 with [5]"
    }


def test_a_capture_that_fits_both_values_of_a_card_is_one_move():
    game = game_at("2S/KC", "AS,AH,AD,AC,2H,2D,2C,5S", rules="classic:casinos=either")
    moves = list(map(str, game.legal_moves()))
    assert sorted(moves) == reference.legal_moves(game.rules.to_dict(), game.to_text())

    tens = "AS,AH,AD,3S,4S,5S,5H,6S,6H,7S,9S,9H,9D,7H,3H,4H"  # eight tens, or five sixteens
    game = game_at("TD/KC", tens, rules="classic:casinos=either")
    assert sum(len(move.cards) == 16 for move in game.legal_moves()) == 1


def test_listed_moves_do_not_change_when_the_game_goes_on():
    game = Game(seed=3)
    expected, lazy = list(game.legal_moves()), game.legal_moves()
    game.play(expected[0])
    assert list(lazy) == expected


def test_history_holds_the_moves_and_their_seats():
    played = []
    for game, move in playout("mzansi:players=4", 5):
        assert game.history == game.view(0).history == tuple(played)
        played.append((game.turn, move))
