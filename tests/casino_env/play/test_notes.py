"""A position from what somebody noted at the table: the first table, their hands and the moves."""

import pytest

from casino_agents import load
from casino_env import Game, NotationError, Rules
from casino_env.play.guesses import Guesses
from casino_env.play.notes import read_notes
from tests.helpers.games import TABLES, random_rules

FIRST = "table=2C 5D 6H KS hand=3H 8S 9C KC"
MOVES = ["QH trails", "3H builds 8 with 5D", "7S trails", "8S takes [8] 2C 6H", "4D trails"]
AFTER = "hands=9C,KC/? table=4D,7S,QH,KS builds=- piles=2C,3H,5D,6H,8S/- stock=? turn=0 dealer=0"


def understood(text, rules="classic"):
    rules = Rules.load(rules)
    fields, moves = read_notes(text, rules.players)
    return Guesses(fields, rules, moves)


def noted(fields=FIRST, **changes):
    """The notes, with the move `m2`, say, replaced."""
    return "; ".join([fields, *(changes.get(f"m{n}", move) for n, move in enumerate(MOVES, 1))])


def lined(form, fields=FIRST):
    lines = (form.format(n=n, m=m, who=("me", "Ann")[n % 2]) for n, m in enumerate(MOVES, 1))
    return "\n".join([fields, *lines])


@pytest.mark.parametrize("rules", [*TABLES, *map(random_rules, range(6))], ids=str)
def test_the_notes_of_a_deal_give_the_players_very_view(rules):
    game, bot = Game(rules, seed=2), load("random", seed=2)
    seats = range(game.rules.players)
    first, notes = " ".join(game.table), [[] for _ in seats]
    while not game.deal_over:
        view, move = game.view(), bot.choose(game)
        for seat in seats if min(game.hand_sizes) == game.rules.hand_size else ():
            notes[seat].append(f"hand={' '.join(game.hands[seat])}")
        if len(view.history) % 7 == 1:
            moves = ", ".join(str(move).lower() for _, move in view.history)
            as_dealt = "\n".join([f"seat={view.seat} table={first}", *notes[view.seat]])
            as_now = f"seat={view.seat} hand={','.join(view.hand)} table={','.join(view.table)}"
            for text in (as_dealt, f"{as_now} {moves}"):
                guesses = understood(text, rules)
                read = guesses.view(0)
                assert (read.to_text(), read.history) == (view.to_text(), view.history)
                assert (read.observe()[0] == view.observe()[0]).all()
                assert guesses.piles_known and guesses.assumptions().keys() <= {"score", "dealer"}
        game.play(move)
        for seat in seats:
            notes[seat].append(str(move))


@pytest.mark.parametrize(
    "text",
    [
        noted(),
        noted("hand=9C KC table=2C 5D 6H KS"),
        noted(f"{FIRST} hand=KC,9C dealer=0"),
        noted("hand=3H 8S 9C KC table=4D 7S QH KS builds=-"),
        " ".join([FIRST, *MOVES]),
        "# Friday\nTable: 2♣ 5♦ 6♥ K♠\r\nHand: 3h8s9ckc  # not bad\n\n1. Ann: q♥\n"
        "2. me: 3h built 8 on 5d\n3) Ann: 7s trailed.\n4. Me: 8s took 8 and 2c6h\n5. ann: 4d\n",
        noted(m4="8S takes 3H 5D 2C 6H"),
        noted(m4="8S takes 8, 2C & 6H"),
        lined("{m}", "Table:\n2C 5D 6H KS\nMy hand 3H 8S 9C KC\n\nMoves:"),
        lined("{m}", "first table: 2C 5D 6H KS\nHand 1: 3H 8S 9C KC"),
        *map(
            lined, ["{n} {m} #hm\n#7S trails", "Move {n}: {m}", "({n}) {m}", "- {m}", "{who}:\n{m}"]
        ),
        *map(lined, ["{n}\t{who}\t{m}", '{n},{who},"{m}"', "{n};{who};{m}", "{who} - {m}"]),
    ],
)
def test_notes_may_be_typed_loosely(text):
    view = understood(text).view(0)
    assert view.to_text().startswith(AFTER) and [str(move) for _, move in view.history] == MOVES


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (lined("#{n} {m}"), "'#1 QH trails' may be a numbered move or a comment"),
        (noted(m3="7S trials"), "Move 3 of the history: '7S trials' is not a move"),
        (noted(m4="8S takes [8] 2C 6D"), r"Move 4 of the history: .*not loose on the table \(6D\)"),
        (noted(m4="8S takes 2C 6H"), r"Move 4 of the history: .*add \[8\]"),
        (noted(m5="QH trails"), "Move 5 of the history: QH was played before"),
        (noted(m3="KS trails"), "Move 3 of the history: 'KS trails' plays a card of the first"),
        (noted(m3="9C trails"), "Move 3 of the history: '9C trails' plays a card of yours at the"),
        (noted(m3=""), "Move [23] of the history: .* Look for a missing move"),
        (noted(f"{FIRST} dealer=1"), "Move 2 of the history: .* check dealer="),
        (noted(m5=""), r"after move 4, '8S takes \[8\] 2C 6H', it is the turn of seat 1"),
        (noted(m2="3D builds 8 with 5D"), "Move 2 of the history: .* hand= has no 3D"),
        (noted(m2="3H builds 5 with 2C 5D"), "Move 2 of the history: .* keep a separate card"),
        (noted(m1="Ann: QH", m2="Ann: 3H"), "Move 2 of the history: .* not at a turn of 'Ann'"),
        (noted(m1="me: QH"), "After move 5, '4D trails', it is not your turn"),
        (noted("hand=9C KC table=4D QH KS"), "Move 3 of the history: .* leaves 7S loose"),
        (noted("hand=9C KC table=4D 6H 7S QH KS"), "Move 4 of the history: .* no loose 6H"),
        (noted("hand=9C KC"), r"4 cards, but 3 .*: 5D \(move 2\), 2C \(move 4\), 6H \(move 4\)"),
        (noted("hand=9C table=2C 5D 6H KS"), "you hold 2 of your cards, but hand= leaves 9C"),
        (noted("hand=9C KS table=2C 5D 6H KS"), "KS is in your hand and on the first table"),
        (noted(f"{FIRST} table=-"), "table= is given twice"),
        (noted(f"{FIRST} sweeps=1/0"), "The moves lead to sweeps=0/0"),
        (noted(f"{FIRST} stock=8"), "The moves lead to stock=40"),
        (noted(f"{FIRST} builds=8@1:AS,7H"), "The moves lead to builds=-"),
        (noted("table=2C 5D 6H KS"), "has no hand="),
        (noted() + "; 9C" * 43, "A deal has 48 moves, so this one is over"),
    ],
)
def test_an_error_names_the_move_at_fault(text, words):
    with pytest.raises(NotationError, match=words):
        understood(text)


def test_where_a_missing_move_cannot_be_seen_the_answer_says_whose_moves_it_took_them_for():
    fields = "hand=9C KC table=2C 5D 6H KS"
    said = understood(noted(fields, m5="")).assumptions()["dealer"]
    assert said.endswith("the first was 'QH trails', and you last played '7S trails'.")
    assert understood(f"{FIRST}; QH").assumptions()["dealer"].endswith("first was 'QH trails'.")
    assert "dealer" not in understood(noted(f"{fields} dealer=0")).assumptions()
    with pytest.raises(NotationError, match="it is the turn of seat 1"):
        understood(noted(f"{fields} dealer=0", m5=""))


def test_a_build_that_the_other_hand_cannot_back_is_named():
    with pytest.raises(NotationError, match=r"Move 1 of the history: .* keep a separate card"):
        understood("table=2C 5D 8H 8D hand=8S 8C 9C KC; 3H builds 8 with 5D")


def test_a_card_outside_the_deck_is_named():
    with pytest.raises(NotationError, match="Move 1 of the history: there is no KH in the deck"):
        understood("hand=AS 2S; KH trails", "mini8")


def test_with_the_piles_the_latest_moves_will_do():
    text = "hand=9C KC table=4D 7S QH KS piles=2C 3H 5D 6H 8S/-; 4D trails"
    assert understood(text).view(0).to_text().startswith(AFTER)
