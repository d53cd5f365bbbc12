"""Plays against the built-in agents in worker processes, from a parent that has used its threads.

Run it as `python -m tests.helpers.workers METHOD:POOL ...`, in an empty folder.
"""

import multiprocessing
import sys
import threading
import warnings
from functools import partial
from importlib.util import find_spec

import gymnasium
import torch

from tests.helpers.paths import DATA

MODEL = str(DATA / "run-v1")
TORCH_AGENTS = [MODEL, "champion:simulations=2", "sb3:ppo" if find_spec("sb3_contrib") else MODEL]
OTHERS = ["random", "greedy", "mcts:simulations=4,threads=2"]
SEARCHES = ["pretrained", f"search:model={MODEL},simulations=2"]
SEARCHES += ["openspiel:simulations=2" if find_spec("pyspiel") else "random"]


def use_torch():
    matrix = torch.ones(400, 400)
    return float((matrix @ matrix).exp2().sum())


def make(opponents):
    warnings.simplefilter("ignore")  # the models were trained for two players
    return gymnasium.make("casino_env:Casino-v0", rules="classic:players=4", opponent=opponents)


def play(opponents):
    env = make(opponents)
    return env.step(env.reset(seed=0)[1]["action_mask"].argmax())[0].tolist()


def in_pool(method):
    from casino_agents import load

    tables = [TORCH_AGENTS, OTHERS, SEARCHES]
    with multiprocessing.get_context(method).Pool(1) as pool:
        expected = list(map(play, tables))
        assert pool.map(play, tables) == expected
        assert pool.map(play, [list(map(load, table)) for table in tables]) == expected
        assert pool.apply(use_torch)  # as somebody's own bot would


def in_async_env(method):
    envs = gymnasium.vector.AsyncVectorEnv([partial(make, TORCH_AGENTS)], context=method)
    observations = envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))[0]
    envs.close()
    assert observations[0].tolist() == play(TORCH_AGENTS)


def in_subproc_env(method):
    from stable_baselines3.common.vec_env import SubprocVecEnv

    envs = SubprocVecEnv([partial(make, TORCH_AGENTS)], method)
    envs.seed(0)
    envs.reset()
    observations = envs.step([envs.env_method("action_masks")[0].argmax()])[0]
    envs.close()
    assert observations[0].tolist() == play(TORCH_AGENTS)


def before_our_import():
    assert "casino_env" not in sys.modules
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply(play, [[MODEL, "pretrained", "greedy"]])


def while_a_thread_compiles():
    from numba.core.compiler_lock import global_compiler_lock

    held, forked = threading.Event(), threading.Event()

    def hold():
        with global_compiler_lock:
            held.set()
            forked.wait(0.5)

    threading.Thread(target=hold).start()
    held.wait()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        forked.set()
        pool.apply(play, [OTHERS])


def main():
    torch.set_num_threads(2)
    use_torch()
    before_our_import()
    from casino_env import SelfPlayEnv

    while_a_thread_compiles()
    SelfPlayEnv(1024, threads=2).reset(seed=0)
    if find_spec("sb3_contrib"):
        from sb3_contrib import MaskablePPO

        MaskablePPO("MlpPolicy", make("random"), device="cpu").save("ppo")
    for case in sys.argv[1:]:
        method, pool = case.split(":")
        use_torch()
        if pool != "subproc_env" or find_spec("sb3_contrib"):
            globals()[f"in_{pool}"](method)
        print(case, flush=True)
    assert torch.get_num_threads() == 2


if __name__ == "__main__":
    main()
