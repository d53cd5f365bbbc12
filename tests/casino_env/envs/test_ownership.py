"""Nothing changes behind its holder's back: kept views, pickles, and games after an error."""

import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from casino_agents import load
from casino_env import CasinoError, Game, IllegalMove, SelfPlayEnv, View, Views
from casino_env.core import stepping
from casino_env.envs.single import CasinoEnv
from casino_env.envs.vector import CasinoVectorEnv


def play(env, info, steps):
    results = []
    for _ in range(steps):
        results.append(env.step(info["action_mask"].argmax(-1)))
        info = results[-1][-1]
    return results


class Keeper:
    def __init__(self):
        self.kept = []

    def decide(self, views):
        self.kept.append((views, views.observe(), [str(view) for view in views]))
        return views.observe()[1].argmax(1)


def test_the_views_that_a_bot_keeps_stay_as_they_were():
    bot = Keeper()
    env = CasinoVectorEnv(4, opponent=bot)
    play(env, env.reset(seed=0)[1], 20)
    for views, observed, texts in bot.kept:
        assert data_equivalence(views.observe(), observed, exact=True)
        assert [str(view) for view in views] == texts


def four_views():
    bot = Keeper()
    CasinoVectorEnv(4, opponent=bot).reset(seed=0, options={"position": positions()})
    return bot.kept[0][0]


def positions():
    games = (Game(seed=seed) for seed in range(40))
    return [game.to_text() for game in games if game.turn == 1][:4]


@pytest.mark.parametrize(
    "index",
    [slice(0, 1), slice(None, None, -2), slice(0), [], [3, -4], np.array([1, 0, 0, 1], bool)],
    ids=str,
)
def test_slices_and_index_arrays_give_views(index):
    views = four_views()
    chosen, rows = views[index], np.arange(4)[index]
    assert isinstance(chosen, Views) and len(chosen[:]) == len(rows)
    assert np.array_equal(chosen.observe()[0], views.observe()[0][rows])
    assert [view.hand for view in chosen] == [views[row].hand for row in rows]
    assert isinstance(views[np.int8(-1)], View)


@pytest.mark.parametrize("index", [4, -5, [0, 4], [True], 1.5, "a", None, (0, 1), [[0]]], ids=str)
def test_a_bad_index_is_explained(index):
    with pytest.raises(IndexError, match="does not index 4 views"):
        four_views()[index]


def test_a_selection_draws_from_the_streams_of_its_views():
    views, same = four_views(), four_views()
    first, second = same.random(), same.random()
    assert views[1:][[2, 0]].random().tolist() == first[[3, 1]].tolist()
    assert views.random().tolist() == [first[0], second[1], first[2], second[3]]


class FailsOnce:
    def __init__(self):
        self.error = None

    def choose(self, view):
        error, self.error = self.error, None
        if error:
            raise error
        return next(view.legal_moves())


@pytest.mark.parametrize("error", [RuntimeError("once"), KeyboardInterrupt()], ids=repr)
@pytest.mark.parametrize("kind", [CasinoEnv, CasinoVectorEnv])
@pytest.mark.parametrize("during", ["step", "reset"])
def test_after_a_step_is_cut_short_the_next_is_refused_until_a_reset(kind, error, during):
    bot = FailsOnce()
    env = kind(opponent=bot)
    info = env.reset(seed=0)[1]
    expected, bot.error = play(env, info, 8), error
    with pytest.raises(type(error)):
        if during == "reset":
            env.reset(options={"position": positions()[0]})
        play(env, expected[-1][-1], 8)
    with pytest.raises(CasinoError, match=f"{type(error).__name__}.*Call reset"):
        play(env, info, 1)
    assert data_equivalence(play(env, env.reset(seed=0)[1], 8), expected, exact=True)


def test_an_action_that_strict_refuses_cuts_nothing_short():
    env = SelfPlayEnv(2, strict=True)
    info = env.reset(seed=0)[1]
    with pytest.raises(IllegalMove):
        env.step([-1, -1])
    play(env, info, 1)


def lent(thing, writable):
    """Unpickled as Ray and joblib do it: its arrays lie in memory that is somebody else's."""
    buffers = []
    data = pickle.dumps(thing, 5, buffer_callback=buffers.append)
    shared = [buffer.raw() if writable else bytes(buffer.raw()) for buffer in buffers]
    return pickle.loads(data, buffers=shared)


each_pickle = pytest.mark.parametrize(
    "copy",
    [
        pytest.param(lambda thing: pickle.loads(pickle.dumps(thing, 2)), id="protocol 2"),
        pytest.param(lambda thing: lent(thing, True), id="shared"),
        pytest.param(lambda thing: lent(thing, False), id="read-only"),
    ],
)


@each_pickle
@pytest.mark.parametrize(
    "make", [CasinoEnv, lambda: SelfPlayEnv(3), lambda: CasinoVectorEnv(3, seat="random")]
)
def test_an_unpickled_environment_owns_its_memory(make, copy):
    env = make()
    info = env.reset(seed=0)[1]
    assert data_equivalence(play(copy(env), info, 12), play(env, info, 12), exact=True)
    assert len(stepping.step.signatures) == 1


@each_pickle
def test_an_unpickled_pettingzoo_environment_owns_its_memory(copy):
    pytest.importorskip("pettingzoo")
    from casino_env.envs.pettingzoo import CasinoAECEnv

    env = CasinoAECEnv()
    env.reset(seed=0)
    before, other = env.state(), copy(env)
    other.step(other.last()[0]["action_mask"].argmax())
    assert np.array_equal(env.state(), before) and not np.array_equal(other.state(), before)


@each_pickle
def test_an_unpickled_game_and_views_own_their_memory(copy):
    game = Game(seed=0)
    before, other = game.to_text(), copy(game)
    other.play(next(copy(game.view()).legal_moves()))
    assert game.to_text() == before != other.to_text()
    views = four_views()
    assert copy(views).random().tolist() == views.random().tolist()


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["mcts:simulations=5", "pretrained", "champion:simulations=2"])
def test_an_unpickled_opponent_plays_a_deal_out(spec):
    env = CasinoVectorEnv(1, opponent=load(spec))
    info = play(env, env.reset(seed=0)[1], 60)[-1][-1]
    assert data_equivalence(play(lent(env, False), info, 60), play(env, info, 60), exact=True)
