"""The soak passes the engine, and each of its checks catches a fault planted in a game."""

import random

import pytest

from casino_env import Rules
from casino_env.core.rules.layout import FIRST_OPENING, OPEN_TRAIL, OPENINGS
from casino_env.rules import OPTIONS
from tests.helpers.games import import_benchmark

pytestmark = pytest.mark.slow

TRAILS = [FIRST_OPENING + rank * OPENINGS + OPEN_TRAIL for rank in range(13)]


@pytest.fixture(scope="module")
def soak():
    return import_benchmark("soak")


def test_a_short_soak_breaks_nothing(soak):
    for seed in range(100):
        batch = soak.table(seed)
        moves = 20 * (batch.rules.deck - batch.rules.table_size)
        assert soak.soak(batch, 20) == (soak.Broken.NOTHING, moves)


def test_its_rules_vary_every_option(soak):
    drawn = [soak.random_rules(random.Random(seed)) for seed in range(200)]
    assert [name for name in OPTIONS if len({getattr(rules, name) for rules in drawn}) < 2] == []


def allow_only(g, actions):
    bits = sum(1 << action for action in actions)
    g["legal"] = memoryview(bits.to_bytes(g["legal"].nbytes, "little")).cast("q")
    g["legal_count"] = len(actions)


def lose_a_card(g, e):
    g["piles"][0] &= g["piles"][0] - 1


def copy_a_card(g, e):
    g["table"] |= g["piles"][0]


def shuffle_a_pile(g, e):
    g["under"][g["pile_top"][0]] = g["pile_top"][0]


def share_a_build(g, e):
    g["owned"][:2] = g["standing"]


def mislabel_a_build(g, e):
    g["multiple"] ^= g["standing"]


def invent_evidence(g, e):
    g["holds"][0] = 0x3FFE


def leave_no_action(g, e):
    allow_only(g, [])


def let_an_owner_trail(g, e):
    allow_only(g, [TRAILS[(int(g["hands"][g["turn"]]).bit_length() - 1) // 4]])


def invent_a_sweep(g, e):
    g["sweeps"][0] += 1


def pay_twice(g, e):
    e["rewards"][0] += 1


def test_it_catches_a_wrong_winner(soak):
    batch = soak.table(0, Rules(target=2, count_out=True))
    assert soak.soak(batch, 1)[0] == soak.Broken.NOTHING
    batch.games["winner"] ^= 1
    assert soak.soak(batch, 1)[0] == soak.Broken.WINNER


@pytest.mark.parametrize(
    ("plant", "expected"),
    [
        (lose_a_card, "CARDS"),
        (copy_a_card, "CARDS"),
        (shuffle_a_pile, "PILES"),
        (share_a_build, "BUILDS"),
        (mislabel_a_build, "BUILDS"),
        (invent_evidence, "EVIDENCE"),
        (leave_no_action, "ACTIONS"),
        (let_an_owner_trail, "MASK_ALLOWS MASK_LACKS"),
        (invent_a_sweep, "POINTS"),
        (pay_twice, "REWARDS"),
    ],
)
def test_it_catches_a_planted_fault(soak, plant, expected):
    """A mask is tested from both sides, and one that lacks is found only by a lucky guess."""
    found = set()
    for seed in range(20):
        batch = soak.table(seed, Rules())
        g = batch.games[0]
        while not (g["owned"][g["turn"]] and g["piles"][0]):
            assert soak.soak(batch, 99, moves=1) == (soak.Broken.NOTHING, 1)
        plant(g, batch.episodes[0])
        found.add(soak.soak(batch, 1)[0].name)
    assert found == set(expected.split())
