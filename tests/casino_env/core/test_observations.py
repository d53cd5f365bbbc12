"""Every slice of the observation and the full state, against values worked out another way."""

import numpy as np
import pytest

from casino_env import OBSERVATION_SLICES, STATE_SLICES, CasinoError, action_name
from casino_env.core.cards import NAMES
from casino_env.envs.single import CasinoEnv
from casino_env.view import observations_of
from tests.helpers import reference
from tests.helpers.games import TABLES, game_at, playout, position, random_rules

ACTIONS = {action_name(action): action for action in range(305)}


def card_counts(cards):
    counts = [sum(card[0] == rank for card in cards) for rank in reference.RANKS]
    return [*counts, *(f"{rank}S" in cards for rank in reference.RANKS), "TD" in cards]


def spades(cards):
    return sum(card[1] == "S" for card in cards)


def points(cards):
    return sum(map(reference.card_points, cards))


def observed(game, seat):
    observation = observations_of(game.view(seat)._games, np.array([seat]))[0][0]
    return {name: observation[part].tolist() for name, part in OBSERVATION_SLICES.items()}


def marked(values):
    """The places of a slice that are not zero, counted from 1."""
    return {place: value for place, value in enumerate(values, 1) if value}


def expected_slices(view):
    rules, builds = view.rules, {build.value: build for build in view.builds}
    seats = [(view.seat + place) % rules.players for place in range(rules.players)]

    def by_seat(fact):
        return [*map(fact, seats), 0, 0][:4]

    def by_value(fact):
        return [fact(builds[value]) if value in builds else 0 for value in range(1, 17)]

    def by_pile(fact, depth=None):
        return by_seat(lambda seat: fact(view.piles[seat][:depth]))

    choices = {
        "ace": ["low", "high", "either"],
        "casinos": ["low", "high", "either"],
        "must_capture": ["never", "card", "any"],
        "build_duty": ["no_trail", "tend"],
        "pile_top": ["lowest", "played"],
        "next_dealer": ["left", "loser"],
    }
    owners = [by_value(lambda b, seat=seat: b.owner == seat) for seat in [*seats, -1, -1][:4]]
    return {
        "hand": card_counts(view.hand),
        "table": card_counts(view.table),
        "unseen": card_counts(view.unseen),
        "build_owner": [flag for flags in owners for flag in flags],
        "build_multiple": by_value(lambda build: build.multiple),
        "build_cards": by_value(lambda build: len(build.cards)),
        "build_spades": by_value(lambda build: spades(build.cards)),
        "build_points": by_value(lambda build: points(build.cards)),
        "seated": by_seat(lambda seat: 1),
        "same_side": by_seat(lambda seat: seat % rules.sides == view.seat % rules.sides),
        "to_move": by_seat(lambda seat: seat == view.turn),
        "dealer": by_seat(lambda seat: seat == view.dealer),
        "last_capture": by_seat(lambda seat: seat == view.last_capture),
        "hand_size": by_seat(lambda seat: view.hand_sizes[seat]),
        "pile_cards": by_pile(len),
        "pile_spades": by_pile(spades),
        "pile_points": by_pile(points),
        "pile_top_rank": by_pile(lambda top: sum(NAMES.index(c) // 4 + 1 for c in top), 1),
        "pile_top_spade": by_pile(spades, 1),
        "pile_top_points": by_pile(points, 1),
        "sweeps": by_seat(lambda seat: view.sweeps[seat]),
        "points_needed": by_seat(lambda seat: rules.target),
        "stock_size": [view.stock_size],
        "last_hand": [view.stock_size == 0],
        "phase": [view.seat == view.turn, 0, 0],
        "rules": [
            choices[name].index(getattr(rules, name)) if name in choices else getattr(rules, name)
            for name in list(reference.CLASSIC)[:27]
        ],
    }


@pytest.mark.parametrize("rules", [*TABLES, *map(random_rules, range(700, 706))], ids=str)
def test_slices_match_the_readable_view(rules):
    for game, _ in playout(rules, 8):
        seat = len(game.history) // 3 % game.rules.players
        found, expected = observed(game, seat), expected_slices(game.view(seat))
        assert {name: found[name] for name in expected} == expected
        assert not any(any(found[name]) for name in found if name.startswith("move_"))


def test_holds_outlives_the_build_until_the_card_is_played():
    game = game_at("3S,8S,9S,KS/8C,JC,QC,KC", "5H")
    for move, holds in [
        ("3S builds 8 with 5H", {8: 1}),
        ("8C takes [8]", {8: 1}),
        ("KS trails", {8: 1}),
        ("JC trails", {8: 1}),
        ("8S trails", {}),
    ]:
        game.play(move)
        assert marked(observed(game, 1)["holds"]) == holds
        assert marked(observed(game, 0)["holds"]) == {}


def test_holds_counts_two_aces_for_builds_of_1_and_14_by_place():
    hands = "AS,AH,KS/8C,9C,TC/JC,QC,KC"
    game = game_at(hands, builds="1@0:AD,AC;14@0:5S,9S", rules="royal:players=3")
    assert marked(observed(game, 2)["holds"]) == {1: 2, 14: 1}
    assert marked(observed(game, 1)["holds"]) == {16 + 1: 2, 16 + 14: 1}


def test_passed_marks_what_a_trail_left_until_new_hands_come():
    game = game_at("9S,KS/JC,QC", "3H,4H,QH", stock="AS,AH,AD,AC,2S,2H,2D,2C")
    game.play("9S trails")
    assert marked(observed(game, 1)["passed"]) == {3: 1, 4: 1, 7: 1, 12: 1}
    for move in ("JC trails", "KS trails", "QC trails"):
        game.play(move)
    assert marked(observed(game, 1)["passed"]) == {}


def test_passing_up_15_says_nothing_of_twos():
    game = game_at("2H,KS/JC,QC", "7H,8H", rules="common:casinos=either")
    game.play("KS trails")
    assert marked(observed(game, 1)["passed"]) == {7: 1, 8: 1, 15: 1}


def test_the_move_being_spelled_is_observed():
    env = CasinoEnv()
    text = position("2S,2H,9S/7C,QC,KC", "4S,4H,5H,5D,7H", builds="7@1:3H,4D")
    env.reset(options={"position": text})

    def after(name):
        observation = env.step(ACTIONS[name])[0]
        slices = {n: marked(observation[part]) for n, part in OBSERVATION_SLICES.items()}
        return {n: v for n, v in slices.items() if v and n.startswith(("move_", "phase"))}

    opened = {"move_verb": {3: 1}, "move_rank": {1: 2}, "move_value": {1: 9}}
    assert after("build 9 with 2") == opened | {"phase": {2: 1}}
    opened |= {"phase": {3: 1}, "move_spade": {1: 1}, "move_points": {1: 1}}
    assert after("play suit S") == opened | {"move_rest": {1: 7}}
    opened |= {"move_raised": {1: 1}}
    assert after("raise") == opened
    assert after("pick 5H") == opened | {"move_rest": {1: 4}, "move_cards": {5: 1}}


def test_scores_are_by_side_and_large_values_saturate():
    rules = "classic:players=4,partnerships=true,target=5000"
    found = observed(game_at("2C/3C/4C/5C", rules=rules, score="4990/100"), 1)
    assert found["score"] == [100, 127, 100, 127]
    assert found["points_needed"] == [127, 10, 127, 10]
    assert found["rules"][list(reference.CLASSIC).index("target")] == 127
    assert observed(game_at("2C/3C", score="300/0"), 0)["points_needed"] == [0, 21, 0, 0]


@pytest.mark.parametrize("rules", ["classic", "classic:players=3", "mzansi:players=4"])
def test_the_full_state_adds_the_hands_and_the_stock(rules):
    env = CasinoEnv(rules=rules, seat=1)
    observation, _ = env.reset(seed=0)
    state, place = env.state(), reference.read_position(env.game().to_text())
    others = [*place.hands[2:], place.hands[0], [], []][:3]
    stock = [NAMES.index(card) + 1 for card in place.stock]
    assert state in env.state_space
    assert state[: len(observation)].tolist() == observation.tolist()
    assert state[STATE_SLICES["other_hands"]].tolist() == [
        n for h in others for n in card_counts(h)
    ]
    assert state[STATE_SLICES["stock"]].tolist() == stock + [0] * (52 - len(stock))


def test_every_action_has_its_own_name():
    assert len(ACTIONS) == CasinoEnv().action_space.n
    names = ["pick AS", "pick KC", "raise", "done", "play suit S", "trail A", "capture with A"]
    assert [ACTIONS[name] for name in names] == [0, 51, 52, 53, 54, 58, 59]
    assert (ACTIONS["build 8 with 3"], ACTIONS["build 16 with K"]) == (58 + 2 * 19 + 2 + 8, 304)
    for wrong in (-1, 305, 1.5, "done"):
        with pytest.raises(CasinoError):
            action_name(wrong)
