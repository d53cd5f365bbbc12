"""The native vector environment behaves as Gymnasium's own, made of single environments."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers

from casino_env import CasinoError
from casino_env.envs.single import CasinoEnv
from casino_env.envs.vector import CasinoVectorEnv
from tests.helpers.games import margins, masked_actions, position

MODES = [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP]


def run(envs, steps, seed=0):
    rng, results = np.random.default_rng(0), [envs.reset(seed=seed)]
    for _ in range(steps):
        info = results[-1][-1]
        masks = [one["action_mask"] for one in info] if type(info) is list else info["action_mask"]
        results.append(envs.step(masked_actions(np.array(masks), rng)))
    return results


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"opponent": "greedy", "seat": 1, "reward": "win"},
        {"rules": "danish:players=3,target=5", "episode": "match", "seat": "random"},
        {"rules": "mzansi:players=4", "partner": "mcts:simulations=5", "seat": "random"},
    ],
    ids=str,
)
def test_it_equals_single_environments_across_episode_ends(options, mode):
    native = gymnasium.make_vec("casino_env:Casino-v0", 3, autoreset_mode=mode, **options)
    singles = SyncVectorEnv([lambda: CasinoEnv(**options)] * 3, autoreset_mode=mode)
    assert isinstance(native, CasinoVectorEnv) and native.metadata["autoreset_mode"] == mode
    assert native.observation_space == singles.observation_space
    assert native.action_space == singles.action_space
    results, expected = run(native, 110, seed=5), run(singles, 110, seed=5)
    for step, (found, wanted) in enumerate(zip(results, expected, strict=True)):
        assert data_equivalence(found, wanted, exact=True), step
    assert sum(result[2] for result in results[1:]).min() >= 2


@pytest.mark.parametrize("mode", MODES)
def test_episode_statistics_record_the_margin(mode):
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
        (lambda envs: CasinoVectorEnv(autoreset_mode=AutoresetMode.DISABLED), "SameStep"),
    ],
)
def test_bad_input(call, words):
    envs = CasinoVectorEnv(2)
    envs.reset(seed=0)
    with pytest.raises(CasinoError, match=words):
        call(envs)
