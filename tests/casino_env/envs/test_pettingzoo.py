import numpy as np
import pytest

from casino_env import CasinoError, CasinoWarning, Game, IllegalMove
from casino_env.core.rules.layout import DONE
from tests.helpers.games import margins, masked_actions, playout, position
from tests.helpers.tables import EVERY_TABLE

pytest.importorskip("pettingzoo")
from pettingzoo.test import api_test, render_test, seed_test

from casino_env.envs.pettingzoo import CasinoAECEnv


@pytest.mark.filterwarnings("error::casino_env.CasinoWarning")
@pytest.mark.parametrize("rules", EVERY_TABLE)
def test_pettingzoos_own_tests_pass(rules):
    api_test(CasinoAECEnv(rules=rules))
    seed_test(lambda: CasinoAECEnv(rules=rules))


def test_they_pass_for_matches_and_pictures():
    api_test(CasinoAECEnv(rules="classic:players=3", episode="match", reward="win"))
    render_test(CasinoAECEnv)


@pytest.mark.parametrize("rules", ["classic", "common:players=3", "mzansi:players=4"])
def test_it_plays_the_game_of_the_same_seed_and_pays_the_margins(rules):
    env = CasinoAECEnv(rules=rules, strict=True)
    env.reset(seed=5)
    paid = dict.fromkeys(env.agents, 0.0)
    for game, move in playout(rules, 5):
        assert env.game().to_text() == game.to_text()
        actions = env.move_to_actions(move)
        assert env.actions_to_move(actions) == move
        for action in actions:  # forced moves are asked for too
            assert env.agent_selection == f"player_{game.turn}"
            paid[env.agent_selection] += env.last()[1]
            env.step(action)
    for agent in env.agent_iter():
        _, reward, terminated, truncated, info = env.last()
        assert (terminated, truncated, info["points"]) == (True, False, list(game.deal_points))
        paid[agent] += reward
        env.step(None)
    by_seat = np.resize(margins(game.deal_points), game.rules.players)
    assert list(paid.values()) == pytest.approx(by_seat)
    with pytest.raises(CasinoError, match="reset"):
        env.step(0)


def test_a_waiting_player_sees_neither_the_movers_hand_nor_their_choices():
    seen = []
    for hands, stock in (("8S,8H", "2C,2D,3C,3D"), ("2C,2D", "8S,8H,3C,3D")):
        rules = "classic:hand_size=2"
        env = CasinoAECEnv(rules=rules)
        start = position(f"{hands}/KC,KD", "3H,5D", stock=stock, rules=rules)
        env.reset(options={"position": start})
        env.step(env.move_to_actions(f"{hands[:2]} trails")[0])
        assert env.agent_selection == "player_0"
        seen.append(env.observe("player_1"))
    assert np.array_equal(seen[0]["observation"], seen[1]["observation"])
    assert np.flatnonzero(seen[0]["action_mask"]).tolist() == [DONE]


def test_an_illegal_action_forfeits_or_raises():
    env = CasinoAECEnv(reward="win")
    env.reset(seed=0)
    offender = env.agent_selection
    with pytest.warns(CasinoWarning, match="forfeited"):
        env.step(DONE)
    assert env.rewards[offender] == -1 and all(env.terminations.values())
    assert env.infos[offender]["illegal_action"] is True

    env = CasinoAECEnv(strict=True)
    env.reset(seed=0)
    with pytest.raises(IllegalMove):
        env.step(DONE)
    assert env.game().to_text() == Game(seed=0).to_text()
    env.step(masked_actions(env.last()[0]["action_mask"], np.random.default_rng(0)))


def test_slips_are_named():
    env = CasinoAECEnv()
    for early in (env.last, env.state, lambda: env.step(0)):
        with pytest.raises(CasinoError, match="reset"):
            early()
    with pytest.warns(CasinoWarning, match="Did you mean 'position'"):
        env.reset(options={"postion": ""})
    with pytest.raises(CasinoError, match="player_0, player_1"):
        env.observe("player_2")
