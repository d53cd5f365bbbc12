import random
import sys
from itertools import islice

import numpy as np
import pytest

from casino_env import CasinoError, CasinoWarning, Game, Rules, check_agent
from tests.helpers.games import random_rules

pytestmark = pytest.mark.filterwarnings("error::casino_env.CasinoWarning")


class Plain:
    def __init__(self, choose):
        self.choose = choose


class Batched:
    def __init__(self, decide):
        self.decide = decide


def first_move(view):
    return next(view.legal_moves())


def first_actions(views):
    return views.observe()[1].argmax(axis=1)


def failure_of(bot, *rules):
    with pytest.raises(CasinoError) as caught:
        check_agent(bot, *rules)
    return caught.value


@pytest.mark.parametrize(
    "agent", ["random", "greedy", "mcts:simulations=10", Plain(first_move), Batched(first_actions)]
)
def test_a_sound_agent_passes_in_silence(agent):
    check_agent(agent, deals=4)


@pytest.mark.parametrize("seed", range(15))
def test_it_works_under_any_rules(seed):
    check_agent("random", random_rules(seed), deals=1)


def test_it_tries_every_seat_of_every_table_that_it_is_given():
    seen = set()

    def choose(view):
        seen.add((str(view.rules), view.seat))
        return first_move(view)

    check_agent(Plain(choose), ["danish", Rules(players=3)], deals=3)
    assert seen == {("danish", 0), ("danish", 1), *(("classic:players=3", s) for s in range(3))}


def test_an_illegal_move_comes_with_the_rule_and_a_position_that_reproduces_it():
    bot = Plain(lambda view: f"{view.hand[0]} trails")
    check_agent(bot, "classic")
    failure = failure_of(bot)
    assert "must_capture" in str(failure)
    game = eval(str(failure).splitlines()[-1], {"Game": Game})
    assert game.rules == Rules.load("common") and game.to_text() == failure.game.to_text()
    with pytest.raises(CasinoError, match="must_capture"):
        game.play(bot.choose(game.view()))


@pytest.mark.parametrize(
    ("bot", "cause"),
    [
        (Plain(lambda view: None), "'None' is not a move"),
        (Plain(lambda view: 7), "'7' is not a move"),
        (Plain(lambda view: sys.exit(3)), "SystemExit"),
        (Batched(lambda views: np.zeros(len(views))), "one whole number for each game"),
        (Batched(lambda views: np.zeros(len(views), int)), "Action 0 (pick AS) is illegal"),
        (Batched(lambda views: first_actions(views)[:1]), "on a batch of 8 views"),
    ],
)
def test_a_wrong_answer_is_named(bot, cause):
    assert cause in str(failure_of(bot))


def test_an_exception_keeps_its_traceback_and_the_games_history():
    failure = failure_of(Plain(lambda view: [first_move(view)][len(view.history) // 9]))
    assert isinstance(failure.__cause__, IndexError)
    assert len(failure.game.history) in (9, 10)


def test_in_a_batch_it_finds_the_game_at_fault():
    def decide(views):
        assert not any("TD" in view.hand and "2S" in view.unseen for view in views)
        return first_actions(views)

    assert "TD" in failure_of(Batched(decide), "classic").game.view().hand


def test_play_that_the_seed_does_not_fix_gets_a_warning():
    def choose_with(rng, view):
        return rng.choice(list(islice(view.legal_moves(), 20)))

    check_agent(Plain(lambda view: choose_with(random.Random(view.seed), view)), "classic")
    own = random.Random(0)
    with pytest.warns(CasinoWarning, match="not reproducible") as caught:
        check_agent(Plain(lambda view: choose_with(own, view)), ["classic", "danish"])
    assert len(caught) == 1 and caught[0].filename == __file__


@pytest.mark.slow
def test_listing_every_move_gets_a_warning_and_does_not_hang():
    bot = Plain(lambda view: max(view.legal_moves(), key=lambda move: len(move.cards)))
    with pytest.warns(CasinoWarning, match="stalls on a crowded table"):
        check_agent(bot, "classic", deals=1)


def test_bad_arguments_are_refused():
    for arguments, cause in (
        ((Plain,), "is a class"),
        (("gredy",), "Did you mean 'greedy'"),
        (("greedy", []), "empty"),
        (("greedy", "clasic"), "Did you mean 'classic'"),
    ):
        assert cause in str(failure_of(*arguments))
