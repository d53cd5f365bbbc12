"""`Rules`: presets, validation, and the ways to write them."""

import dataclasses
import random

import numpy as np
import pytest

from casino_env import CasinoError, Rules
from tests.helpers import reference
from tests.helpers.games import random_options, random_rules


@pytest.mark.parametrize("name", reference.PRESETS)
@pytest.mark.parametrize("players", [2, 4])
def test_presets(name, players):
    options = reference.options(name, players=players)
    assert Rules.preset(name, players=players).to_dict() == options
    assert str(Rules(**options)).partition(":")[0] == name


def test_mzansi_cells_can_be_set_explicitly():
    rules = Rules.preset("mzansi", players=4, partnerships=False, free_last_hand=True)
    assert (rules.partnerships, rules.free_last_hand, rules.sides) == (False, True, 4)
    assert Rules.preset("mzansi", players="4").sides == 2


def test_rules_are_valid_exactly_when_the_reference_says_so():
    rng, verdicts = random.Random(0), []
    for _ in range(400):
        options = random_options(rng)
        name = rng.choice(list(options))
        numeric = type(options[name]) is int
        options[name] = rng.randint(-1, 6) if numeric else random_options(rng)[name]
        verdicts.append(reference.is_valid(options))
        if verdicts[-1]:
            assert Rules(**options).to_dict() == options
        else:
            with pytest.raises(CasinoError, match=name):
                Rules(**options)
    assert 30 < verdicts.count(False) < 370


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"hand_size": 0}, "hand_size must be at least 1"),
        ({"hand_size": 5}, "deck = 52.*table_size = 4.*players = 2.*hand_size = 5.*1, 2, 3, 4, 6"),
        ({"deck": 40, "table_size": 40}, "does not deal out"),
        ({"deck": 50}, "deck must be 1 to 13 times suits = 4, not 50"),
        ({"suits": 2}, "deck must be 1 to 13 times suits = 2, not 52"),
        ({"suits": 5}, "suits must be at most 4"),
        ({"partnerships": True}, "partnerships needs players = 4"),
        ({"sums": False}, "Without sums, building"),
        ({"sums": False, "building": False, "ace": "high"}, "Without sums, ace"),
        ({"sums": False, "building": False, "casinos": "either"}, "Without sums, casinos"),
        ({"sweep_points": 101}, "at most 100"),
        ({"spades_needed": 14}, "at most 13"),
        ({"target": 10_001}, "at most 10,000"),
        ({"target": 10**5000}, "at most 10,000"),
        ({"target": 2.5}, "whole number"),
        ({"target": True}, "whole number"),
        ({"target": float("nan")}, "whole number"),
        ({"stealing": "maybe"}, "true or false"),
        ({"stealing": np.array([1, 0])}, "true or false"),
        ({"ace": "hihg"}, "Did you mean 'high'"),
        ({"steeling": True}, "Did you mean 'stealing'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_option(options, words):
    with pytest.raises(CasinoError, match=words):
        Rules.preset("classic", **options)


@pytest.mark.parametrize(
    ("source", "preset", "options"),
    [
        (" Classic ", "classic", {}),
        ("KASINO", "danish", {}),
        ("khaCno:players=4", "mzansi", {"players": 4}),
        ("royal: target = 1e2, ace=HIGH,", "royal", {"target": 100, "ace": "high"}),
        ("mzansi:build_duty=no-trail", "mzansi", {"build_duty": "no_trail"}),
        ({"preset": "common", "stealing": "yes", "version": 1}, "common", {"stealing": True}),
        (
            {"players": np.int64(3), "raise_own": np.False_},
            "classic",
            {"players": 3, "raise_own": 0},
        ),
    ],
)
def test_ways_to_write_rules(source, preset, options):
    assert Rules.load(source) == Rules.preset(preset, **options)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("clasic", "Did you mean 'classic'"),
        ("classic:players", "key=value"),
        ("classic:players=3,players=4", "twice"),
        ("house.yaml", "no rule file"),
        ("", "preset"),
        (None, "not rules"),
        ({"version": 2}, "Upgrade"),
    ],
)
def test_what_is_not_rules(source, words):
    with pytest.raises(CasinoError, match=words):
        Rules.load(source)


def test_rules_survive_as_text_and_as_a_mapping():
    for rules in map(random_rules, range(60)):
        assert Rules.load(str(rules)) == Rules.load(rules.to_dict()) == rules
    assert str(Rules.preset("mzansi", players=4)) == "mzansi:players=4"
    assert str(Rules(hand_size=2, table_size=0, target=0)).startswith("classic:")


def test_rules_are_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Rules().players = 3
