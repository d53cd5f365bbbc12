"""Histories, against the moves in words; and the views that environments give."""

import copy
import hashlib
import random
import re

import numpy as np
import pytest

from casino_env import CasinoError, Game, SelfPlayEnv, Views
from casino_env.core.cards import RANKS
from casino_env.core.encoding.histories import HISTORY
from casino_env.envs.vector import CasinoVectorEnv
from tests.helpers.games import TABLES, game_at, masked_actions, playout, random_rules, reshuffle
from tests.helpers.paths import ROOT

SOME_RULES = ["classic", "mzansi:players=4", *map(random_rules, range(16))]


def named(row):
    return {name: row[part].tolist() for name, part in HISTORY.slices.items()}


def points(cards):
    return sum((card[0] == "A") + (card == "2S") + 2 * (card == "TD") for card in cards)


def test_a_row_for_each_move():
    game = game_at(
        "3H,9S/AS,9C", "2S,5D,7H", rules="classic:hand_size=2", stock="JS,JH,QS,QH", sweeps="0/0"
    )
    game.play("3H trails")
    game.play("AS builds 9 with 3H 5D")
    game.play("9S takes [9] 2S 7H")
    history = game.view(0).histories()
    assert (history.shape, history.dtype) == ((52, 32), np.int8) and not history[3:].any()
    assert named(history[2]) == {
        "cards": [0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0],
        **{"cards_spades": [1], "cards_points": [1], "played": [1], "seat": [1, 0, 0, 0]},
        **{"verb": [0, 1, 0], "rank": [9], "spade": [1], "points": [0], "value": [9]},
        **{"raised": [0], "joined": [1], "stolen": [0], "sweep": [1], "hands_left": [1]},
    }
    assert named(game.view(1).histories()[2])["seat"] == [0, 1, 0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("rules", SOME_RULES, ids=str)
def test_rows_say_what_was_played(rules):
    for game, move in playout(rules, 2):
        after, players, before = game.copy(), game.rules.players, len(game.history)
        after.play(move)
        viewer = before % players
        history = after.view(viewer).histories()
        assert np.array_equal(history[:before], game.view(viewer).histories()[:before])
        assert not history[before + 1 :].any()
        row = named(history[before])
        (value,) = row.pop("value")
        assert value == (move.value or 0) or move.verb == "capture"
        assert row == {
            "cards": [sum(card[0] == rank for card in move.cards) for rank in RANKS],
            "cards_spades": [sum(card[1] == "S" for card in move.cards)],
            "cards_points": [points(move.cards)],
            "played": [1],
            "seat": [place == (game.turn - viewer) % players for place in range(4)],
            "verb": [move.verb == verb for verb in ("trail", "capture", "build")],
            "rank": [RANKS.index(move.card[0]) + 1],
            "spade": [move.card[1] == "S"],
            "points": [points([move.card])],
            "raised": [any(build != value for build in move.builds)],
            "joined": [value in move.builds],
            "stolen": [len({*move.cards} - {*game.table})],
            "sweep": [sum(after.sweeps) - sum(game.sweeps)],
            "hands_left": [game.stock_size // (players * game.rules.hand_size)],
        }


@pytest.mark.slow
@pytest.mark.parametrize("rules", SOME_RULES, ids=str)
def test_no_array_changes_when_the_unseen_cards_are_reshuffled(rules):
    def shown(env):
        views = env.views()
        batched = (*views.observe(), views.histories(), *views.afterstates(), views.random())
        return [env.histories(), *batched, *views[0].observe(), views[0].histories()]

    env = SelfPlayEnv(1, rules=rules, episode="match")
    step, changed = env.reset(seed=1), 0
    rng, numbers = random.Random(0), np.random.default_rng(0)
    for _ in range(80):
        twin = copy.deepcopy(env)
        reshuffle(twin._batch.games, step[-1]["seat"][0], rng)
        changed += twin.game().hands != env.game().hands
        assert all(map(np.array_equal, shown(env), shown(twin)))
        assert env.views()._states.tobytes() == twin.views()._states.tobytes()
        step = env.step(masked_actions(step[-1]["action_mask"], numbers))
    assert changed > 10


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["classic", "mzansi:players=4"])
@pytest.mark.parametrize("seat", [None, "random"])
def test_an_environments_views_stand_at_its_decision(rules, seat):
    env = CasinoVectorEnv(8, rules=rules, seat=seat) if seat else SelfPlayEnv(8, rules=rules)
    for ask in (env.views, env.histories):
        with pytest.raises(CasinoError, match="reset"):
            ask()
    step, rng, drawn = env.reset(seed=0), np.random.default_rng(0), []
    for _ in range(70):
        views, masks, histories = env.views(), step[-1]["action_mask"], env.histories()
        rows, game = env.afterstates(), env.game(3)
        drawn += [
            number for number, mask in zip(views.random(), masks, strict=True) if mask.sum() > 1
        ]
        before, step = step, env.step(masked_actions(masks, rng))  # which changes no view
        assert isinstance(views, Views) and views[3].history == game.history
        assert all(map(np.array_equal, views.observe(), (before[0], masks)))
        assert all(map(np.array_equal, views[3].observe(), (before[0][3], masks[3])))
        assert all(map(np.array_equal, views.afterstates(), rows))
        assert np.array_equal(views.histories(), histories)
        assert np.array_equal(game.view(views[3].seat).histories(), histories[3])
    assert len(set(drawn)) == len(drawn)


def test_a_new_deal_starts_with_no_moves():
    *_, (game, _) = playout("classic", 0)
    assert game.view().histories()[:, HISTORY.slices["played"]].sum() == 48
    game.next_deal()
    assert not game.view().histories().any()
    assert not Game.from_text(game.to_text()).view().histories().any()


def test_every_slice_is_documented_in_order():
    page = (ROOT / "docs" / "histories.md").read_text(encoding="utf-8")
    cells = re.findall(r"^\| (`.*?) \|", page, re.M)
    assert re.findall(r"\w+", " ".join(cells)) == list(HISTORY.slices)


@pytest.mark.slow
def test_version_1_never_changes():
    digest, rng = hashlib.sha256(), np.random.default_rng(0)
    for rules in TABLES:
        env = SelfPlayEnv(8, rules=rules, episode="match")
        step = env.reset(seed=0)
        for _ in range(100):
            digest.update(env.histories().tobytes())
            step = env.step(masked_actions(step[-1]["action_mask"], rng))
    assert digest.hexdigest()[:16] == "efac2541b1c72fc2"
