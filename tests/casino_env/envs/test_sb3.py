import copy
import pickle
import random
import re
import warnings
import zipfile

import gymnasium
import numpy as np
import pytest
import torch

from casino_agents import load
from casino_agents.arena.match import play_match
from casino_env import CasinoError, CasinoWarning, Game, Rules, Views, check_agent
from casino_env.core.states import copy_rows
from tests.helpers.games import masked_actions, position, views_of
from tests.helpers.paths import RELEASE_2

pytest.importorskip("sb3_contrib")
from sb3_contrib import MaskablePPO
from sb3_contrib.common.envs import InvalidActionEnvDiscrete
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecNormalize

from casino_env.envs.sb3 import CasinoVecEnv

pytestmark = pytest.mark.slow

BRIEFLY = {"n_steps": 8, "batch_size": 32, "n_epochs": 1}


def new_model(env, policy="MlpPolicy", **settings):
    torch.set_num_threads(1)
    return MaskablePPO(policy, env, gamma=1.0, seed=0, device="cpu", **settings)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A model from the batched environment, and the file that it is saved in."""
    envs = VecMonitor(CasinoVecEnv(128, opponent="random", strict=True))
    model = new_model(envs, n_steps=16, batch_size=512, n_epochs=2, learning_rate=3e-3)
    model.learn(24_000)
    path = tmp_path_factory.mktemp("sb3") / "my model.zip"
    model.save(path)
    return model, path


def test_maskable_ppo_learns_on_the_batched_environment(trained):
    model, path = trained
    margin = play_match(load(f"sb3:{path}"), load("random"), Rules(), 200, 0).margin
    assert margin.mean - margin.half_width > 1.5
    assert evaluate_policy(model, VecMonitor(CasinoVecEnv(16, strict=True)), 64)[0] > 0


def test_maskable_ppo_trains_on_the_single_environment_as_it_is():
    model = new_model(gymnasium.make("casino_env:Casino-v0", strict=True), n_steps=128, n_epochs=1)
    before = model.policy.parameters_to_vector()
    model.learn(128)
    assert len(model.ep_info_buffer) >= 3
    assert not np.array_equal(before, model.policy.parameters_to_vector())


def test_the_batched_environment_equals_single_ones_across_episode_ends():
    options = {"rules": "mzansi:players=4", "opponent": "random", "seat": "random"}
    native = CasinoVecEnv(3, **options)
    singles = DummyVecEnv([lambda: gymnasium.make("casino_env:Casino-v0", **options)] * 3)
    native.seed(4), singles.seed(4)
    rng, ends = np.random.default_rng(0), 0
    for _ in range(2):  # the second reset has no seed
        assert np.array_equal(native.reset(), singles.reset())
        for _ in range(40):
            masks = get_action_masks(native)
            assert np.array_equal(masks, get_action_masks(singles))
            assert native.get_attr("seat") == singles.get_attr("seat")
            actions = masked_actions(masks, rng)
            (*ours, infos), (*theirs, their_infos) = native.step(actions), singles.step(actions)
            for mine, other in zip(ours, theirs, strict=True):
                assert np.array_equal(mine, other) and mine.dtype == other.dtype
            for row in np.flatnonzero(ours[2]):
                ends += 1
                for key in their_infos[row].keys() - {"action_mask"}:
                    assert np.array_equal(infos[row][key], their_infos[row][key])
    assert ends > 6


def test_positions_methods_and_pictures_reach_the_games():
    envs = CasinoVecEnv(2, render_mode="rgb_array")
    starts = [position("8S/KC", "3D,5H"), position("9S/KC", "4D,5H")]
    envs.set_options([{"position": start} for start in starts])
    envs.reset()
    assert [game.to_text() for game in envs.env_method("game")] == starts
    assert len(envs.env_method("move_to_actions", "9S takes 4D 5H", indices=1)) == 1
    assert envs.render().shape == (2 * 640, 960, 3)
    with pytest.raises(CasinoError, match="action_masks"):
        envs.env_method("action_mask")
    with pytest.raises(CasinoError, match="cannot be set"):
        envs.set_attr("rules", "danish")


def test_the_agent_plays_what_the_model_predicts(trained):
    model, path = trained
    agent, game = load(f"sb3:{path.with_suffix('')}"), Game(seed=1)  # named as to `save`
    while not game.deal_over:
        views = views_of(game)
        observations, masks = views.observe()
        predicted, _ = model.predict(observations, action_masks=masks == 1, deterministic=True)
        assert agent.decide(views) == predicted
        game.play(agent.choose(game))


def test_a_temperature_samples_from_the_policy(trained):
    model, path = trained
    one = views_of(Game(seed=3))
    rows = np.zeros(4000, np.int64)
    views = Views(one.rules, copy_rows(one._states, rows), copy_rows(one._logs, rows))
    views._states["noise"] = np.random.default_rng(0).integers(2**62, size=len(rows))
    observations, masks = one.observe()
    with torch.no_grad():
        policy = model.policy.get_distribution(torch.from_numpy(observations), masks == 1)
    expected = policy.distribution.probs[0].numpy() ** (1 / 3) * masks[0]
    counts = np.bincount(load(f"sb3:{path}:temperature=3").decide(views), minlength=len(expected))
    assert counts / len(rows) == pytest.approx(expected / expected.sum(), abs=0.03)
    assert np.count_nonzero(counts) == masks.sum()


def test_it_passes_the_checker_and_leaves_global_generators_alone(trained):
    before = random.getstate(), torch.get_rng_state()
    with warnings.catch_warnings():
        warnings.simplefilter("error", CasinoWarning)
        check_agent(f"sb3:{trained[1]}:temperature=1", "classic")
    assert random.getstate() == before[0] and torch.equal(torch.get_rng_state(), before[1])


def test_under_other_rules_it_plays_with_one_warning(trained):
    with pytest.warns(CasinoWarning, match="other rules than danish") as caught:
        play_match(load(f"sb3:{trained[1]}"), load("random"), Rules.load("danish"), 2, 0)
    assert len(caught) == 1


def test_set_attr_swaps_the_opponent_through_wrappers():
    envs = VecMonitor(CasinoVecEnv(3))
    envs.set_attr("opponent", "greedy", indices=[0, 2])
    assert envs.get_attr("opponent") == ["greedy", "random", "greedy"]
    singles = DummyVecEnv([lambda: gymnasium.make("casino_env:Casino-v0")] * 3)
    singles.env_method("set_wrapper_attr", "opponent", "greedy", indices=[0, 2])
    for one in (envs, singles):
        one.seed(0), one.reset()
    for _ in range(30):
        actions = get_action_masks(envs).argmax(1)
        assert np.array_equal(envs.step(actions)[0], singles.step(actions)[0])


def test_a_step_limit_is_reported_as_sb3_expects():
    envs = CasinoVecEnv(2, max_episode_steps=1)
    envs.reset()
    *_, over, infos = envs.step(envs.action_masks().argmax(1))
    assert over.all() and infos[0].keys() == {"terminal_observation", "TimeLimit.truncated"}
    assert infos[0]["TimeLimit.truncated"] is True


def test_a_model_moves_between_the_single_and_the_batched_environment(tmp_path):
    envs = [CasinoVecEnv(1), gymnasium.make("casino_env:Casino-v0")]
    for first, second in (envs, envs[::-1]):
        new_model(first, **BRIEFLY | {"batch_size": 8}).save(tmp_path / "m")
        assert MaskablePPO.load(tmp_path / "m", second).learn(8).num_timesteps == 8


@pytest.mark.filterwarnings("error::casino_env.CasinoWarning")
@pytest.mark.parametrize("include", [(), "history"])
def test_normalised_observations_reach_the_buffer_and_the_agent(include, tmp_path):
    envs = VecNormalize(CasinoVecEnv(8, include=include))
    model = new_model(envs, "MultiInputPolicy" if include else "MlpPolicy", **BRIEFLY)
    model.learn(64, CheckpointCallback(8, tmp_path, save_vecnormalize=True))
    stored = model.rollout_buffer.observations
    assert np.any((stored["history"] if include else stored) % 1)

    model.save(tmp_path / "m"), envs.save(tmp_path / "stats")
    agent = load(f"sb3:{tmp_path / 'm'}:normalize={tmp_path / 'stats'}", "classic")
    agent, envs.training = pickle.loads(pickle.dumps(copy.deepcopy(agent))), False
    observations = envs.reset()
    for _ in range(10):
        actions, _ = model.predict(
            observations, action_masks=envs.action_masks(), deterministic=True
        )
        assert np.array_equal(agent.decide(envs.unwrapped._envs.views()), actions)
        observations = envs.step(actions)[0]

    spec = f"sb3:{tmp_path / 'rl_model_64_steps.zip'}"
    whole_spec = f"{spec}:normalize={tmp_path / 'rl_model_vecnormalize_64_steps.pkl'}"
    with pytest.raises(CasinoError, match=f"name it: {re.escape(whole_spec)}$"):
        load(spec)
    with pytest.warns(CasinoWarning, match="other rules than danish"):
        load(whole_spec, "danish")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("A file that no spec names was unpickled.",)


def test_statistics_are_needed_where_they_apply_and_are_never_looked_for(tmp_path):
    for name, norm_obs in (("m", True), ("raw", False)):
        singles = DummyVecEnv([lambda: gymnasium.make("casino_env:Casino-v0")] * 4)
        envs = VecNormalize(singles, norm_obs=norm_obs)
        model = new_model(envs, **BRIEFLY).learn(32)
        assert np.any(model.rollout_buffer.observations % 1) == norm_obs
        model.save(tmp_path / name), envs.save(tmp_path / f"{name}-stats")
    MaskablePPO.load(tmp_path / "m", envs).save(tmp_path / "again")
    for name in ("m_vecnormalize", "vecnormalize", "vec_normalize"):
        (tmp_path / f"{name}.pkl").write_bytes(pickle.dumps(Trap()))
    load(f"sb3:{tmp_path / 'raw'}"), load(f"sb3:{tmp_path / 'again'}:normalize={tmp_path}/m-stats")
    for spec, cause in {
        "m": "trained under VecNormalize",
        "again": "trained under VecNormalize",
        f"m:normalize={tmp_path}/raw-stats": "trained on normalised observations",
        f"raw:normalize={tmp_path}/m-stats": "trained on raw observations",
    }.items():
        with pytest.raises(CasinoError, match=cause):
            load(f"sb3:{tmp_path}/{spec}")


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_sb3_loads_a_stored_model_on_the_environment_of_its_dtype(dtype):
    model = MaskablePPO.load(RELEASE_2 / dtype, CasinoVecEnv(1, dtype=dtype), device="cpu")
    assert model.observation_space == CasinoVecEnv(1, dtype=dtype).observation_space


def test_it_trains_and_plays_on_a_small_deck_whatever_numpy_raises(tmp_path):
    new_model(CasinoVecEnv(4, rules="mini8", strict=True), **BRIEFLY).learn(32).save(tmp_path / "m")
    with np.errstate(all="raise"):
        check_agent(f"sb3:{tmp_path / 'm'}:temperature=0.0001", "mini8")


def test_bad_statistics_are_refused_by_cause(trained, tmp_path):
    (tmp_path / "list").write_bytes(pickle.dumps([]))
    (tmp_path / "text").write_text("mean,var")
    VecNormalize(CasinoVecEnv(include="history")).save(tmp_path / "other")
    causes = {"missing": "Cannot read", "list": "no VecNormalize", "text": "is damaged"}
    for name, cause in (causes | {"other": "other observations"}).items():
        with pytest.raises(CasinoError, match=cause):
            load(f"sb3:{trained[1]}:normalize={tmp_path / name}")


def test_bad_files_are_refused_by_cause(trained, tmp_path):
    whole = trained[1].read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "model.safetensors").write_bytes(b"\0" * 100)
    for name, members in (("photos", ["cat.png"]), ("damaged", ["data", "policy.pth"])):
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            for member in members:
                archive.writestr(member, "{}")
    PPO("MlpPolicy", CasinoVecEnv(1), device="cpu").save(tmp_path / "unmasked.zip")
    new_model(InvalidActionEnvDiscrete(5)).save(tmp_path / "foreign.zip")
    diverged = new_model(CasinoVecEnv(1))
    diverged.policy.action_net.bias.data[0] = np.nan
    diverged.save(tmp_path / "diverged.zip")
    for name, cause in {
        "missing.zip": "There is no file",
        "": "There is no file",
        "cut.zip": "truncated",
        "model.safetensors": "Leave out 'sb3:'",
        "photos.zip": "holds no SB3 model",
        "damaged.zip": "is damaged",
        "unmasked.zip": "not a MaskablePPO model",
        "foreign.zip": "another environment",
        "diverged.zip": "not finite",
    }.items():
        with pytest.raises(CasinoError, match=cause):
            load(f"sb3:{tmp_path / name}")
