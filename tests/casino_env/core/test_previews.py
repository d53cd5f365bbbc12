"""Previews, against values worked out by hand and against playing the move."""

from math import comb

import numpy as np
import pytest

from casino_env import PREVIEW_SLICES, SelfPlayEnv, action_name
from tests.helpers import reference
from tests.helpers.games import TABLES, game_at, masked_actions, playout, views_of

STOCK = "4D,4C,5D,9D,9C,JD,QD,KD"


def preview(game, name):
    """The slices of one action's preview that are not all zero."""
    previews = views_of(game).previews()
    row = previews.features[list(map(action_name, previews.actions)).index(name)]
    return {name: row[part].tolist() for name, part in PREVIEW_SLICES.items() if row[part].any()}


def chance(copies, unseen, hand):
    return 1 - comb(unseen - copies, hand) / comb(unseen, hand)


def rounded(number):
    return int(number + 0.5)


def test_a_capture_and_what_it_leaves():
    game = game_at("4S,8S,8H/JC,QC,KC", "AS,4H,7H", stock=STOCK)
    four = chance(2, 11, 3)
    assert preview(game, "capture with 8") == {
        "verb": [0, 1, 0],
        "value": [8],
        "card": [0, 1, 1],
        "won_cards": [3],
        "won": [1, 2, 0],
        "table_cards": [1],
        "table_total": [4],
        "hand": [0, 1, 1, 1],
        "own_best": [8 + 5 + 25],  # the 4♠, the 4♥ and a sweep
        "own_total": [38],
        "threats": [0, 0, 0, rounded(four * 35), *[0] * 12],
        "threat_best": [rounded(four * 35)],
        "threat_chances": [rounded(100 * four)] * 2,
    }


def test_a_trail_with_several_threats():
    game = game_at("AS,8S/JC,QC", "4H", stock=STOCK)
    four, five = chance(2, 10, 2), chance(1, 10, 2)
    gain = 33 + 5 + 5 + 25  # A♠, 4♥, 5♦ and a sweep
    assert preview(game, "trail A") == {
        "verb": [1, 0, 0],
        "completes": [1],
        "value": [1],
        "card": [1, 1, 0],
        "table_cards": [2],
        "table_total": [5],
        "table": [1, 1],
        "hand": [0, 1, 0, 0],
        "threats": [0, 0, 0, rounded(four * 10), rounded(five * gain), *[0] * 11],
        "threat_best": [rounded(five * gain + (1 - five) * four * 10)],
        "threat_points": [rounded(50 * five)],
        "threat_chances": [rounded(100 * (1 - (1 - four) * (1 - five))), rounded(100 * five)],
    }


def test_a_build_and_its_risks():
    game = game_at("AS,5S/JC,QC", "4H", stock=STOCK)
    found = preview(game, "build 5 with A")
    take, raise_to_9 = chance(1, 10, 2), chance(2, 10, 2) ** 2
    assert (found["build_cards"], found["build"]) == ([2], [1, 1, 0, 0, 0, 1, 0, 0])
    assert found["build_risk"] == [rounded(100 * take), rounded(100 * raise_to_9)]
    assert found["own_best"] == [33 + 5 + 8 + 25]


def test_a_raise_that_joins_and_steals():
    game = game_at(
        "2H,8S,8H/6C,9C,9D",
        "7H",
        builds="6@1:2D,4D;8@0:3D,5D",
        piles="2S/AH",
        rules="mzansi",
    )
    found = preview(game, "build 8 with 2")
    assert (found["build_cards"], found["build"]) == ([7], [1, 0, 1, 1, 1, 2, 1, 1])
    assert found["pile_top"] == [1, 1]
    assert preview(game, "trail 8")["card"] == [0, 0, 1]  # it would trail the heart
    assert preview(game, "trail 2")["threats"][5] == 15  # the 6♣ is surely held
    assert preview(game_at("9S/9C"), "trail 9")["card_unseen"] == [1]


def test_evidence_changes_the_chances():
    def threat(rules):
        game = game_at("8S,KS/JC,QC", "4H", stock=STOCK, rules=rules)
        game.play("8S trails")
        return preview(game, "trail J").get("threats", [0] * 16)[3]

    assert threat("classic") == rounded(10 * chance(2, 9, 1))
    assert threat("common") == 0


def test_large_values_saturate():
    game = game_at("4S,8S/4C,QC", "4H,8H", rules="classic:sweep_points=100")
    found = preview(game, "capture with 8")
    assert found["own_best"] == found["own_total"] == found["threat_best"] == [127]
    assert found["threats"][3] == 127
    crowded = ",".join(rank + suit for rank in "789T" for suit in "SHDC")
    assert preview(game_at("KS/KC", crowded), "trail K")["table_total"] == [127]


@pytest.mark.parametrize("rules", TABLES)
def test_each_preview_shows_a_legal_move_that_starts_with_its_action(rules):
    def summary(cards):
        return [len(cards), sum(map(reference.card_points, cards)), "".join(cards).count("S")]

    names = ("won_cards", "won", "table_cards", "table")
    columns = np.r_[tuple(PREVIEW_SLICES[name] for name in names)]
    for game, _ in playout(rules, 9):
        if game.stock_size == 0 and sum(game.hand_sizes) == 1:
            continue  # previews leave out the deal's leftovers
        view, possible = game.view(), set()
        for move in game.legal_moves():
            after, seat = game.copy(), game.turn
            after.play(move)
            won = summary({*after.piles[seat]} - {*game.piles[seat]})
            sweep, actions = after.sweeps[seat] - game.sweeps[seat], view.move_to_actions(move)
            possible.add((actions[0], len(actions) == 1, *won, sweep, *summary(after.table)))
        _, actions, features = views_of(game).previews()
        for action, row in zip(actions, features, strict=True):
            assert (action, row[PREVIEW_SLICES["completes"]][0], *row[columns]) in possible


@pytest.mark.parametrize("rules", [*TABLES, "royal:casinos=either,sweep_points=100"])
def test_a_batch_has_one_row_for_each_legal_action_and_is_left_unchanged(rules):
    env, rng = SelfPlayEnv(16, rules=rules), np.random.default_rng(0)
    _, info = env.reset(seed=0)
    for _ in range(80):
        before = env._batch.games.tobytes()
        games, actions, features = env.previews()
        assert np.array_equal([games, actions], np.nonzero(info["action_mask"]))
        assert features.min() >= 0 and env._batch.games.tobytes() == before
        assert (features[:, PREVIEW_SLICES["verb"]].sum(axis=1) == 1).all()
        info = env.step(masked_actions(info["action_mask"], rng))[4]
