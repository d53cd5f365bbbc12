"""Deals, matches and seeds."""

import copy
import hashlib
import pickle

import numpy as np
import pytest

from casino_agents import load
from casino_env import CasinoError, Game, Rules, SelfPlayEnv
from tests.helpers import reference
from tests.helpers.games import TABLES, finish_deal, game_at, playout, random_rules

ENDLESS = "classic:target=10000,hand_size=1,table_size=50"


def deck(game):
    """A fresh deal's cards, in the order dealt."""
    place = reference.read_position(game.to_text())
    seats = reference.clockwise_after(game.rules.to_dict(), game.dealer)
    return [place.hands[seat] for seat in seats], place.table, place.stock


@pytest.mark.parametrize("rules", [*TABLES, *map(random_rules, range(400, 416))], ids=str)
def test_a_match_and_its_rematch_follow_the_reference(rules):
    game, agent = Game(rules, seed=1), load("random", seed=1)
    options, totals, deals = game.rules.to_dict(), np.zeros(game.rules.sides, int), 0
    while True:
        assert game.turn == (game.dealer + 1) % game.rules.players
        assert game.hand_sizes == (game.rules.hand_size,) * game.rules.players
        assert (len(game.table), game.history) == (game.rules.table_size, ())
        assert (game.score, game.deal_points, game.score_sheet) == (tuple(totals), None, None)
        finish_deal(game, agent)
        totals, deals = totals + game.deal_points, deals + 1
        assert game.score == tuple(totals)
        assert tuple(map(sum, zip(*game.score_sheet.values(), strict=True))) == game.deal_points
        dealer = reference.next_dealer(options, game.dealer, game.deal_points)
        result = reference.match_result(options, list(totals), deals, game.to_text())
        assert (game.match_over, game.winner) == (bool(result), result and result[1])
        if result:
            break
        game.next_deal()
        assert game.dealer == dealer
    game.rematch()
    assert (game.dealer, game.match_over, any(game.score)) == (dealer, False, False)


@pytest.mark.parametrize(
    ("target", "score", "over", "winner"),
    [
        (21, "20/9", False, None),
        (21, "20/10", True, 1),
        (21, "21/10", False, None),
        (21, "22/10", True, 0),
        (0, "11/0", True, None),
        (0, "0/0", True, 1),
    ],
)
def test_the_end_of_a_match(target, score, over, winner):
    game = game_at("-/KC", turn=1, score=score, rules=f"classic:target={target}")
    game.play("KC trails")
    assert (game.deal_points, game.match_over, game.winner) == ((0, 11), over, winner)


def test_the_score_sheet_names_each_point():
    game = game_at(
        "-/KC", "KH", turn=1, piles="AS,2S/-", sweeps="2/0", rules="classic:last_capture_points=4"
    )
    game.play("KC takes KH")
    assert game.score_sheet == {
        "cards": (0, 3),
        "spades": (0, 1),
        "aces": (1, 3),
        "little_casino": (1, 0),
        "big_casino": (0, 2),
        "sweeps": (2, 1),
        "last_capture": (0, 4),
    }


def test_a_match_stops_as_a_draw_after_200_deals():
    game, agent = Game(ENDLESS, seed=0), load("random", seed=0)
    for _ in range(199):
        finish_deal(game, agent)
        game.next_deal()
    finish_deal(game, agent)
    assert game.match_over and game.winner is None and len(set(game.score)) == 2


def test_deals_and_matches_must_come_in_order():
    game = Game("mzansi", seed=0)
    with pytest.raises(CasinoError, match="deal is not over"):
        game.next_deal()
    with pytest.raises(CasinoError, match="match is not over"):
        game.rematch()
    finish_deal(game, load("random", seed=0))
    with pytest.raises(CasinoError, match="rematch"):
        game.next_deal()


@pytest.mark.parametrize("rules", ["classic", "mzansi"])
def test_a_seed_fixes_every_deck_whatever_is_played(rules):
    def decks(spec, seed):
        game, agent, seen = Game(rules, seed=seed), load(spec, seed=0), []
        for _ in range(2 if game.rules.target else 5):
            seen.append(deck(game))
            finish_deal(game, agent)
            game.rematch() if game.match_over else game.next_deal()
        return seen

    first = decks("random", 5)
    assert first == decks("greedy", 5)
    assert all((first + decks("random", 6)).count(cards) == 1 for cards in first)


def test_without_a_seed_games_differ():
    assert deck(Game()) != deck(Game())


def test_the_shuffle_and_the_first_dealer_are_uniform():
    env = SelfPlayEnv(10_400, rules="classic:players=3")
    env.reset(seed=0)
    games = env._batch.games
    counts = [np.bincount(games["stock"][:, place], minlength=52) for place in range(52)]
    assert abs(((np.array(counts) - 200) ** 2 / 200).sum() / (52 * 51) - 1) < 0.12
    assert abs(np.bincount(games["dealer"]) / 10_400 - 1 / 3).max() < 0.02


@pytest.mark.parametrize(
    "clone", [Game.copy, copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]
)
def test_a_copy_has_the_same_future_and_is_independent(clone):
    game = next(game for game, _ in playout("royal", 7) if game.builds and len(game.history) > 9)
    twin, text = clone(game), game.to_text()

    def future(game):
        finish_deal(game, load("random", seed=0))
        history = game.history
        game.next_deal()
        return history, game.to_text()

    expected = future(twin)
    assert game.to_text() == text
    assert future(game) == expected


def test_repr_rebuilds_the_position():
    game = Game(Rules.preset("mzansi", players=4, stealing=False), seed=1)
    rebuilt = eval(repr(game))
    assert (rebuilt.rules, rebuilt.to_text()) == (game.rules, game.to_text())


@pytest.mark.parametrize(
    ("spec", "expected"), [("random", "48de8f355d520bdc"), ("greedy", "2cbf710c594d8540")]
)
def test_signature_of_seeded_games(spec, expected):
    """Fails when a seed's decks, or a yardstick's play, change. Either is a breaking change."""
    digest = hashlib.sha256()
    for rules in TABLES:
        for seed in range(3):
            game = Game(rules, seed=seed)
            finish_deal(game, load(spec, seed=seed))
            moves = "\n".join(str(move) for _, move in game.history)
            digest.update(f"{moves} {game.deal_points}".encode())
    assert digest.hexdigest()[:16] == expected
