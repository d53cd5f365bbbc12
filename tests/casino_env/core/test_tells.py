"""Tells: signs worked out by hand, and chances against the hands that were really held."""

import math

import numpy as np
import pytest

from casino_agents import load
from casino_env import AFTERSTATE_3_SLICES, Game, SelfPlayEnv, View
from casino_env.core.cards import members
from casino_env.core.compiler.jit import kernel
from casino_env.core.encoding import tells
from casino_env.core.encoding.tells import READING, WEIGHTS, note_signs
from casino_env.view import afterstates_of
from tests.helpers.games import game_at

STOCK = "2D,2C,3D,3C,9D,9C,TH,TC,JD,QD,KD,KC,7C,7D,6D,6C"


@kernel
def read(games, logs, readings):
    note_signs(games[0], logs[0], readings[0])


def after(hands, table, *moves, **fields):
    game = game_at(hands, table, stock=STOCK, **fields)
    for move in moves:
        game.play(move)
    return game


def signs_in(game):
    """Of each move that is read: its kind, and the values of the signs that have any."""
    read(game._games, game._logs, readings := np.zeros(1, READING))
    moves, kinds, all_signs = readings[0]
    return [
        (kind, {name: list(members(int(s))) for name, s in zip(WEIGHTS, signs, strict=True) if s})
        for kind, signs in zip(kinds[:moves], all_signs, strict=False)
    ]


def by_value(view, name, version=3):
    return dict(enumerate(view.afterstates(version).features[0, AFTERSTATE_3_SLICES[name]], 1))


def test_a_trail_shows_what_it_passed_up():
    game = after("6S,4S,JS,QS/5H,8H,KH,KS", "AS,2H", "6S trails")
    assert signs_in(game) == [
        (
            tells.PLAIN_TRAIL,
            {
                **{name: [1, 2, 3] for name in ("takes", "takes_more")},
                **{name: [3] for name in ("takes_by_sum", "sweeps")},
                "takes_points": [1, 3],
                "builds": [7, 8, 9],
                "builds_points": [7, 9],
                "part": [3, 4, 5],
                "takes_after": [1, 2, 3, 6, 7, 8, 9],
                **{"same": [6], "lower": [1, 2, 3, 4, 5]},
                **{"face": [11, 12, 13], "ace": [1], "ten": [10]},
            },
        )
    ]
    nine = [WEIGHTS[name][tells.PLAIN_TRAIL] for name in ("builds", "builds_points", "takes_after")]
    assert by_value(game.view(), "tells")[9] == sum(nine)
    now, before = (by_value(game.view(), "next_holds", version) for version in (3, 2))
    assert now[9] < before[9] / 4 and now[10] > before[10] == before[9]


def test_earlier_moves_are_read_on_the_table_as_it_was():
    moves = "JS trails", "5H builds 8 with 3S", "4S takes 4H", "8H takes [8]", "7S trails"
    first, second, third = signs_in(after("JS,4S,7S,QS/5H,8H,KH,KS", "3S,4H", *moves))
    assert [first[0], second[0], third[0]] == [
        tells.FACE_TRAIL,
        tells.POOR_CAPTURE,
        tells.PLAIN_TRAIL,
    ]
    assert first[1]["takes"] == [3, 4, 7] and first[1]["builds_later"] == [7, 8, 10, 14]
    assert second[1]["takes"] == [8, 11] and second[1]["takes_build"] == [8]
    assert third[1]["takes"] == [11] and "builds" not in third[1]


def test_a_raise_that_was_not_made_and_a_build_that_was_taken():
    moves = "5S builds 8 with 3S", "2H trails", "8S takes [8]"
    hands = "5S,8S,JS,QS/2H,4H,KH,KS"
    assert signs_in(after(hands, "3S", *moves[:2]))[0][1]["raises"] == [10]
    assert [kind for kind, _ in signs_in(after(hands, "3S", *moves))] == [
        tells.ANY_BUILD,
        tells.OWN_CAPTURE,
    ]


def test_without_the_moves_every_unseen_card_is_as_likely():
    view = after("6S,4S,JS,QS/5H,8H,KH,KS", "AS,2H", "6S trails").view()
    for bare in (View.from_text(view.to_text()), View(view.rules, view._games, view._logs[:, :0])):
        assert not any(by_value(bare, "tells").values())
        no_nine = math.comb(17, 3) / math.comb(19, 3)
        assert by_value(bare, "next_holds")[9] == round(100 * (1 - no_nine))


def test_a_build_proves_its_card_and_leaves_fewer_places_for_the_others():
    game = after("6S,9S/5H,8H", "3S", "6S builds 9 with 3S")
    held = by_value(game.view(), "next_holds")
    assert {value: chance for value, chance in held.items() if chance} == {9: 100}


def test_a_new_hand_is_read_afresh():
    game = Game(seed=0)
    for _ in range(8):
        game.play(next(game.legal_moves()))
    assert signs_in(game) == []


@pytest.mark.parametrize("rules", ["classic", "royal", "danish", "mzansi"])
def test_the_tells_predict_a_networks_hand_better(rules):
    env, agent = SelfPlayEnv(100, rules=rules), load("pretrained:version=2")
    env.reset(seed=0)
    batch, errors = env._batch, {2: 0.0, 3: 0.0}
    games, every = batch.games, np.arange(100)
    while games["stock_size"].all():
        batch.play_moves(batch.all_rows, agent.act(env.views()))
        hands = games["hands"][every, 1 - games["turn"]]
        held = (hands[:, None] >> 4 * np.arange(1, 10)) & 15 != 0  # the values 2 to 10
        for version in errors:
            rows = afterstates_of(games, batch.logs, version=version)
            first = rows.features[np.searchsorted(rows.games, every)]
            chances = first[:, AFTERSTATE_3_SLICES["next_holds"]][:, 1:10] / 100
            errors[version] += np.square(chances - held)[hands != 0].sum()
    assert errors[3] < 0.995 * errors[2], errors
