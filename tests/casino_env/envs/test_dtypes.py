"""Observations as float32 or int8, and the loop in which a model plays a vector environment."""

import gymnasium
import numpy as np
import pytest

from casino_agents import load
from casino_env import CasinoError, SelfPlayEnv, View
from casino_env.envs.single import CasinoEnv
from casino_env.envs.vector import CasinoVectorEnv
from tests.helpers.games import masked_actions, play_episode


def assert_widened(floats, ints):
    if isinstance(ints, dict):
        assert floats.keys() == ints.keys()
        for name in ints:
            assert_widened(floats[name], ints[name])
    else:
        assert (floats.dtype, ints.dtype) == (np.float32, np.int8) and np.array_equal(floats, ints)


@pytest.mark.parametrize("include", [(), ["history", "action_mask"]])
def test_one_game_has_the_same_values_in_both(include):
    envs = gymnasium.make("Casino-v0", include=include), CasinoEnv(include=include, dtype=np.int8)
    for (floats, *_, info), (ints, *_) in zip(*(play_episode(env, 3) for env in envs), strict=True):
        assert_widened(floats, ints)
        assert floats in envs[0].observation_space and ints in envs[1].observation_space
        assert info["action_mask"].dtype == np.int8  # as `action_space.sample` wants it
    assert info["illegal_action"].dtype == bool  # TorchRL asks for that of every value


@pytest.mark.parametrize(
    ("games", "options"),
    [(3, {}), (1301, {"threads": 3}), (40, {"include": ["history", "action_mask"]})],
)
def test_many_games_have_the_same_values_in_both(games, options):
    options |= {"rules": "mini10", "autoreset_mode": "SameStep"}
    pair = CasinoVectorEnv(games, **options), CasinoVectorEnv(games, dtype="int8", **options)
    results, rng, finals = [envs.reset(seed=0) for envs in pair], np.random.default_rng(0), 0
    for _ in range(8):
        (floats, *_, info), (ints, *_, other) = results
        assert_widened(floats, ints)
        assert floats in pair[0].observation_space
        for row in np.flatnonzero(info.get("_final_obs", ()))[:5]:
            assert_widened(info["final_obs"][row], other["final_obs"][row])
            finals += 1
        actions = masked_actions(info["action_mask"], rng)
        results = [envs.step(actions) for envs in pair]
    assert finals


def test_the_others_are_int8_and_no_third_dtype_is_offered():
    assert SelfPlayEnv().reset()[0].dtype == np.int8
    for dtype in ("float64", float, None):
        with pytest.raises(CasinoError, match="dtype cannot be"):
            CasinoEnv(dtype=dtype)
    adapter = pytest.importorskip("casino_env.envs.pettingzoo").CasinoAECEnv
    pair = adapter(dtype="float32"), adapter()
    floats, ints = (env.reset(seed=0) or env.observe("player_0") for env in pair)
    assert_widened(floats["observation"], ints["observation"])
    assert floats in pair[0].observation_space("player_0")


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("spec", ["pretrained", "pretrained:temperature=0.01"])
@pytest.mark.parametrize("options", [{}, {"max_episode_steps": 2}, {"seat": "random"}])
def test_a_model_decides_on_the_views_across_the_ends_of_games(mode, spec, options):
    model, ends = load(spec), 0
    with np.errstate(all="raise"):
        envs = gymnasium.make_vec(
            "Casino-v0", 5, rules="mini10", strict=True, autoreset_mode=mode, **options
        )
        envs.reset(seed=0)
        for _ in range(20):
            views = envs.unwrapped.views()
            assert len(model.evaluate(views)[0]) == len([str(view) for view in views]) == 5
            _, _, terminated, truncated, _ = envs.step(model.decide(views))
            ends += np.sum(terminated | truncated)
    assert ends >= 10


@pytest.mark.parametrize("rules", ["mini8", "mini12:players=4,partnerships=true,stealing=true"])
@np.errstate(all="raise")
def test_a_small_deck_is_played_drawn_and_read_back_whatever_numpy_raises(rules):
    env = CasinoEnv(rules=rules, opponent="mcts:simulations=4", render_mode="rgb_array")
    env.reset(seed=0)
    view = env.view()
    assert View.from_text(view.to_text(), rules, view.history).unseen == view.unseen
    assert len(env.previews().actions) == len(env.afterstates().actions) == env.action_masks().sum()
    assert env.render().shape == (640, 960, 3) and view._repr_png_()
    assert sum(step[1] for step in play_episode(env, 0)) == np.subtract(*env.game().deal_points)
    table, ends = SelfPlayEnv(8, rules=rules, strict=True, episode="match"), 0
    _, info = table.reset(seed=0)
    for _ in range(30):
        _, _, terminated, _, info = table.step(info["action_mask"].argmax(1))
        ends += terminated.sum()
    assert ends >= 8
