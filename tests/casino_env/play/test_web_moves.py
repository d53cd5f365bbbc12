"""The moves that the table offers, its reasons for refusing others, and its advice."""

from itertools import islice

import pytest

from casino_agents import load
from casino_env import CasinoError, Game, Move, View
from casino_env.play import advice
from casino_env.play.match import Deal
from casino_env.play.offers import offers
from casino_env.play.setup_form import read_rules
from tests.helpers.card_table import position

RULES = ["classic", "common", "danish", "royal:casinos=either", "mzansi", "mzansi:players=4"]
TOO_HIGH = "That makes {}, and no build can be worth more than {}."


@pytest.mark.slow
@pytest.mark.parametrize("rules", RULES)
def test_picking_the_cards_of_a_legal_move_offers_it(rules):
    game, agent = Game(rules, seed=1), load("random", seed=1)
    while not game.deal_over:
        for move in islice(game.legal_moves(), 12):
            offered = offers(game, move.card, move.cards[::-1], move.builds)["moves"]
            assert str(move) in [offer["move"] for offer in offered]
            assert all(offer["cards"] == move.cards for offer in offered)
        game.play(agent.choose(game))


def test_just_the_moves_that_fit_are_offered():
    game = position("classic", "3H,3S,6D/KC,KD,KH", "AS,2C")
    assert [offer["words"] for offer in offers(game, "3H", ["AS", "2C"], [])["moves"]] == [
        "Take A♠ 2♣ with 3♥",
        "Build 6 with 3♥ on A♠ 2♣",
        "Build 3 with 3♥ on A♠ 2♣",
    ]


def test_a_steal_joins_the_standing_build_unasked():
    game = position("mzansi", "7H,8S/9C,9D", builds="8@0:3C,5D", piles="-/AS")
    (offer,) = offers(game, "7H", ["AS"], [])["moves"]
    assert (offer["kind"], offer["words"]) == ("steal", "Add 7♥ to the build of 8, stealing A♠")


@pytest.mark.parametrize(
    ("setting", "picked", "verb", "words"),
    [
        (("classic", "3H,9S/KC,KD", "5D"), ("3H", ["5D"], []), "build", "makes 8. You must keep"),
        (("classic", "3H,9S/KC,KD", "5D"), ("9S", ["5D"], []), "capture", "do not add up to 9"),
        (("classic", "6H,9S/KC,KD", "7D"), ("6H", ["7D"], []), "build", TOO_HIGH.format(13, 10)),
        (("classic", "9H,TS/KC,KD", "8D"), ("9H", ["8D"], []), "build", TOO_HIGH.format(17, 10)),
        (("mzansi", "6H,TS/2C,2D", "7D,7S"), ("6H", ["7D", "7S"], []), "build", "makes 20, and no"),
        (("royal", "9H,AS/KC,KD", "6D"), ("9H", ["6D"], []), "build", TOO_HIGH.format(15, 14)),
        (("royal", "6H,9S/KC,KD", "7D"), ("6H", ["7D"], []), "build", "makes 13. You must keep"),
        (("classic", "7H,9S/KC,KD", "3D,2S,2C"), ("9S", ["3D"], []), "build", "12, and no"),
        (("classic", "5H,9S/8C,KD", "-", "8@1:3C,5C"), ("5H", [], [8]), "build", "13, and no"),
        (("classic", "9H,9S/8C,KD", "-", "8@1:3C,5C"), ("9H", [], [8]), "build", "17, and no"),
        (("classic", "6H,9S/KC,KD", "QD"), ("6H", ["QD"], []), "build", "have no value"),
        (("classic", "QH/KC", "QS,QD"), ("QH", ["QS", "QD"], []), "capture", "just one card"),
        (("common", "7H,KS/KC,KD", "3D,4D"), ("KS", [], []), "trail", "You can capture"),
        (("classic", "9H,TS/KC,KD", "-", "9@0:4C,5C"), ("TS", [], []), "trail", "own a build"),
        (("classic", "AH,9S/8C,KD", "-", "8@1:3C,5C,8D"), ("AH", [], [8]), "build", "be raised"),
        (("mzansi", "AH,8S,9S/2C,2D,2H", "-", "8@0:3C,5C"), ("AH", [], [8]), "build", "own side"),
        (("mzansi", "7H,8S/9C,9D", "-", "-", "-/AS"), ("7H", ["AS"], []), "build", "be stolen"),
    ],
)
def test_a_refusal_names_the_rule_in_a_players_words(setting, picked, verb, words):
    answer = offers(position(*setting), *picked)
    reasons = {refusal["verb"]: refusal["reason"] for refusal in answer["refusals"]}
    assert not answer["moves"] and words in reasons[verb] and "_" not in "".join(reasons.values())


def test_a_review_reports_a_loss_and_not_noise_and_sees_only_the_view():
    deal = Deal(Game("classic", seed=2))
    while not deal.game.deal_over:
        deal.play(f"{deal.game.hands[deal.game.turn][0]} trails")
    third = [turn for turn in deal.turns if turn.before.turn == 0][2]

    class Advisor:
        def move_values(self, view, moves=None):
            assert type(view) is View and view.seat == 0
            gain = 2.0 if view.hand == third.before.hands[0] else 0.2
            moves = moves or [Move(card, "trail") for card in view.hand]
            values = {move: gain * (move.card != view.hand[0]) for move in moves}
            return dict(sorted(values.items(), key=lambda item: -item[1]))

    (mistake,) = advice.review(Advisor(), deal, 0)["mistakes"]
    assert (mistake["number"], mistake["loss"], mistake["hand"]) == (
        deal.turns.index(third) + 1,
        2,
        third.before.hands[0],
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 5}, "“Players” must be at most 4, not '5'."),
        ({"partnerships": True}, "“Play in partnerships” needs 4 players, not 2."),
        ({"sums": False}, "“Building” needs “Capture sums”. Tick both, or untick “Building”."),
        (
            {"sums": False, "building": False, "ace": "high"},
            "Tick “Capture sums”, or set “An ace captures as” to “1”.",
        ),
        (
            {"deck": 40, "players": 4, "hand_size": 5},
            "A deck of 40, with 4 dealt to the table, does not deal out evenly to 4 players in "
            "hands of 5. Change “Cards dealt to the table”, or set “Cards in a hand” to 1, 3 or 9.",
        ),
    ],
)
def test_the_forms_errors_are_in_the_forms_words(options, message):
    with pytest.raises(CasinoError) as refused:
        read_rules(options)
    assert str(refused.value) == message
