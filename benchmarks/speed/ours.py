"""Trials of casino-env. A batch replays recorded random actions, so only the engine is timed."""

import functools
import random
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from casino_agents import load
from casino_env import Game, Rules, SelfPlayEnv
from casino_env.envs.runner.batch import Batch
from casino_env.support.threads import run_parts

from .timing import Trial

GAMES = 4096
STEPS = 55  # about one deal of self-play
SIMULATIONS = 1000


def random_actions(masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One of the legal actions of each row, uniformly."""
    rows, actions = np.divmod(np.flatnonzero(masks != 0), masks.shape[1])
    counts = np.bincount(rows, minlength=len(masks))
    return actions[counts.cumsum() - counts + rng.integers(counts)]


def self_play(rules: str = "classic", games: int = GAMES, threads: int = 1) -> Trial:
    """Decisions, each with a new observation and mask."""
    env = SelfPlayEnv(games, rules=rules, threads=threads)
    return _replay(env, _recording(rules, games, None))


def separate_halves(games: int = GAMES, threads: int = 1) -> Trial:
    """Two environments that never wait for each other: a control for what the cores give."""
    halves = [self_play(games=games // 2) for _ in range(2)]
    return Trial(
        lambda: sum(run_parts(lambda half: halves[half].run(), 2, threads)),
        lambda: [half.prepare() for half in halves],
    )


def vector(games: int = GAMES, threads: int = 1, dtype: str = "float32") -> Trial:
    """The learner's decisions against `random`. A step that only resets a game does not count."""
    env = gymnasium.make_vec("Casino-v0", games, opponent="random", threads=threads, dtype=dtype)
    return _replay(env, _recording("classic", games, "random"))


def single(steps: int = 20_000, dtype: str = "float32") -> Trial:
    """Steps against `random`, with Gymnasium's wrappers, resets and the choice of actions."""
    env = gymnasium.make("Casino-v0", opponent="random", dtype=dtype)
    choice = random.Random(0).choice

    def run() -> int:
        _, info = env.reset(seed=0)
        for _ in range(steps):
            _, _, terminated, truncated, info = env.step(choice(info["action_mask"].nonzero()[0]))
            if terminated or truncated:
                _, info = env.reset()
        return steps

    return Trial(run, size=env.reset(seed=0)[0].nbytes)


def previews(rules: str = "classic", games: int = GAMES, threads: int = 1) -> Trial:
    """Positions previewed, from four stages of a deal."""
    lead, timed, _ = _recording(rules, games, None)
    actions, envs = lead + timed, []
    for stage in range(6, STEPS, 13):
        envs.append(SelfPlayEnv(games, rules=rules, threads=threads))
        envs[-1].reset(seed=0)
        for step in actions[:stage]:
            envs[-1].step(step)

    def run() -> int:
        for env in envs:
            env.previews()
        return games * len(envs)

    return Trial(run)


def mcts(openings: int = 50) -> Trial:
    """Simulations from the opening, one game at a time."""
    agent = load(f"mcts:simulations={SIMULATIONS}", seed=0)
    games = [Game(seed=seed) for seed in range(openings)]
    return Trial(lambda: SIMULATIONS * len([agent.choose(game) for game in games]))


def batched_mcts(openings: int, threads: int) -> Trial:
    """Simulations from the opening, over a batch of views."""
    agent = load(f"mcts:simulations={SIMULATIONS},threads={threads}")
    batch = Batch(Rules(), openings)
    batch.reset(0)

    def run() -> int:
        views = batch.views(batch.all_rows)
        return SIMULATIONS * len(agent.act(views))

    return Trial(run)


def output_alone(games: int = GAMES) -> Trial:
    """Filling new arrays like those that a step of self-play returns, and nothing else."""
    env = SelfPlayEnv(games)
    *arrays, info = env.step(env.reset(seed=0)[1]["action_mask"].argmax(1))
    arrays += info.values()

    def run() -> int:
        for _ in range(STEPS):
            output = [np.empty_like(array) for array in arrays]
            for array in output:
                array.fill(1)
        return games * STEPS

    return Trial(run, size=sum(array.nbytes for array in arrays) // games)


class _Recording(NamedTuple):
    """Random actions from seed 0. The timed steps go from the middle of one deal to the middle of
    the next, so that they hold their true share of scoring and dealing."""

    lead: list[np.ndarray]
    timed: list[np.ndarray]
    decisions: int  # in the timed steps


@functools.cache
def _recording(rules: str, games: int, opponent: str | None) -> _Recording:
    env: Any = SelfPlayEnv(games, rules=rules)
    if opponent:
        env = gymnasium.make_vec("Casino-v0", games, rules=rules, opponent=opponent)
    rng, info = np.random.default_rng(0), env.reset(seed=0)[1]
    actions, endings = [], []

    def step() -> None:
        nonlocal info
        actions.append(random_actions(info["action_mask"], rng))
        _, _, terminated, _, info = env.step(actions[-1])
        endings.append(int(terminated.sum()))

    while sum(endings) < games / 2:
        step()
    lead = len(actions) // 2
    for _ in range(lead):
        step()
    idle = sum(endings[lead - 1 : -1]) if opponent else 0
    return _Recording(actions[:lead], actions[lead:], games * len(actions[lead:]) - idle)


def _replay(env: Any, recording: _Recording) -> Trial:
    def prepare() -> None:
        env.reset(seed=0)
        for step in recording.lead:
            env.step(step)

    def run() -> int:
        for step in recording.timed:
            _kept = env.step(step)  # as a caller keeps it, during the next step
        return recording.decisions

    return Trial(run, prepare, env.reset(seed=0)[0][0].nbytes)
