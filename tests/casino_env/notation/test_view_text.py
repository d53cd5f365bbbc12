"""Views as text: written, read back with and without their history, and typed by people."""

import json
import re
from itertools import islice

import numpy as np
import pytest

from casino_agents import load
from casino_env import Game, NotationError, View
from tests.helpers.games import TABLES, finish_deal, game_at, playout, random_rules

HARD = "mzansi:players=4,must_capture=any,ace=either,casinos=either,one_build=false"
SOME_RULES = [*TABLES, HARD, *map(random_rules, range(30))]
EVIDENCE = ("holds", "holds_two", "passed")
FIRST = "hands=3H,8S,TD,KC/?,?,?,? table=AS,2H,5D,9C builds=- piles=-/- stock=? turn=0 dealer=1"
FIRST += " last=- sweeps=0/0 score=0/0"
LATER = "hands=3H,8S,KC/?,?,? table=9C builds=8@1:2H,6H piles=AS,4D,5D/- stock=? turn=0 dealer=1"
LATER += " last=0 sweeps=0/0 score=0/0"
MOVES = [(0, "5D takes AS 4D"), (1, "6H builds 8 with 2H")]


def positions(rules, seed):
    """The same game at each point of a deal, the end included."""
    for game, _ in playout(rules, seed):
        yield game
    yield game


def arrays(view):
    moves = view.afterstates() if view.seat == view.turn else ()
    return (*view.observe(), view.histories(), *moves)


def assert_same(view, other):
    assert (view.to_text(), view.history) == (other.to_text(), other.history)
    assert all(map(np.array_equal, arrays(view), arrays(other)))


def assert_sound(read, view):
    """It shows the same cards and moves, and has no evidence that the true view lacks."""
    assert (read.to_text(), read.unseen) == (view.to_text(), view.unseen)
    assert np.array_equal(read.observe()[1], view.observe()[1])
    assert not any((read._games[name] & ~view._games[name]).any() for name in EVIDENCE)
    world = Game.from_view(read, seed=0)
    assert Game.from_text(world.to_text(), view.rules).view(view.seat).to_text() == view.to_text()


@pytest.mark.slow
@pytest.mark.parametrize("rules", SOME_RULES, ids=str)
def test_a_view_reads_back(rules):
    for number, game in enumerate(positions(rules, 5)):
        view = game.view(game.turn if number % 2 else number // 2 % game.rules.players)
        text = view.to_text()
        assert not {*re.findall(r"\w+", text)} & {*view.unseen}
        assert text.count("?") == 1 + sum(view.hand_sizes) - len(view.hand)
        assert_same(View.from_text(text, game.rules, history=view.history), view)
        latest = view.history[number * 7 // 10 :] if number % 3 else ()
        read = View.from_text(text, game.rules, history=latest)
        assert_sound(read, view)
        assert read.history == latest


@pytest.mark.slow
def test_a_view_reads_back_in_the_middle_of_a_match_with_the_history_as_json():
    game, greedy = Game("common:players=3", seed=1), load("greedy")
    finish_deal(game, greedy)
    game.next_deal()
    for _ in range(17):
        game.play(greedy.choose(game))
    view = game.view()
    history = json.loads(json.dumps([[seat, str(move)] for seat, move in view.history]))
    assert any(view.score) and view._games["passed"].any()
    assert_same(View.from_text(view.to_text(), "common:players=3", history), view)
    assert_same(View.from_text(view.to_text(), game.rules, [move for _, move in history]), view)


def test_a_game_that_began_at_a_position_reads_back():
    game = game_at("2S,8S,KS/3C,7C,9C", "4H,5H,QH", builds="9@1:AH,8H", last=1)
    for move in ("KS trails", "3C builds 7 with 4H", "2S trails", "7C takes [7] 2S 5H"):
        game.play(move)
        view = game.view()
        assert_same(View.from_text(view.to_text(), history=view.history), view)


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("hand=3H,8S,TD,KC table=AS,2H,5D,9C", FIRST),
        ("\ufeffTABLE = 9♣ 5♦\ufe0f a♠\xa02♥;\r\nHand: kc, 10d, 8s, 3h,\r\n", FIRST),
        ("table=A♠2♡5♢9♧ hands=3h8s10dkc / ???? piles=none stock=40 score=0 / 0", FIRST),
        ("hands=3H,8S,TD,KC/4 table=AS,2H,5D,9C piles=?/? builds= last=? dealer=?", FIRST),
        ("hand=3H 8S KC table=9C build=8 @ 1: 2H+6H piles=AS 4D 5D/\N{EN DASH}", LATER),
    ],
)
def test_a_view_may_be_typed_loosely(typed, printed):
    assert View.from_text(typed).to_text() == printed


@pytest.mark.parametrize("rules", ["classic", "classic:players=3", "mzansi:players=4"])
def test_the_turn_the_dealer_and_the_other_hands_follow_from_the_cards(rules):
    for game, _ in islice(playout(rules, 1), 2, 22, 3):
        view = game.view()
        short = re.sub(r"hands=\S+", f"hand={' '.join(view.hand)} seat={view.seat}", view.to_text())
        short = re.sub(r"(stock|turn|dealer)=\S+", "", short)
        assert View.from_text(short, rules).to_text() == view.to_text()


def test_several_builds_may_be_typed_with_spaces():
    view = View.from_text("hand=3H 8S KC table=9C 9D builds=8@0:2H 6H, 7@1:3C 4C")
    assert [(b.value, b.owner, b.cards) for b in view.builds] == [
        (7, 1, ("3C", "4C")),
        (8, 0, ("2H", "6H")),
    ]


def test_a_whole_position_gives_the_movers_view():
    game = Game("classic:players=3", seed=2)
    assert_same(View.from_text(game.to_text(), game.rules), game.view())
    assert_same(View.from_text(game.to_text() + " seat=1", game.rules), game.view(1))


def test_the_history_gives_the_sweeps_the_last_capture_and_the_order_of_the_piles():
    history = [(1, "TH takes AS 2H 3D 4C"), (0, "7H trails"), (1, "7S takes 7H")]
    view = View.from_text("hand=3H 8S KC piles=-/AS 2H 3D 4C 7S 7H TH", history=history)
    assert (view.sweeps, view.last_capture, view.piles[1][:3]) == ((0, 2), 1, ("7S", "7H", "AS"))


@pytest.mark.parametrize("score", ["12-9", "12 - 9", "12\N{EN DASH}9", "12:9", "12 9", "12 / 9"])
def test_a_score_as_people_write_it(score):
    assert View.from_text(FIRST.replace("score=0/0", f"score={score}")).score == (12, 9)
    if " " not in score:
        text = Game(seed=0).to_text().replace("score=0/0", f"score={score}")
        assert Game.from_text(text).score == (12, 9)


def test_a_typed_view_must_arise_and_a_written_one_need_not():
    text = game_at("2S,8S/3C,7C", "4H").view().to_text()
    assert View.from_text(text).to_text() == text
    with pytest.raises(NotationError, match=r"cannot arise\. Nobody has captured"):
        View.from_text(text.lower())
    assert View.from_text("hand=3H 8S KC 7H piles=-/AS 2H 3D 4C TH").sweeps == (0, 1)


def test_a_seed_fixes_the_views_own():
    assert len({View.from_text(FIRST, seed=seed).seed for seed in (1, 1, 2)}) == 2


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (LATER, "", "has no hand="),
        ("hands=", "", "is in no field"),
        ("table=", "tabel=", "Did you mean 'table'"),
        ("table=", "hand=", "given twice"),
        ("9C", "9C" + " " * 2000, "at most 2,000"),
        ("9C", "9X", "not a card"),
        ("9C", "9", "a rank and a suit"),
        ("KC", "?", "a rank and a suit"),
        ("9C", "9C,KC", "repeats: KC"),
        ("9C", "-", "leaves 44 cards unnamed, but the other hands hold 3 and the stock a multiple"),
        ("stock=?", "stock=32", "and the stock 32"),
        ("stock=?", "stock=48", "it starts with 40"),
        (LATER, "hand=3H table=5D,9C", "leaves 49 cards unnamed"),
        ("stock=?", "stock=39", "multiple of 8"),
        ("5D/-", "?/-", "name them all in piles="),
        ("?,?,?", "?,?,QS", "no card of another hand"),
        ("?,?,?", "?", "Hand sizes 3/1 are impossible"),
        ("?,?,?", "?/?", "need 2"),
        ("KC/?,?,?", "KC,KD,KH/5", "hand_size is 4"),
        ("dealer=1", "dealer=0", "Hand sizes 3/3 are impossible"),
        ("turn=0", "turn=2", "turn must be"),
        ("8@1", "9@1", "build of 9 is impossible"),
        ("8@1:", "8 ", "not a build"),
        ("8S,KC/?,?,? table=9C builds=8@1", "7S,KC/?,?,? table=9C builds=8@0", "Seat 0 does not"),
        ("AS,4D,5D", "8H,8D,8C", "No way of dealing"),
    ],
)
def test_an_impossible_view_gets_its_reason(old, new, words):
    with pytest.raises(NotationError, match=words):
        View.from_text(LATER.replace(old, new))


def test_two_owners_cannot_share_the_last_card_of_a_rank():
    text = "hand=3H 8S KC table=AS 7H 7D builds=1@1:AD AC;14@2:5H 9H piles=-"
    View.from_text(text.replace("AS", "7S"), "royal:players=3")
    with pytest.raises(NotationError, match="No way of dealing"):
        View.from_text(text, "royal:players=3")


@pytest.mark.parametrize(
    ("history", "words"),
    [
        ("5D takes AS 4D", "A history is a list"),
        (MOVES * 30, "at most 52"),
        ([MOVES[0], (1, "6H eats")], "Move 2 of the history: .* not a move"),
        ([MOVES[0], {"seat": 1}], "Move 2 of the history: .* not a move"),
        ([MOVES[0], (2, MOVES[1][1])], "Move 2 of the history: its seat must be at most 1"),
        (MOVES[::-1], "Move 1 of the history: it was the turn of seat 0"),
        ([MOVES[0], (1, "KS trails")], "KS was played, but is not on the table or in a pile"),
        ([MOVES[0], (1, "5D trails")], "5D was played before"),
        ([(0, "5D takes AS 9C"), MOVES[1]], "Move 1 of the history: .* do not split"),
        ([MOVES[0], (1, "6H trails")], "leaves 2H loose on the table, and the position has it in"),
    ],
)
def test_a_history_that_does_not_fit_gets_its_reason(history, words):
    assert View.from_text(LATER, history=MOVES).history[1][0] == 1
    with pytest.raises(NotationError, match=words):
        View.from_text(LATER, history=history)


@pytest.mark.parametrize(("old", "new"), [("last=0", "last=1"), ("ps=0", "ps=1"), ("8@1", "8@0")])
def test_a_position_that_does_not_follow_from_its_history_is_refused(old, new):
    with pytest.raises(NotationError, match="does not follow from the history"):
        View.from_text(LATER.replace(old, new), history=MOVES)


def test_a_trail_that_the_hand_belies_is_refused():
    text, moves = "hand=3S 8S KC table=5D 9C 9D JS QH QD", ["QH trails", "QD trails"]
    with pytest.raises(NotationError, match=r"Move 2 of the history: .*must_capture"):
        View.from_text(text, "common", moves)
    belied = text.replace("3S", "5S").replace("QD", "7D")
    with pytest.raises(NotationError, match=r"Move 1 of the history: .*must_capture"):
        View.from_text(belied, "common", ["QH trails", "7D trails"])
    small = "mini8:must_capture=any,hand_size=3,table_size=2"  # the other hand has 3D and 4D left
    with pytest.raises(NotationError, match="each hand must fit the moves"):
        View.from_text("hand=AD 2S 2D table=AS 3S 4S", small, ["AS trails"])
