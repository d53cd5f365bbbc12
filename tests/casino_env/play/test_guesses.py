"""A position whose piles are partly known, and the views that are guessed from it."""

import random
import re
from collections import Counter
from itertools import islice

import pytest

from casino_env import NotationError, Rules, View
from casino_env.play.guesses import Guesses
from tests.helpers.games import playout, random_rules


def guess(text, rules="classic"):
    return Guesses(text, Rules.load(rules))


@pytest.mark.parametrize(
    ("typed", "understood", "assumed"),
    [
        ("hand=3H 8S TD KC table=AS 2H 5D 9C", "-/- stock=40 turn=0 dealer=1", "dealer stock"),
        (
            "hand=3H 8S TD KC table=AS 2H 5D",
            "-/2 stock=40 turn=0 dealer=0",
            "dealer stock piles last",
        ),
        ("hand=3H 8S TD KC table=AS 2H 5D 9C last=1", "4/4 stock=32", "dealer stock piles"),
        (
            "hand=3H 8S TD KC table=5D 9C piles=AS 2H/?",
            "AS,2H+3/5 stock=32",
            "dealer stock piles last",
        ),
        ("hands=3H/? table=5D piles=AS TD/? stock=8 last=0", "AS,TD+18/21 stock=8", "piles"),
        ("hand=3H table=5D piles=AS+9/? stock=0 dealer=0 last=0", "AS+9/40 stock=0", "piles"),
        ("hand=3H table=5D piles=AS+9/16 last=0", "AS+9/16 stock=24 turn=0 dealer=0", "piles"),
        (
            "hand=3H 8S KC table=5D 9C 2H 7H piles=AS/-",
            "AS+1/- stock=40",
            "dealer stock piles last",
        ),
    ],
)
def test_what_is_left_open_is_assumed_and_said(typed, understood, assumed):
    guesses = guess(f"{typed} sweeps=0/0 score=0/0")
    assert f" piles={understood} " in guesses.to_text()
    assert list(guesses.assumptions()) == assumed.split()
    again = guess(guesses.to_text())
    assert again.to_text() == guesses.to_text() and set(again.assumptions()) <= {"piles"}


def test_the_assumptions_in_words():
    assert guess("hand=3H 8S table=5D piles=AS 2S 3S 4S 5S 6S 7S 9S TS/?").assumptions() == {
        "dealer": "Seat 1 dealt.",
        "stock": "This is hand 2 of 6, the earliest that fits, with 32 cards in the stock.",
        "piles": "The piles' other cards are drawn at random from those not named: 6 in seat 1's.",
        "last": "Seat 1 captured last.",
        "sweeps": "Nobody has made a sweep.",
        "score": "Nobody has scored in the match.",
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules", ["classic", "mzansi:players=4", *map(random_rules, range(12))], ids=str
)
def test_every_guess_keeps_what_is_known_of_a_real_game(rules):
    rng = random.Random(0)
    for game, _ in islice(playout(rules, 4), 0, None, 2):
        view = game.view()
        assert guess(view.to_text(), rules).view(0).to_text() == view.to_text()
        known = [pile[: rng.randint(0, len(pile))] for pile in view.piles]
        piles = "/".join(",".join(cards) or "?" for cards in known)
        known_text = f"piles={piles} stock={view.stock_size}"
        guesses = guess(re.sub(r"piles=\S+ stock=\S+", known_text, view.to_text()), rules)
        one, other = guesses.view(0), guesses.view(1)
        assert View.from_text(one.to_text(), rules).to_text() == one.to_text()
        for name in ("hand", "hand_sizes", "table", "builds", "stock_size", "dealer"):
            assert getattr(one, name) == getattr(view, name)
        assert [pile[: len(cards)] for pile, cards in zip(one.piles, known, strict=True)] == known
        for move in filter(guesses.is_certain, islice(one.legal_moves(), 20)):
            assert other.move_to_actions(move) and view.move_to_actions(move)


@pytest.mark.slow
def test_guesses_are_even_and_leave_an_owner_their_card():
    guesses = guess("hands=3H,8S/?,? table=8D builds=8@1:2C,6H piles=8H/? stock=0")
    unseen = Counter(card for seed in range(900) for card in guesses.view(seed).unseen)
    assert unseen.pop("8C") == 900
    assert len(unseen) == 45 and 7 <= min(unseen.values()) <= max(unseen.values()) <= 36


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("hand=- table=5D", "hand is empty"),
        ("hands=3H/?,? table=5D", "seat 1 is to move"),
        ("hand=3H table=5D piles=10/10 stock=8", "No point of a deal fits"),
        ("hand=3H table=5D piles=40/40", "No point of a deal fits"),
        ("hand=3H table=5D stock=7", "multiple of 8"),
        ("hand=3H table=8D builds=8@1:2C,6H piles=8H,8S/8C", "No way of dealing"),
    ],
)
def test_what_cannot_be_advised_on(text, words):
    with pytest.raises(NotationError, match=words):
        guess(text)
