"""A position whose piles are partly known, and the views that are guessed from it."""

import random
import re
from collections import Counter
from itertools import islice

import pytest

from casino_env import Game, NotationError, Rules, View
from casino_env.play.guesses import Guesses
from tests.helpers.games import CASES, playout, random_rules
from tests.helpers.tables import EVERY_TABLE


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
    guesses = guess(f"{typed} builds=- sweeps=0/0 score=0/0")
    assert f" piles={understood} " in guesses.to_text()
    assert list(guesses.assumptions()) == assumed.split()
    again = guess(guesses.to_text())
    assert again.to_text() == guesses.to_text() and set(again.assumptions()) <= {"piles"}


def test_the_assumptions_in_words():
    assert guess("hand=3H 8S table=5D piles=AS 2S 3S 4S 5S 6S 7S 9S TS/?").assumptions() == {
        "builds": "No build is on the table.",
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


def test_a_missing_table_is_assumed_empty_and_that_takes_a_sweep():
    guesses = guess("hand=3H,8S,TD,KC score=12-9")
    assert guesses.to_text().endswith("-/5 stock=40 turn=0 dealer=0 last=1 sweeps=0/1 score=12/9")
    assert " ".join(guesses.assumptions()) == "table builds dealer stock piles last sweeps"
    assert "table" in guess("hand=3H,8S,TD,KC last=0 sweeps=0/0").assumptions()
    assert "table" not in guess("hand=3H,8S,TD,KC table=-").assumptions()


@pytest.mark.parametrize(
    ("rules", "text", "words"),
    [
        ("classic", "hand=3H,8S table=5D sweeps=9/0 stock=40", "4 moves made cannot hold"),
        ("classic", "hand=3H,8S,9S table=- sweeps=1/1 stock=40 dealer=1", "cannot hold sweeps"),
        ("classic", "hand=3H,8S table=5D 6D 7D 9D sweeps=0/1 stock=40 dealer=1", "put down"),
        ("classic", "hand=3H table=5D sweeps=3/0 piles=4/?", "at least 6 cards in seat 0's"),
        ("classic:last_hand_sweeps=no", "hand=3H table=5D sweeps=21/0", "before the last hand"),
        ("classic", "hand=3H,8S table=5D last=- stock=0", "Nobody has captured"),
        ("classic", "hand=3H,8S table=5D piles=AS,TD/- last=1", "seat 1's pile, not 0"),
        ("classic", "hand=3H,8S table=5D piles=1/?", "seat 0's pile, not 1"),
        ("classic", "hand=3H,8S,9S,TS table=5D last=0 stock=40", "has not moved yet"),
        ("classic", "hand=3H,8S,9S,TS table=5D piles=2/2 stock=40", "too few moves"),
        ("classic", "hand=3H,8S,9S table=5D 6D piles=2/2 last=0 dealer=1", "last=0 is wrong"),
        ("classic", "hand=3H,8S table=- last=0", "put down more cards"),
        ("classic", "hand=3H,8S table=- sweeps=1/0", "has just made a sweep"),
        ("classic", "hand=3H,8S,9S,TS table=5D builds=8@0:2C,6H", "a card of this hand"),
        ("classic", "hands=3H,8S,9S/3 table=5D builds=8@1:2C,6H;9@1:4C,5H", "card of this hand"),
        ("classic", "hands=3H,8S,9S/3 table=5D builds=8@1:2C,6H piles=-/3", "too few moves"),
        ("classic", "hands=3H,8S,9S/3 table=5D 6D 7D 8D piles=AS,TD+0/-", "none of AS TD takes"),
        ("classic", "hands=3H,8S,9S/3 table=5D 6D 7D piles=KS,2S,2H+0/-", "kings are taken only"),
        ("classic", "hand=3H table=5D score=21-9", "has won the match"),
        ("mzansi", "hand=3H table=5D score=2/0", "one deal"),
        ("mini8", "hands=AS/1 table=- piles=2/- stock=4", "put down more"),
        ("mini8", "hand=AS,5S", "5S. It holds ace to four of spades and diamonds"),
    ],
)
def test_a_position_that_cannot_arise_gets_its_reason(rules, text, words):
    with pytest.raises(NotationError, match=words):
        guess(text, rules)


def forgetful(view, rng):
    """The view's text with some fields left out, and the piles partly remembered."""
    fields = dict(field.split("=") for field in view.to_text().split())
    piles = []
    for pile in view.piles:
        cards = pile[: rng.choice([0, len(pile), rng.randint(0, len(pile))])]
        count = f"+{len(pile) - len(cards)}" * (rng.random() < 0.4)
        piles.append(",".join(cards) + count or "?")
    fields |= {"piles": "/".join(piles), "stock": view.stock_size}
    if rng.random() < 0.5:
        fields["hands"] = f"{','.join(view.hand)} seat={view.seat}"
    for name in ("piles", "stock", "turn", "dealer", "last", "sweeps", "score"):
        if rng.random() < 0.4:
            del fields[name]
    return " ".join(f"{name}={value}" for name, value in fields.items())


def assert_taken(view, rng):
    text = view.to_text()
    assert View.from_text(text.lower(), view.rules).to_text() == text
    if view.hand and view.seat == view.turn:
        assert Guesses(forgetful(view, rng), view.rules).view(0).hand == view.hand


@pytest.mark.slow
def test_every_position_of_real_play_is_taken_however_little_is_told_of_it():
    rng = random.Random(0)
    others = (random_rules(seed, small=seed > 5) for seed in range(30))
    for seed, rules in enumerate([*EVERY_TABLE, *others]):
        for game, _ in islice(playout(rules, seed), seed % 3, None, 3):
            assert_taken(game.view(), rng)
    for case in CASES[::10]:
        rules = Rules.preset(case["preset"], **case["options"])
        assert_taken(Game.from_text(case["position"], rules).view(), rng)
