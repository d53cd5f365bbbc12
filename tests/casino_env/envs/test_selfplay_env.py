"""The environment in which the caller plays every seat."""

import copy
import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from casino_env import Game, SelfPlayEnv
from tests.helpers.games import TABLES, margins, masked_actions, views_of


def run(env, steps, seed=0):
    rng = np.random.default_rng(seed)
    return [env.step(masked_actions(env.action_masks(), rng)) for _ in range(steps)]


@pytest.mark.parametrize("reward", ["margin", "win"])
@pytest.mark.parametrize("episode", ["deal", "match"])
@pytest.mark.parametrize("rules", TABLES)
def test_every_seat_is_paid_its_sides_result(rules, episode, reward):
    env = SelfPlayEnv(8, rules=rules, episode=episode, reward=reward)
    env.reset(seed=0)
    sides = np.arange(env.rules.players) % env.rules.sides
    totals, ends = np.zeros((8, env.rules.players)), 0
    for _, rewards, over, truncated, info in run(env, 120 if episode == "deal" else 350):
        totals += rewards
        points = info["points"][over]
        best = points == points.max(axis=1, keepdims=True)
        outcomes = np.where(best, best.sum(axis=1, keepdims=True) == 1, -1)
        expected = margins(points) if reward == "margin" else outcomes
        assert np.allclose(totals[over], expected[:, sides], atol=1e-4)
        assert np.array_equal(info["outcome"][over], outcomes)
        assert episode == "deal" or (points.max(axis=1) >= env.rules.target).all()
        assert not info["points"][~over].any() and not truncated.any()
        totals[over], ends = 0, ends + over.sum()
    assert ends >= 2


@pytest.mark.parametrize("rules", TABLES)
def test_it_plays_the_same_game_as_game_and_shows_the_movers_view(rules):
    env, game = SelfPlayEnv(2, rules=rules), Game(rules, seed=11)
    observations, info = env.reset(seed=10)
    rng, over = np.random.default_rng(0), False
    while not over:
        for _, move in env.game(1).history[len(game.history) :]:  # forced moves
            game.play(move)
        assert env.game(1).to_text() == game.to_text() and info["seat"][1] == game.turn
        shown, expected = (observations[1:], info["action_mask"][1:]), views_of(game).observe()
        if expected[1].sum() > 1:  # otherwise the environment has gone on to the next decision
            assert data_equivalence(shown, expected, exact=True)
        moves = list(game.legal_moves())
        move = moves[rng.integers(len(moves))]
        for action in env.move_to_actions(move, 1):
            actions = [info["action_mask"][0].argmax(), action]
            observations, _, (_, over), _, info = env.step(actions)
        game.play(move)
    while not game.deal_over:
        (move,) = game.legal_moves()
        game.play(move)
    assert info["points"][1].tolist() == list(game.deal_points)
    assert env.game(1).history == ()  # the next episode has begun


def test_the_same_seed_gives_the_same_games():
    def games(seed):
        env = SelfPlayEnv(4, rules="royal")
        return env.reset(seed=seed), run(env, 130)

    assert data_equivalence(games(1), games(1), exact=True)
    assert not data_equivalence(games(1), games(5))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_has_the_same_future(clone):
    env = SelfPlayEnv(4, rules="mzansi")
    env.reset(seed=0)
    run(env, 20)
    assert data_equivalence(run(clone(env), 100), run(env, 100), exact=True)


def test_returned_arrays_are_not_written_again():
    env = SelfPlayEnv(4)
    env.reset(seed=0)
    first = run(env, 1)
    kept = copy.deepcopy(first)
    run(env, 70)
    assert data_equivalence(first, kept, exact=True)
