"""The moves that the table offers, its reasons for refusing others, and its advice."""

from itertools import islice

import pytest

from casino_agents import load
from casino_env import Game, Move, View
from casino_env.play import advice
from casino_env.play.match import Deal
from casino_env.play.offers import offers
from tests.helpers.card_table import position

RULES = ["classic", "common", "danish", "royal:casinos=either", "mzansi", "mzansi:players=4"]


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
    assert (mistake["number"], mistake["loss"], mistake["hand"]) == (3, 2, third.before.hands[0])
