"""Hashes of all that seeded games return. A speed-up must leave every one of them as it is."""

import hashlib

import numpy as np
import pytest

from casino_env import SelfPlayEnv
from casino_env.envs.single import CasinoEnv
from casino_env.envs.vector import CasinoVectorEnv
from tests.helpers.games import TABLES, masked_actions
from tests.release.stored import FIRST, SECOND, lines, named

RULES = [*TABLES, *(FIRST / "drawn_rules.txt").read_text(encoding="utf-8").split()]
EPISODES = [{}, {"episode": "match"}, {"reward": "win"}]

pytestmark = pytest.mark.filterwarnings("ignore:An illegal action")


def absorb(digest, value):
    if isinstance(value, dict):
        absorb(digest, sorted(value.items()))
    elif isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object):
        for item in value:
            absorb(digest, item)
    elif isinstance(value, np.ndarray) and not value.shape:
        absorb(digest, value.item())
    elif isinstance(value, np.ndarray):
        digest.update(f"{value.dtype}{value.shape}".encode() + value.tobytes())
    else:
        digest.update(repr(value).encode())


def signature(envs, steps):
    """Plays each batched environment at random, with an illegal action now and then."""
    digest = hashlib.sha256()
    for seed, env in enumerate(envs):
        rng, step = np.random.default_rng(seed), env.reset(seed=1000 * seed)
        for _ in range(steps):
            absorb(digest, (step, env.previews(), env.state()))
            actions = masked_actions(step[-1]["action_mask"], rng)
            step = env.step(np.where(rng.random(len(actions)) < 0.003, -1, actions))
        absorb(digest, [str(move) for _, move in env.game(0).history])
    return digest.hexdigest()[:16]


def test_self_play():
    envs = (SelfPlayEnv(16, rules=rules, **EPISODES[i % 3]) for i, rules in enumerate(RULES))
    assert signature(envs, 130) == "d8a1e8368cb13d03"


@pytest.mark.parametrize(
    ("opponent", "expected"),
    [
        ("random", "ef5797c83f2954bb"),
        ("greedy", "0be05f268ac8094a"),
        ("mcts:simulations=40", "6200d81e09d172c3"),
    ],
)
def test_the_vector_environment(opponent, expected):
    envs = (
        CasinoVectorEnv(
            6,
            rules=rules,
            opponent=opponent,
            dtype="int8",
            seat=("random", 1)[i % 4 // 2],
            autoreset_mode=("NextStep", "SameStep")[i % 2],
            **EPISODES[i % 3],
        )
        for i, rules in enumerate(RULES)
    )
    assert signature(envs, 60) == expected


def test_the_single_environment():
    digest, rng = hashlib.sha256(), np.random.default_rng(0)
    for i, rules in enumerate(RULES):
        opponent = ("random", "greedy")[i % 2]
        env = CasinoEnv(
            rules=rules, opponent=opponent, seat="random", dtype="int8", **EPISODES[i % 3]
        )
        step = env.reset(seed=i)
        for _ in range(80):
            absorb(digest, step)
            if len(step) > 2 and (step[2] or step[3]):
                step = env.reset()
            else:
                action = masked_actions(step[-1]["action_mask"], rng)
                step = env.step(-1 if rng.random() < 0.01 else action)
    assert digest.hexdigest()[:16] == "2e4d5073ab46903b"


@pytest.mark.parametrize(("rules", "expected"), lines(SECOND / "encodings.jsonl"), ids=named)
def test_what_networks_read(rules, expected):
    env, digests = SelfPlayEnv(8, rules=rules), {name: hashlib.sha256() for name in expected}
    observations, info = env.reset(seed=3)
    for step in range(120):
        found = observations, env.previews()[2], env.afterstates()[2], env.histories()
        for digest, array in zip(digests.values(), found, strict=True):
            digest.update(array.tobytes())
        legal = [np.flatnonzero(mask) for mask in info["action_mask"]]
        observations, *_, info = env.step([each[step % len(each)] for each in legal])
    assert {name: digest.hexdigest()[:16] for name, digest in digests.items()} == expected
