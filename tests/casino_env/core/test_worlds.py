"""Sampled worlds are exactly those in which the moves so far were legal, all equally likely."""

import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from casino_env import CasinoError, Game, Rules
from casino_env.core.cards import NAMES, card_names, members
from casino_env.core.rules.layout import STATE
from casino_env.core.rules.worlds import SAMPLER, sample_worlds
from tests.helpers import reference
from tests.helpers.games import TABLES, game_at, lively_move, playout, random_rules


def deals(cards, sizes):
    if not sizes:
        yield ()
        return
    for hand in combinations(cards, sizes[0]):
        rest = [card for card in cards if card not in hand]
        yield from ((hand, *others) for others in deals(rest, sizes[1:]))


def possible_hands(start, view):
    """All hands with which the reference plays the view's history from `start`, and how many not.

    The history must lie within one hand of cards.
    """
    options, place = view.rules.to_dict(), reference.read_position(start)
    sizes = [0 if seat == view.seat else size for seat, size in enumerate(view.hand_sizes)]
    possible, impossible = set(), 0
    for dealt in deals(view.unseen, sizes):
        hands = tuple(view.hand if seat == view.seat else hand for seat, hand in enumerate(dealt))
        place.hands = [
            [*hand, *(move.card for mover, move in view.history if mover == seat)]
            for seat, hand in enumerate(hands)
        ]
        text = reference.write_position(place)
        try:
            for _, move in view.history:
                text, _ = reference.play(options, text, str(move))
            possible.add(hands)
        except ValueError:
            impossible += 1
    return possible, impossible


def sample(view, count):
    worlds = np.empty(count, STATE)
    sample_worlds(view._games, np.empty(1, SAMPLER), 12345, worlds)
    return worlds


def assert_uniform(counts):
    counts = np.array(list(counts))
    chi_square, freedom = ((counts - counts.mean()) ** 2 / counts.mean()).sum(), len(counts) - 1
    assert chi_square <= freedom + 5 * (2 * freedom) ** 0.5 + 5


def check_worlds(start, view):
    """Compare with brute force. Returns how many deals the evidence rules out."""
    possible, impossible = possible_hands(start, view)
    hands = sample(view, 40 * len(possible) + 2000)["hands"][:, : view.rules.players]
    counts = Counter(map(tuple, hands.tolist()))
    assert {tuple(map(card_names, world)) for world in counts} == possible
    assert_uniform(counts.values())
    assert {Game.from_view(view, seed).hands for seed in range(10)} <= possible
    return impossible


@pytest.mark.slow
@pytest.mark.parametrize(("players", "hand_size", "stock"), [(2, 4, 8), (3, 4, 0), (4, 3, 0)])
def test_worlds_match_brute_force_after_random_play(players, hand_size, stock):
    rng, informative = random.Random(players), 0
    pool = [*NAMES[:20], *NAMES[36:40], "6S", "7S", "9S", "KS"]
    for _ in range(14):
        rules = Rules(
            players=players,
            partnerships=players == 4 and rng.random() < 0.5,
            hand_size=hand_size,
            partner_builds=True,
            face_values=rng.random() < 0.5,
            ace=rng.choice(["low", "high", "either"]),
            casinos=rng.choice(["low", "high", "either"]),
            must_capture=rng.choice(["never", "card", "any", "any"]),
        )
        cards = iter(rng.sample(pool, len(pool)))
        *hands, table, rest = (
            reference.write_cards([next(cards) for _ in range(size)])
            for size in (*[hand_size] * players, 3, stock)
        )
        game = game_at("/".join(hands), table, stock=rest, rules=rules)
        start = game.to_text()
        for _ in range(players + rng.randrange(players) + (players == 3)):
            game.play(lively_move(game, rng))
        informative += check_worlds(start, game.view(rng.randrange(players))) > 0
    assert informative >= 5


STOCK = "AD,AC,2D,2C,5D,8D,9D,KD"
TWO_ACES = ["AS builds 1 with AH", "QC trails", "5S builds 14 with 9H"]


@pytest.mark.parametrize(
    ("rules", "hands", "table", "stock", "moves"),
    [
        # A build shows its value, also after it is taken, until such a card is played.
        ("classic", "3S,8S,9S,KS/8C,JC,QC,KC", "5H", STOCK, ["3S builds 8 with 5H"]),
        (
            "classic",
            "3S,8S,9S,KS/8C,JC,QC,KC",
            "5H",
            STOCK,
            ["3S builds 8 with 5H", "8C takes [8]", "KS trails"],
        ),
        # Builds of 1 and 14 need two aces; one is still held after the other is played.
        ("royal", "AS,AD,AC,5S/8C,JC,QC,KC", "AH,9H", "2D,2C,3D,3C,5D,8D,9D,KD", TWO_ACES),
        (
            "royal:casinos=either,hand_size=6",
            "2S,2D,2C,6S,7S,KS/8C,9C,TC,JC,QC,KC",
            "2H,9H",
            "3S,3H,3D,3C,4S,4H,4D,4C,5S,5H,5D,5C",
            ["2C builds 2 with 2H", "QC trails", "6S builds 15 with 9H"],
        ),
        (
            "royal:casinos=either,hand_size=6",
            "AS,AH,2S,2H,6S,KS/8C,9C,TC,JC,QC,KC",
            "AD,9H",
            "2D,2C,3D,3C,4S,4H,4D,4C,5S,5H,5D,5C",
            [
                "AS builds 2 with AD",
                "QC trails",
                "6S builds 15 with 9H",
                "KC trails",
                "2H takes [2]",
            ],
        ),
        # A trail under "capture when you can" shows what the hand lacks.
        ("common", "3S,4S,7S,QS/8C,JC,QC,KC", "AH,8H,KH", STOCK, ["QS trails"]),
    ],
)
def test_worlds_match_brute_force_for_each_kind_of_evidence(rules, hands, table, stock, moves):
    game = game_at(hands, table, stock=stock, rules=rules)
    start = game.to_text()
    for move in moves:
        game.play(move)
    assert check_worlds(start, game.view(1)) > 0


def test_the_stock_is_shuffled_uniformly_around_the_evidence():
    game = game_at("3S,8S/QC,KC", "5H", stock="AD,8D,9D,KD", rules="classic:hand_size=2")
    game.play("3S builds 8 with 5H")
    counts = Counter(map(bytes, sample(game.view(1), 5000)["stock"][:, :4].copy()))
    assert len(counts) == 2 * 24
    assert_uniform(counts.values())


@pytest.mark.parametrize("rules", [*TABLES, *map(random_rules, range(500, 530))], ids=str)
def test_the_true_world_fits_and_a_sampled_one_gives_the_same_view(rules):
    for game, _ in playout(rules, 4):
        view, options = game.view(), game.rules.to_dict()
        g = view._games[0]
        for seat, hand in enumerate(game.hands):
            held = Counter(v for card in hand for v in reference.capture_values(options, card))
            assert all(held[value] >= 1 for value in members(g["holds"][seat]))
            assert all(held[value] >= 2 for value in members(g["holds_two"][seat]))
            if game.rules.must_capture == "any":
                assert not set(hand) & set(card_names(g["passed"][seat]))
        world = Game.from_view(view, seed=0)
        Game.from_text(world.to_text(), game.rules)  # refuses missing cards and bare owners
        again = world.view()
        again._games["noise"], again._games["match"] = g["noise"], g["match"]
        again._games["lot"] = g["lot"]
        assert again._games.tobytes() == view._games.tobytes()
        assert again.history == view.history


def test_a_world_is_sampled_from_a_view_only():
    with pytest.raises(CasinoError, match="View"):
        Game.from_view(Game(seed=0))
