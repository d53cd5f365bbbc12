"""Afterstates, against values worked out by hand and against playing the move."""

import hashlib
import random
from itertools import product

import numpy as np
import pytest

from casino_env import (
    AFTERSTATE_2_SLICES,
    AFTERSTATE_SLICES,
    CasinoError,
    Game,
    Rules,
    SelfPlayEnv,
    action_name,
)
from casino_env.core.encoding.afterstate_slices import BASIC_SIZE
from casino_env.core.states import copy_rows
from casino_env.envs.single import CasinoEnv
from casino_env.envs.vector import CasinoVectorEnv
from casino_env.view import afterstates_of
from tests.helpers.games import (
    TABLES,
    game_at,
    masked_actions,
    playout,
    random_rules,
    reshuffle,
    views_of,
)
from tests.helpers.paths import RELEASE

STOCK = "4D,4C,5D,9D,9C,JD,QD,KD"


def afterstate(game, name):
    rows = game.view().afterstates(version=2)
    row = rows.features[list(map(action_name, rows.actions)).index(name)]
    return {name: row[part].tolist() for name, part in AFTERSTATE_2_SLICES.items()}


def places(numbers):
    """The values or ranks, from 1, whose entry is not 0."""
    return {place: number for place, number in enumerate(numbers, 1) if number}


def test_a_capture_and_what_it_leaves():
    row = afterstate(game_at("4S,8S,8H/JC,QC,KC", "AS,4H,7H", stock=STOCK), "capture with 8")
    assert (row["won"], row["won_cards"], row["won_spades"]) == ([6], [3], [2])
    assert places(row["table"]) == {4: 1} and places(row["hand"]) == {4: 1, 8: 1}
    assert places(row["unseen"]) == {4: 2, 5: 1, 9: 2, 11: 2, 12: 2, 13: 2}
    four = 1 - (1 - 3 / 11) ** 2
    assert row["next_holds"][3] == row["threat_sweep"][0] == round(100 * four)
    # The other pile has won both races, so the 4 is worth a sweep and two cards at their least.
    assert places(row["own_gains"]) == {4: round(20 * 1.08)}
    assert places(row["threats"]) == {4: round(20 * 2 * four * 1.08)}
    assert (row["race_lost"], row["race_lead"]) == ([1, 1], [-100, -100])
    assert (row["held_values"], row["last_capture"]) == ([4, 8, 0], [1, 0])


def test_a_build_and_its_risks():
    row = afterstate(game_at("AS,5S,8H/JC,QC,KC", "4H", stock=STOCK), "build 5 with A")
    one, two = 3 / 11, 1 - (1 - 3 / 11) ** 2
    assert places(row["our_builds"]) == {5: 1} and row["builds"] == row["builds_cards_held"] == [
        1,
        0,
    ]
    assert row["builds_capture_risk"] == [round(100 * one), 0]
    assert row["builds_raise_risk"] == [round(100 * two * two), 0]  # to 9, with a 4
    assert row["aces"] == [0, 0, 1, 0] and row["won"] == [0]


def test_a_steal_takes_points_from_the_other_side():
    game = game_at("7S,8S,8H/2C,3C,8C", rules="mzansi", builds="8@0:3H,5H", piles="9S/AS", last=1)
    row = afterstate(game, "build 8 with 7")
    assert (row["stolen"], row["won"], row["builds_multiple"]) == ([1], [6], [1, 0])
    assert places(row["our_tops"]) == {9: 1} and row["aces"] == [0, 0, 1, 0]


def test_a_reply_and_its_answer():
    row = afterstate(game_at("KS,7H/JC,QC", "7D", stock=STOCK), "trail K")
    king = 2 / 10  # if the other takes it, the 7 is swept; if not, taking the 7 leaves it alone
    assert row["replies"] == [round(20 * king)] and row["answer_worth"] == [round(40 * king * 1.08)]
    assert row["answer_chance"] == row["answer_sweep"] == [round(100 * king)]
    assert (row["answer_risk"], row["quiet_risk"]) == ([0], [round(100 * (1 - king) * king)])
    assert row["hand_known"] == [0] and row["outlook"] == row["outlook_best"] == [0, 0, 0]


def test_the_outlook_once_the_other_hand_is_known():
    """The other has won both races, for 4 points, and the last to capture gets the ace."""
    game = game_at("5S,9H/9C,JD", "5D,AH")
    hasty, patient = (afterstate(game, name) for name in ("capture with 5", "trail 9"))
    assert hasty["hand_known"] == [1] and hasty["outlook"] == [-5, -5, -5]
    assert patient["outlook"] == [-3, -5, -5]  # by the rule of thumb, the 9 is taken at once
    assert (hasty["outlook_behind"], hasty["outlook_best"]) == ([2, 0, 0], [0, 1, 1])


def test_the_score_shows_once_a_side_has_points():
    assert afterstate(game_at("4S/JC", "9H"), "trail 4")["score_needed"] == [0, 0]
    row = afterstate(game_at("4S/JC", "9H", score="5/19"), "trail 4")
    assert (row["score"], row["score_needed"]) == ([5, 19], [16, 2])


@pytest.mark.parametrize("rules", [*TABLES, *map(random_rules, range(12))], ids=str)
def test_rows_agree_with_the_moves_played_and_ignore_unseen_cards(rules):
    rng, checked = random.Random(0), 0
    for game, _ in playout(rules, 1):
        rows, first = game.view().afterstates(2), game.view().afterstates().features
        assert np.array_equal(rows.features[:, : first.shape[1]], first)
        assert game.rules.players == 2 or not rows.features[:, first.shape[1] :].any()
        assert rows.actions.tolist() == views_of(game).previews().actions.tolist()
        read = game.view().afterstates(3).features
        assert game.rules.players == 2 or np.array_equal(read[:, :-16], rows.features)
        full = copy_rows(views_of(game)._states, slice(None))
        for name in ("hands", "stock"):
            full[name] = game._games[name]
        for _ in range(2):  # training writes them from states that hold every card
            reshuffle(full, game.turn, rng)
            assert np.array_equal(afterstates_of(full, None, version=2).features, rows.features)
            assert np.array_equal(afterstates_of(full, game._logs, version=3).features, read)
        whole = rows.features[:, AFTERSTATE_SLICES["completes"]][:, 0] > 0
        for action, row in zip(rows.actions[whole], rows.features[whole], strict=True):
            after = game.copy()
            after.play(game.view().actions_to_move([action]))
            if len(after.hands[game.turn]) == len(game.hands[game.turn]) - 1 > 0:
                for name, cards in (("table", after.table), ("hand", after.hands[game.turn])):
                    counts = [sum(card[0] == rank for card in cards) for rank in "A23456789TJQK"]
                    assert row[AFTERSTATE_SLICES[name]].tolist() == counts
                checked += 1
    assert checked or game.rules.hand_size == 1


def test_a_small_deck_counts_only_its_own_cards():
    text = "hands=3D,4D/2S,4S table=- builds=- piles=-/- stock=AS,AD,2D,3S"
    game = Game.from_text(f"{text} turn=0 dealer=1 last=- sweeps=0/0 score=0/0", "mini8")
    row = afterstate(game, "trail 4")
    assert places(row["unseen"]) == {1: 2, 2: 2, 3: 1, 4: 1}
    assert (row["unseen_spades"], row["short_deck"]) == ([4], [1])
    game.play("4D trails")
    row = afterstate(game, "capture with 4")
    assert row["race_ours"] == [25, 25]  # two of eight cards, and one of four spades


def test_every_option_shows_but_those_of_the_match():
    """A new option fails here until an encoding shows it, or it is named as not shown."""
    changes = {"deck": 40, "hand_size": 6, "ace": "high", "casinos": "either"}
    changes |= {
        "must_capture": "card",
        "build_duty": "tend",
        "pile_top": "played",
        "face_capture": "all",
    }
    apart = ("target", "next_dealer", "table_size", "suits")  # shown by the score, or the cards
    apart += ("count_out",)  # not shown
    needs = {"partnerships": {"players": 4}, "sums": {"building": False}, "deck": {"hand_size": 2}}
    classic = Game(seed=0).view().afterstates().features
    assert not classic[:, BASIC_SIZE:].any()
    for name, value in Rules().to_dict().items():
        if name in apart:
            continue
        changed = changes.get(name) or (not value if isinstance(value, bool) else value + 1)
        one, other = (
            Game(Rules(**needs.get(name, {}), **{name: each}), seed=0).view().afterstates().features
            for each in (value, changed)
        )
        options = slice(AFTERSTATE_SLICES["short_deck"].start, None)
        options = AFTERSTATE_SLICES[name] if name in ("players", "partnerships") else options
        assert not np.array_equal(one[0, options], other[0, options]), name


def test_every_environment_gives_the_same_rows():
    single, vector = CasinoEnv(seat=0), CasinoVectorEnv(1, seat=0)
    threaded = SelfPlayEnv(200, threads=2)
    for env in (single, vector, threaded):
        with pytest.raises(CasinoError, match="reset"):
            env.afterstates()
        env.reset(seed=4)
        with pytest.raises(CasinoError, match="version"):
            env.afterstates(4)
    for env, version in product((single, vector, single.game().view()), ((), (2,), (3,))):
        expected = views_of(single.game()).afterstates(*version)
        assert all(map(np.array_equal, env.afterstates(*version), expected))
    rows = threaded.afterstates()
    assert np.array_equal(
        rows.features[rows.games == 199], threaded.game(199).view().afterstates().features
    )


@pytest.mark.parametrize(
    ("version", "pinned"),
    [(1, "19e4e8e2aa9e46bf"), (2, "0d17d5a4c3437bb3"), (3, "43833172b2420ad3")],
)
def test_a_version_never_changes(version, pinned):
    digest, rng = hashlib.sha256(), np.random.default_rng(0)
    for rules in [*TABLES, *(RELEASE / "drawn_rules.txt").read_text(encoding="utf-8").split()]:
        env = SelfPlayEnv(8, rules=rules, episode="match")
        step = env.reset(seed=0)
        for _ in range(100):
            digest.update(env.afterstates(version).features.tobytes())
            step = env.step(masked_actions(step[-1]["action_mask"], rng))
    assert digest.hexdigest()[:16] == pinned
