"""Threads, and agents that move inside the step's kernel, change no result."""

import pickle
import subprocess
import sys
import threading
from itertools import pairwise

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from casino_agents import load
from casino_agents.greedy import GreedyAgent
from casino_agents.random_agent import RandomAgent
from casino_env import CasinoError, CasinoWarning, Rules, SelfPlayEnv
from casino_env.agent import CompiledAgent
from casino_env.core.compiler.jit import Policy
from casino_env.core.rules.layout import STATE
from casino_env.core.rules.spelling import finish_randomly
from casino_env.envs.runner import shared_step
from casino_env.envs.runner.batch import Batch
from casino_env.envs.vector import CasinoVectorEnv
from casino_env.support import threads
from tests.helpers.games import masked_actions

GAMES = 41


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(threads, "MIN_GAMES", 3)
    monkeypatch.setattr(shared_step, "PART", 3)


def assert_same_play(one, other, steps=70):
    rng, results = np.random.default_rng(0), [env.reset(seed=5) for env in (one, other)]
    for _ in range(steps):
        assert data_equivalence(*results, exact=True)
        assert data_equivalence(tuple(one.previews()), tuple(other.previews()), exact=True)
        actions = masked_actions(results[0][-1]["action_mask"], rng)
        results = [env.step(actions) for env in (one, other)]


@pytest.mark.parametrize("rules", ["classic", "mzansi:players=4"])
def test_threads_do_not_change_self_play(rules):
    assert_same_play(SelfPlayEnv(GAMES, rules=rules), SelfPlayEnv(GAMES, rules=rules, threads=3))


def test_threads_that_really_overlap_do_not_change_a_step():
    assert_same_play(SelfPlayEnv(2000), SelfPlayEnv(2000, threads=4), steps=8)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("opponent", ["random", ["greedy", "mcts:simulations=5"]])
def test_threads_do_not_change_the_vector_environment(opponent, mode):
    options = {"rules": "classic:players=3", "seat": "random", "autoreset_mode": mode}
    envs = (CasinoVectorEnv(GAMES, opponent=opponent, threads=n, **options) for n in (1, 2))
    assert_same_play(*envs, steps=40)


def test_a_forfeit_in_the_last_part_warns():
    env = SelfPlayEnv(GAMES, threads=2)
    actions = env.reset(seed=0)[1]["action_mask"].argmax(1)
    actions[-1] = -1
    with pytest.warns(CasinoWarning, match="forfeited") as caught:
        assert env.step(actions)[-1]["illegal_action"].nonzero()[0].tolist() == [GAMES - 1]
    assert caught[0].filename == __file__


def test_threads_do_not_change_mcts():
    batch = Batch(Rules(), 20)
    batch.reset(0)
    agents = (load(f"mcts:simulations=200,threads={n}") for n in (1, 3))
    one, three = (agent.act(batch.views(batch.all_rows)) for agent in agents)
    assert one.tolist() == three.tolist() and len(set(one.tolist())) > 10


@pytest.mark.parametrize("count", [0, 257, 1.5, "two", None])
def test_a_bad_number_of_threads_is_refused(count):
    for make in (SelfPlayEnv, CasinoVectorEnv, lambda threads: load(f"mcts:threads={threads}")):
        with pytest.raises(CasinoError, match="threads"):
            make(threads=count)


@pytest.mark.parametrize("games", [1, 5, 6, 7, 100, 4096])
def test_parts_cover_a_batch_and_none_is_too_small(games):
    bounds = threads.share_out(games, 2)
    assert (bounds[0], bounds[-1]) == (0, games) and (len(bounds) > 2) == (games >= 6)
    assert min(stop - first for first, stop in pairwise(bounds)) >= min(games, 3)


def test_parts_run_side_by_side():
    meeting = threading.Barrier(3, timeout=60)
    assert threads.run_parts(lambda part: (meeting.wait(), part)[1], 3, 3) == [0, 1, 2]


def test_a_job_does_not_wait_for_a_thread_that_is_busy_with_another():
    meeting = threading.Barrier(3, timeout=60)
    other_job = threading.Thread(
        target=threads.run_parts, args=(lambda _: (meeting.wait(), meeting.wait()), 2, 2)
    )
    other_job.start()
    meeting.wait()
    assert threads.run_parts(lambda part: part, 4, 2) == [0, 1, 2, 3]
    meeting.wait()
    other_job.join()


def test_ctrl_c_stops_the_other_threads_before_it_is_raised():
    meeting, stop, finished = threading.Barrier(2, timeout=60), threading.Event(), []
    caller = threading.current_thread()

    def work(part):
        meeting.wait()
        if threading.current_thread() is caller:
            raise KeyboardInterrupt
        finished.append(stop.wait(60))

    with pytest.raises(KeyboardInterrupt):
        threads.run_parts(work, 10, 2, on_error=stop.set)
    assert finished == [True]


def test_an_error_on_another_thread_is_raised():
    meeting, caller = threading.Barrier(2, timeout=60), threading.current_thread()

    def work(part):
        meeting.wait()
        return 1 / (threading.current_thread() is caller)

    with pytest.raises(ZeroDivisionError):
        threads.run_parts(work, 2, 2)


@pytest.mark.parametrize("kind", [RandomAgent, GreedyAgent])
def test_an_agent_plays_alike_inside_the_kernel_and_through_act(kind):
    class Counted(kind):
        calls = 0

        def act(self, views):
            self.calls += 1
            return super().act(views)

    counted = Counted()
    assert_same_play(*(CasinoVectorEnv(8, opponent=a, rules="common") for a in (kind(), counted)))
    assert counted.calls > 70


def peek(g):
    """Plays as `random` does, unless it is given something hidden: then it always trails."""
    finish_randomly(g)
    if g.hands[g.turn ^ 1] or g.deck_key or g.noise_key or g.stock.max():
        g.move.cards = g.move.verb = g.move.value = 0


@pytest.mark.slow
def test_a_compiled_agent_is_given_nothing_hidden():
    class Peeker(CompiledAgent):
        policy = Policy(peek, STATE)

    assert_same_play(*(CasinoVectorEnv(8, opponent=a) for a in (RandomAgent(), Peeker())))


@pytest.mark.slow
def test_an_environment_with_a_compiled_agent_goes_on_in_another_process():
    env = CasinoVectorEnv(GAMES, opponent="random", threads=2)
    actions = env.reset(seed=0)[1]["action_mask"].argmax(1)
    code = (
        "import pickle, sys; env, actions = pickle.load(sys.stdin.buffer);"
        "print(env.step(actions)[0].tobytes().hex())"
    )
    sent = pickle.dumps((env, actions))
    child = subprocess.run(
        [sys.executable, "-c", code], input=sent, capture_output=True, check=True
    )
    assert child.stdout.decode().strip() == env.step(actions)[0].tobytes().hex()


def test_only_an_agent_that_reads_the_history_is_given_it():
    seen = []

    class Watcher(RandomAgent):
        def act(self, views):
            seen.append((self.reads_history, len(views[0].history)))
            return super().act(views)

    assert Watcher.reads_history
    assert not RandomAgent.reads_history
    for reads in (False, True):
        Watcher.reads_history = reads
        Batch(Rules(), 1, agents=[Watcher()], lineup=0).reset(0)
    assert seen == [(False, 0)] * 48 + [(True, moves) for moves in range(48)]
