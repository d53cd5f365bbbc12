"""The native vector environment behaves as Gymnasium's own, made of single environments."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers

from casino_env import CasinoError
from casino_env.envs.single import CasinoEnv
from casino_env.envs.vector import CasinoVectorEnv
from tests.helpers.games import margins, masked_actions, position

ID = "casino_env:Casino-v0"
MODES = [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP]


def run(envs, steps, seed=0):
    rng, results = np.random.default_rng(0), [envs.reset(seed=seed)]
    for _ in range(steps):
        info = results[-1][-1]
        masks = [one["action_mask"] for one in info] if type(info) is list else info["action_mask"]
        results.append(envs.step(masked_actions(np.array(masks), rng)))
    return results


def assert_same(results, expected):
    for step, (found, wanted) in enumerate(zip(results, expected, strict=True)):
        assert data_equivalence(found, wanted, exact=True), step


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"opponent": "greedy", "seat": 1, "reward": "win"},
        {"rules": "danish:players=3,target=5", "episode": "match", "seat": "random"},
        {"rules": "mzansi:players=4", "partner": "mcts:simulations=5", "seat": "random"},
        {"rules": "royal:players=3", "seat": "random", "include": ["history", "action_mask"]},
    ],
    ids=str,
)
def test_it_equals_single_environments_across_episode_ends(options, mode):
    native = gymnasium.make_vec(ID, 3, autoreset_mode=mode, **options)
    singles = SyncVectorEnv([lambda: CasinoEnv(**options)] * 3, autoreset_mode=mode)
    assert isinstance(native, CasinoVectorEnv) and native.metadata["autoreset_mode"] == mode
    assert native.unwrapped.autoreset_mode == mode
    assert native.observation_space == singles.observation_space
    assert native.action_space == singles.action_space
    results = run(native, 110, seed=5)
    assert_same(results, run(singles, 110, seed=5))
    assert sum(result[2] for result in results[1:]).min() >= 2


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("options", [{}, {"include": "history", "opponent": "mcts:simulations=2"}])
def test_a_step_limit_is_gymnasiums_time_limit(options, mode):
    options = options | {"max_episode_steps": 12, "rules": "classic:players=4", "seat": "random"}
    results = run(gymnasium.make_vec(ID, 4, autoreset_mode=mode, **options), 80)
    singles = SyncVectorEnv([lambda: gymnasium.make(ID, **options)] * 4, autoreset_mode=mode)
    assert_same(results, run(singles, 80))
    endings = {pair for result in results[1:] for pair in zip(*result[2:4], strict=True)}
    assert len(endings) == 4  # at the limit, before it, cut by it, and going on


def test_with_autoreset_disabled_a_mask_says_which_games_start_again():
    def observations(envs):
        seen = [envs.reset(seed=0)[0]]
        for step in range(70):
            found, _, terminated, truncated, _ = envs.step(seen[-1]["action_mask"].argmax(1))
            seen.append(found)
            if (over := terminated | truncated | (np.arange(3) == step - 9)).any():
                seed = step if step % 2 else None
                seen.append(envs.reset(seed=seed, options={"reset_mask": over})[0])
        return seen

    options = {"include": "action_mask", "max_episode_steps": 25}
    native = gymnasium.make_vec(ID, 3, autoreset_mode="Disabled", **options)
    singles = SyncVectorEnv([lambda: gymnasium.make(ID, **options)] * 3, autoreset_mode="Disabled")
    assert_same(observations(native), observations(singles))

    before, start = native.game(0).to_text(), position("8S/KC")
    native.reset(options={"reset_mask": np.arange(3) == 1, "position": start})
    assert [native.game(index).to_text() for index in range(2)] == [before, start]
    native.step(native.action_masks().argmax(1))
    with pytest.raises(CasinoError, match=r"game 1 is over.*reset_mask"):
        native.step(native.action_masks().argmax(1))


@pytest.mark.filterwarnings("ignore:An illegal action")
def test_what_is_included_stands_beside_the_same_observation():
    plain, envs = CasinoVectorEnv(2), CasinoVectorEnv(2, include=["history", "action_mask"])
    run(plain, 9)
    observation, *_, info = run(envs, 9)[-1]
    assert observation in envs.observation_space and observation["history"].any()
    assert np.array_equal(observation["observation"], plain.views().observe()[0])
    assert np.array_equal(observation["history"], plain.views().histories())
    assert np.array_equal(observation["action_mask"], info["action_mask"])
    check_env(CasinoEnv(include="history"), skip_render_check=True)


@pytest.mark.parametrize("mode", MODES)
def test_episode_statistics_record_the_margin(mode):
    if mode == AutoresetMode.SAME_STEP:
        pytest.importorskip("gymnasium", "1.4")  # before that, its wrapper drops a reward
    envs = wrappers.RecordEpisodeStatistics(CasinoVectorEnv(4, autoreset_mode=mode))
    ends = [info for *_, info in run(envs, 90) if "episode" in info]
    assert len(ends) >= 4
    for info in ends:
        points, over = info.get("final_info", info)["points"], info["_episode"]
        assert info["episode"]["r"][over].tolist() == margins(points)[over, 0].tolist()


def test_it_works_under_the_usual_wrappers():
    plain = run(CasinoVectorEnv(4), 60)
    envs = wrappers.DtypeObservation(CasinoVectorEnv(4), np.float32)
    envs = wrappers.NormalizeObservation(wrappers.FlattenObservation(envs))
    envs = wrappers.ClipReward(wrappers.NormalizeReward(envs), -1, 1)
    wrapped = run(wrappers.DictInfoToList(wrappers.RecordEpisodeStatistics(envs)), 60)
    for (observations, rewards, over, _, infos), bare in zip(wrapped[1:], plain[1:], strict=True):
        assert np.isfinite(observations).all()
        assert np.array_equal(np.sign(rewards), np.sign(bare[1]))
        assert ["points" in info for info in infos] == over.tolist() == bare[2].tolist()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_at_an_episodes_end_has_the_same_future(clone, mode):
    envs = CasinoVectorEnv(4, autoreset_mode=mode, seat="random")
    run(envs, 0)
    while not envs.step(envs.action_masks().argmax(axis=1))[2].any():
        pass
    futures = [
        [one.step(one.action_masks().argmax(axis=1)) for _ in range(40)]
        for one in (clone(envs), envs)
    ]
    assert data_equivalence(*futures, exact=True)


def test_each_game_can_have_its_own_seed_and_position():
    envs = CasinoVectorEnv(2)
    assert np.array_equal(envs.reset(seed=[8, 7])[0], envs.reset(seed=7)[0][::-1])
    texts = [position("8S/KC"), position("9S/QC", "9H")]
    envs.reset(options={"position": texts})
    assert [envs.game(index).to_text() for index in range(2)] == texts
    assert envs.actions_to_move(envs.move_to_actions("9S takes 9H", 1), 1).cards == ("9H",)
    envs.reset(options={"position": texts[1]})
    assert [envs.game(index).to_text() for index in range(2)] == [texts[1]] * 2


def test_a_seed_of_none_in_a_list_goes_on_with_that_games_stream():
    def observations(envs):
        envs.reset(seed=0)
        return envs.reset(seed=[9, None])[0]

    singles = SyncVectorEnv([CasinoEnv] * 2)
    assert np.array_equal(observations(CasinoVectorEnv(2)), observations(singles))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda envs: envs.step([58]), r"shape \(2,\)"),
        (lambda envs: envs.step([58.0, 58.0]), "whole number"),
        (lambda envs: envs.step([[1], [2, 3]]), "whole number"),
        (lambda envs: envs.reset(seed=[1, 2, 3]), "one for each game"),
        (lambda envs: envs.reset(seed=-1), "at least 0"),
        (lambda envs: envs.reset(options={"position": ["a"] * 3}), "one for each game"),
        (lambda envs: envs.game(2), "at most 1"),
        (lambda envs: CasinoVectorEnv(0), "num_envs"),
        (lambda envs: CasinoVectorEnv(autoreset_mode="never"), "SameStep"),
        (lambda envs: CasinoVectorEnv(max_episode_steps=0), "at least 1"),
        (lambda envs: CasinoVectorEnv(include="histories"), "Did you mean 'history'"),
        (lambda envs: envs.reset(options={"reset_mask": [0, 1]}), "array of bool"),
        (lambda _: CasinoVectorEnv(2).reset(options={"reset_mask": np.arange(2) > 0}), "no game"),
    ],
)
def test_bad_input(call, words):
    envs = CasinoVectorEnv(2)
    envs.reset(seed=0)
    with pytest.raises(CasinoError, match=words):
        call(envs)
