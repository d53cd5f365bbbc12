"""The speed benchmark counts only work that was done. Nothing is timed here."""

import numpy as np
import pytest

from casino_env import SelfPlayEnv
from casino_env.envs.vector import CasinoVectorEnv
from tests.helpers.games import import_benchmark

pytestmark = pytest.mark.filterwarnings("error")  # a replayed action must never forfeit


@pytest.fixture(scope="module")
def ours():
    return import_benchmark("speed.ours")


def test_random_actions_are_uniform_among_the_legal(ours):
    masks = np.tile(np.array([[0, 1, 0, 1], [1, 0, 0, 0]], np.int8), (500, 1))
    actions = ours.random_actions(masks, np.random.default_rng(0))
    assert np.bincount(actions) == pytest.approx([500, 250, 0, 250], rel=0.15)


@pytest.mark.parametrize("rules", ["classic", "danish", "mzansi"])
def test_self_play_times_one_whole_deal_again_and_again(ours, monkeypatch, rules):
    trial, endings, step = ours.self_play(rules, games=64), [], SelfPlayEnv.step

    def counted(env, actions):
        result = step(env, actions)
        endings.append(result[2].sum())
        return result

    monkeypatch.setattr(SelfPlayEnv, "step", counted)
    for _ in range(2):
        trial.prepare()
        endings.clear()
        assert trial.run() == 64 * len(endings)
        assert sum(endings) == pytest.approx(64, abs=3)


def test_steps_that_only_reset_are_not_counted(ours, monkeypatch):
    trial, deciding, step = ours.vector(games=8), [], CasinoVectorEnv.step

    def counted(env, actions):
        deciding.append(8 - len(env._batch.finished()))
        return step(env, actions)

    monkeypatch.setattr(CasinoVectorEnv, "step", counted)
    trial.prepare()
    deciding.clear()
    assert trial.run() == sum(deciding) < 8 * len(deciding)
