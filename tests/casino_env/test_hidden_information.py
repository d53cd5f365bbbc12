"""Nothing that a player is given depends on cards that they cannot see."""

import copy
import random

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from casino_agents import load
from casino_env import CasinoError, Game
from casino_env.envs.single import CasinoEnv
from tests.helpers.games import TABLES, masked_actions, playout, reshuffle


@pytest.mark.parametrize("rules", TABLES)
def test_views_and_agents_ignore_unseen_cards(rules):
    rng, changed = random.Random(0), 0
    for game, _ in playout(rules, 3):
        for seat in range(game.rules.players):
            twin = game.copy()
            reshuffle(twin._games, seat, rng)
            changed += twin.hands != game.hands
            view, other = game.view(seat), twin.view(seat)
            assert view._games.tobytes() == other._games.tobytes()
            assert view._logs.tobytes() == other._logs.tobytes()
            if seat == game.turn and len(game.history) % 5 == 0:
                for spec in ("random", "greedy", "mcts:simulations=30"):
                    assert load(spec, seed=1).choose(game) == load(spec, seed=1).choose(twin)
    assert changed > 30


@pytest.mark.parametrize("rules", TABLES)
def test_an_environment_ignores_unseen_cards(rules):
    def shown(env):
        return (*env._batch.observe(), env.action_masks(), tuple(env.previews()), env.render())

    env = CasinoEnv(rules=rules, seat=1, render_mode="ansi")
    _, info = env.reset(seed=2)
    rng, numbers, over = random.Random(0), np.random.default_rng(0), False
    while not over:
        twin = copy.deepcopy(env)
        reshuffle(twin._batch.games, 1, rng)
        assert data_equivalence(shown(env), shown(twin), exact=True)
        action, moves = masked_actions(info["action_mask"], numbers), len(env.game().history)
        step = env.step(action)
        if len(env.game().history) == moves:  # still spelling, so nobody has shown a card
            assert data_equivalence(step, twin.step(action), exact=True)
        over, info = step[2], step[4]
        assert set(info) <= {"action_mask", "points", "outcome", "illegal_action"}


def test_a_view_keeps_no_seed_of_the_deck():
    game = Game(seed=0)
    raw = game.view()._games.tobytes()
    assert game._games["deck_key"].tobytes() not in raw
    assert game._games["noise_key"].tobytes() not in raw


def test_a_view_shows_its_own_hand_and_merges_the_rest():
    game = Game("mzansi:players=4", seed=0)
    view = game.view(2)
    assert (view.seat, view.hand) == (2, game.hands[2])
    assert set(view.unseen) == {*game.hands[0], *game.hands[1], *game.hands[3]}
    assert not any(card in str(view) for card in view.unseen)


def test_only_the_movers_view_has_moves():
    game = Game(seed=0)
    view = game.view(1 - game.turn)
    for ask in (view.legal_moves, lambda: load("greedy").choose(view)):
        with pytest.raises(CasinoError, match="is to move"):
            ask()
