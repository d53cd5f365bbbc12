"""The speed benchmark counts only work that was done. Nothing is timed here."""

import importlib

import numpy as np
import pytest

from casino_env.envs.vector import CasinoVectorEnv

from .helpers import ROOT

pytestmark = pytest.mark.filterwarnings("error")  # a replayed action must never forfeit


@pytest.fixture(scope="module")
def ours():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "benchmarks")
        return importlib.import_module("speed.ours")


def test_random_actions_are_uniform_among_the_legal(ours):
    masks = np.tile(np.array([[0, 1, 0, 1], [1, 0, 0, 0]], np.int8), (500, 1))
    actions = ours.random_actions(masks, np.random.default_rng(0))
    assert np.bincount(actions) == pytest.approx([500, 250, 0, 250], rel=0.15)


def test_self_play_replays_its_recording_again_and_again(ours):
    trial = ours.self_play("mzansi", games=8)
    for _ in range(2):
        trial.prepare()
        assert trial.run() == 8 * ours.STEPS


def test_steps_that_only_reset_are_not_counted(ours, monkeypatch):
    trial, deciding, step = ours.vector(games=8), [], CasinoVectorEnv.step

    def counted(env, actions):
        deciding.append(8 - len(env._batch.finished()))
        return step(env, actions)

    monkeypatch.setattr(CasinoVectorEnv, "step", counted)
    trial.prepare()
    assert trial.run() == sum(deciding) < 8 * ours.STEPS
