"""Changing the opponent of an environment that is in use."""

import copy
import weakref

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import SyncVectorEnv

from casino_env import CasinoError
from casino_env.envs.single import CasinoEnv
from casino_env.envs.vector import CasinoVectorEnv
from tests.helpers.games import play_episode

ID = "casino_env:Casino-v0"


class Counter:
    def __init__(self):
        self.seats = []

    def choose(self, view):
        self.seats.append(view.seat)
        return next(view.legal_moves())


def step(env):
    return env.step(env.action_masks().argmax(-1))


def test_the_new_opponent_plays_from_the_next_episode_on():
    env, old, new = gymnasium.make(ID), Counter(), Counter()
    env.unwrapped.opponent = old
    env.reset(seed=0)
    env.unwrapped.opponent = new
    while not step(env.unwrapped)[2]:
        pass
    assert (len(old.seats), len(new.seats)) == (24, 0) and env.unwrapped.opponent is new
    play_episode(env, 1)
    assert (len(old.seats), len(new.seats)) == (24, 24)

    env.set_wrapper_attr("opponent", "greedy")
    expected = play_episode(CasinoEnv(opponent="greedy"), 2)
    assert data_equivalence(play_episode(env, 2), expected, exact=True)


def test_a_partner_stays_while_the_opponent_changes_and_can_change_too():
    partners, opponent = (Counter(), Counter()), Counter()
    env = CasinoEnv(rules="mzansi:players=4", partner=partners[0])
    env.opponent = opponent
    play_episode(env, 0)
    env.partner = partners[1]
    play_episode(env, 1)
    assert [bot.seats for bot in partners] == [[2] * 10] * 2
    assert sorted(opponent.seats) == [1] * 20 + [3] * 20


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_each_game_of_a_batch_changes_when_its_own_episode_ends(mode):
    options = {"rules": "classic:players=4", "seat": "random"}
    native = gymnasium.make_vec(ID, 3, autoreset_mode=mode, **options)
    singles = SyncVectorEnv([lambda: gymnasium.make(ID, **options)] * 3, autoreset_mode=mode)
    swaps = {3: "greedy", 20: ["random", Counter(), "greedy"], 22: Counter(), 45: "greedy"}
    native.reset(seed=0), singles.reset(seed=0)
    for number in range(80):
        if number in swaps:
            native.set_attr("opponent", swaps[number]), singles.set_attr("opponent", swaps[number])
            assert native.get_attr("opponent") == singles.get_attr("opponent")
        actions = native.action_masks().argmax(1)
        native = copy.deepcopy(native) if number == 4 else native
        assert data_equivalence(native.step(actions), singles.step(actions), exact=True), number


def test_a_replaced_opponent_is_let_go():
    envs = CasinoVectorEnv(4, opponent=Counter())
    envs.reset(seed=0)
    first = weakref.ref(envs.opponent)
    envs.opponent = "greedy"
    assert first() is not None
    for _ in range(60):
        step(envs)
    assert first() is None


@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        ("opponent", ["greedy", "gredy"], "Did you mean 'greedy'"),
        ("opponent", ["greedy"] * 3, "one for each game"),
        ("opponent", 7, "not an agent"),
        ("partner", "greedy", "only with partnerships"),
        ("rules", "danish", "cannot be set"),
    ],
)
def test_a_refused_change_changes_nothing(name, values, words):
    envs, untouched = CasinoVectorEnv(2), CasinoVectorEnv(2)
    with pytest.raises(CasinoError, match=words):
        envs.set_attr(name, values)
    assert envs.get_attr("opponent") == ("random", "random")
    envs.reset(seed=0), untouched.reset(seed=0)
    for _ in range(5):
        assert np.array_equal(step(envs)[0], step(untouched)[0])
