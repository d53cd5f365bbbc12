"""`greedy` plays exactly as it is defined, and `random` is uniform at each decision."""

import random
from collections import Counter

import pytest

from casino_agents import load
from casino_env import CasinoError, Game
from casino_env.core.cards import NAMES, card_names, card_set
from casino_env.core.rules.packing import best_groups
from tests.helpers import reference
from tests.helpers.games import CASES, TABLES, game_at, playout, random_rules

SOME_RULES = [random_rules(seed, small=seed >= 616) for seed in range(600, 624)]


def check_greedy(game):
    options, text = game.rules.to_dict(), game.to_text()
    moves, chosen = reference.legal_moves(options, text), str(load("greedy").choose(game))
    worths = {m: reference.greedy_worth(options, text, m) for m in moves if " takes " in m}
    if worths:
        best = [move for move in worths if worths[move] == max(worths.values())]
        assert chosen in best, text
        assert chosen[:2] == reference.ascending(move[:2] for move in best)[0], text
    else:
        card = min(reference.ascending(game.hands[game.turn]), key=reference.card_worth)
        assert chosen == f"{card} trails", text


@pytest.mark.slow
@pytest.mark.parametrize("rules", [*TABLES, *SOME_RULES], ids=str)
def test_greedy_matches_brute_force_in_play(rules):
    for game, _ in playout(rules, 6):
        if len(game.table) <= 8:
            check_greedy(game)


def test_greedy_matches_brute_force_on_the_recorded_positions():
    for case in CASES[::3]:
        check_greedy(Game.from_text(case["position"], case["options"] | {"preset": case["preset"]}))


@pytest.mark.parametrize(
    ("rules", "hands", "table", "expected"),
    [
        ("classic", "5H,9H/QC,KC", "5D,9D", "5H takes 5D"),
        ("classic", "5H,5C/QC,KC", "5D", "5H takes 5D"),
        ("classic", "QH/KC", "QS,QD", "QH takes QS"),
        ("classic", "QH/KC", "QD,QC", "QH takes QD"),
        ("classic", "4H/KC", "2H,2D,2C", "4H takes 2H 2D"),
        ("classic", "AH,3S,9H,KH/7C,8C,QC,KC", "-", "9H trails"),
        ("classic", "AS,2S,TD/8C,QC,KC", "-", "AS trails"),
    ],
)
def test_greedy_breaks_ties_in_a_fixed_order(rules, hands, table, expected):
    assert str(load("greedy").choose(game_at(hands, table, rules=rules))) == expected


def test_the_best_groups_match_a_search_of_every_subset():
    rng = random.Random(0)
    for _ in range(120):
        value = rng.randint(4, 16)
        cards = rng.sample(range(min(4 * value, 52)), 11)
        sets = {((), 0)}
        for card in sorted(cards):
            gain = reference.card_worth(NAMES[card])
            sets |= {((*numbers, card // 4 + 1), worth + gain) for numbers, worth in sets}
        best = max(
            worth
            for numbers, worth in sets
            if sum(numbers) % value == 0 and reference.splits_into_groups(numbers, value)
        )
        found = card_names(best_groups(card_set(cards), value))
        assert sum(map(reference.card_worth, found)) == best
        assert reference.splits_into_groups(tuple(NAMES.index(c) // 4 + 1 for c in found), value)


def test_random_is_uniform_at_each_decision_not_over_moves():
    game, agent = game_at("QS,KS/2C,3C", "QH,QD"), load("random", seed=0)
    counts = Counter(str(agent.choose(game)) for _ in range(3000))
    expected = {"QS trails": 1000, "KS trails": 1000, "QS takes QH": 500, "QS takes QD": 500}
    assert counts == pytest.approx(expected, abs=90)


def test_choose_needs_a_game_with_a_move_to_make():
    with pytest.raises(CasinoError, match="deal is over"):
        load("greedy").choose(game_at("-/-"))
    with pytest.raises(CasinoError, match="Game or a View"):
        load("greedy").choose("classic")
