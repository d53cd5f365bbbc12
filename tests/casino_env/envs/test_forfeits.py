"""An illegal action forfeits the episode, and never pays."""

import copy

import numpy as np
import pytest

from casino_env import CasinoError, CasinoWarning, Game, IllegalMove, SelfPlayEnv
from casino_env.envs.single import CasinoEnv
from casino_env.envs.vector import CasinoVectorEnv
from tests.helpers.games import TABLES, masked_actions, play_move, position

ILLEGAL = 304  # a king never builds 16 in these games


def forfeit(env, action=ILLEGAL):
    with pytest.warns(CasinoWarning, match="action_mask"):
        return env.step(action)


@pytest.mark.parametrize("action", [0, 53, -1, 305, 10**30])
def test_an_illegal_action_ends_the_episode_as_a_loss(action):
    env = CasinoEnv(reward="win")
    env.reset(seed=0)
    with pytest.warns(CasinoWarning, match="strict=True"):
        observation, reward, terminated, truncated, info = env.step(action)
    assert (reward, terminated, truncated) == (-1, True, False)
    assert info["illegal_action"].item() is True and info["outcome"].tolist() == [-1, 1]
    assert observation in env.observation_space


def test_a_forfeit_loses_even_from_far_ahead():
    env = CasinoEnv(reward="win", episode="match", rules="classic:target=0")
    env.reset(options={"position": position("KS/QC", score="500/0")})
    assert forfeit(env)[1] == -1


def test_strict_raises_and_changes_nothing():
    env = CasinoEnv(strict=True)
    _, info = env.reset(seed=0)
    before = env.state()
    with pytest.raises(IllegalMove, match=r"Action 0 \(pick AS\) is illegal.*trail"):
        env.step(0)
    assert np.array_equal(env.state(), before)
    assert not env.step(info["action_mask"].argmax())[2]


@pytest.mark.parametrize("action", [1.5, "done", None, [58, 59]])
def test_what_is_not_an_action_is_an_error_not_a_forfeit(action):
    env = CasinoEnv()
    env.reset(seed=0)
    with pytest.raises(CasinoError, match="whole number"):
        env.step(action)


@pytest.mark.parametrize(("episode", "cost"), [("deal", 11 + 24), ("match", 20 + 11 + 24)])
def test_the_cost_of_a_forfeit_on_the_first_move(episode, cost):
    env = CasinoEnv(episode=episode, seat=Game(seed=0).turn)
    env.reset(seed=0)
    _, reward, _, _, info = forfeit(env)
    assert (reward, sorted(info["points"])) == (-cost, [0, cost])


def test_a_forfeit_does_not_dodge_a_sweep():
    env = CasinoEnv(opponent="greedy")
    env.reset(options={"position": position("KS/KC")})
    twin = copy.deepcopy(env)
    assert play_move(env, "KS trails")[0] == forfeit(twin)[1] == -12


@pytest.mark.parametrize("episode", ["deal", "match"])
@pytest.mark.parametrize("rules", [*TABLES, "classic:sweep_points=100,table_size=12"])
def test_a_forfeit_is_never_better_than_playing_on(rules, episode):
    env = CasinoEnv(rules=rules, episode=episode, opponent="greedy")
    rng = np.random.default_rng(0)
    for seed in range(2):
        _, info = env.reset(seed=seed)
        total, over, forfeited = 0, False, []
        while not over:
            forfeited.append(total + forfeit(copy.deepcopy(env))[1])
            _, reward, over, _, info = env.step(masked_actions(info["action_mask"], rng))
            total += reward
        assert max(forfeited) <= total + 1e-3
        assert max(forfeited) < 0


@pytest.mark.parametrize("make", [CasinoVectorEnv, SelfPlayEnv])
def test_in_a_batch_only_the_offender_forfeits(make):
    env = make(3)
    _, info = env.reset(seed=0)
    actions = info["action_mask"].argmax(axis=1)
    actions[1] = ILLEGAL
    _, _, terminated, _, info = forfeit(env, actions)
    assert terminated.tolist() == info["illegal_action"].tolist() == [False, True, False]

    env = make(3, strict=True)
    env.reset(seed=0)
    before = env.state()
    with pytest.raises(IllegalMove, match="Game 1"):
        env.step(actions)
    assert np.array_equal(env.state(), before)


def test_in_self_play_the_movers_side_loses():
    env = SelfPlayEnv(8, rules="mzansi:players=4", reward="win")
    seats = env.reset(seed=0)[1]["seat"]
    rewards = forfeit(env, [ILLEGAL] * 8)[1]
    assert np.array_equal(rewards, np.where(np.arange(4) % 2 == seats[:, None] % 2, -1, 1))
