"""An illegal move is refused, for a reason that is true of it, and changes nothing."""

import dataclasses
import random
from itertools import combinations

import numpy as np
import pytest

from casino_env import Game, IllegalMove, Move, NotationError
from casino_env.core.cards import NAMES
from casino_env.core.rules.layout import MOVE
from casino_env.core.rules.one_game import check
from casino_env.move import from_record
from tests.helpers import reference
from tests.helpers.games import game_at, playout, random_rules


def subsets(items):
    return [subset for size in range(len(items) + 1) for subset in combinations(items, size)]


def candidates(game, legal, rng):
    """Moves near the legal ones, and ones that add up but may break a limit."""
    hand, standing = game.hands[game.turn], [build.value for build in game.builds]
    usable = [*game.table, *(card for pile in game.piles for card in pile[:1])]
    yield from (Move(card, "trail") for card in (*hand, rng.choice(NAMES)))
    for move in map(Move.from_text, rng.sample(legal, min(len(legal), 4))):
        if move.verb != "trail":
            card, build = rng.choice([*usable, rng.choice(NAMES)]), rng.choice([*standing, 7])
            yield dataclasses.replace(move, cards=tuple({*move.cards} ^ {card}))
            yield dataclasses.replace(move, builds=tuple({*move.builds} ^ {build}))
            yield dataclasses.replace(move, card=rng.choice(hand))
    for _ in range(10):
        card, builds = rng.choice(hand), rng.choice(subsets(standing))
        cards = tuple(rng.sample(usable, min(len(usable), rng.choice([0, 1, 1, 2, 3]))))
        total = sum(NAMES.index(name) // 4 + 1 for name in (card, *cards))
        value = min(rng.choice([total, total, total + sum(builds[:1]), *builds]), 16)
        yield Move(card, "capture", None, builds, cards)
        yield Move(card, "build", value, tuple({*builds} | {value} & {*standing}), cards)


def true_reasons(game, move):
    """For words of each reason, whether the position and the move give grounds for it."""
    rules, options = game.rules, game.rules.to_dict()
    place = reference.read_position(game.to_text())
    builds, hand = {build.value: build for build in game.builds}, game.hands[game.turn]
    building = move.verb == "build"
    values = [move.value] if building else reference.capture_values(options, move.card)
    owned = [value for value, build in builds.items() if build.owner == game.turn]
    ours = [value for value in builds if reference.our_build(options, place, value)]
    raised = [value for value in move.builds if building and value != move.value]
    duty = bool(owned) and not (rules.free_last_hand and not game.stock_size)
    foreign = set(move.cards) - set(game.table)
    numbers = [reference.table_value(options, card) for card in (move.card, *move.cards)]
    summed = tuple(sorted(n or 99 for n in numbers[0 if building and not raised else 1 :]))
    owned_after = {value for value in owned if value not in move.builds}
    if building and reference.new_owner(options, place, move) == game.turn:
        owned_after.add(move.value)
    face_capture = numbers[0] is None and not building and rules.face_capture
    rest = [card for card in hand if card != move.card]
    return {
        "in the deck of": {move.card, *move.cards} - {*reference.deck(options)},
        "is not in the hand": move.card not in hand,
        "not loose on the table": bool(foreign),
        "there is no build of": not set(move.builds) <= set(builds),
        "of its own value": not building and (len(move.builds) > 1 or {*move.builds} - {*values}),
        "exactly one loose card": face_capture == "one",
        "one or three loose cards": face_capture == "one_or_three",
        "every loose card": face_capture == "all",
        "sums is off": not rules.sums,
        "do not split": not all(reference.splits_into_groups(summed, v) for v in values),
        "building is off": building and not rules.building,
        "has no value": None in numbers,
        "at least two cards": building and not move.cards and not move.builds,
        "played card alone": len(raised) > 1
        or raised not in ([], [(move.value or 0) - rank(move)]),
        "multiple build cannot": any(builds[v].multiple for v in raised if v in builds),
        "raise_own is off": not rules.raise_own and {*raised} & {*ours},
        "join_opponent is off": not rules.join_opponent and move.value in {*builds} - {*ours},
        "stolen from a pile": foreign and not (rules.stealing and move.value in ours),
        "keep a separate card": not reference.holds_a_card_for_each(options, rest, [*owned_after]),
        "only one build at a time.": rules.one_build and len(owned_after) > 1,
        "may not trail (build_duty)": duty and move.verb == "trail",
        "take, join or raise": duty
        and rules.build_duty == "tend"
        and not {*owned} & {*move.builds},
        "(must_capture)": move.verb == "trail"
        and reference.must_capture(options, place, move.card),
        "never leaves the build": not building and {*values} & {*builds} - {*move.builds},
        "the new cards join it": move.value in {*builds} - {*move.builds},
    }


def rank(move):
    return NAMES.index(move.card) // 4 + 1


@pytest.mark.slow
def test_every_other_move_is_refused_for_a_true_reason():
    rng, given = random.Random(0), set()
    for seed in range(300, 324):
        rules = random_rules(seed)
        for game, _ in playout(rules, seed):
            if len(game.table) > 7 or not (game.builds or rng.random() < 0.3):
                continue
            text, before = game.to_text(), game._games.tobytes() + game._logs.tobytes()
            legal = reference.legal_moves(rules.to_dict(), text)
            for candidate in candidates(game, legal, rng):
                try:
                    move = Move.from_text(str(candidate))
                except NotationError:  # it takes nothing, or names a card twice
                    continue
                if str(move) in legal:
                    game.copy().play(move)
                    continue
                with pytest.raises(IllegalMove) as refusal:
                    game.play(move)
                reasons = true_reasons(game, move)
                words = next(words for words in reasons if words in str(refusal.value))
                assert reasons[words], (str(refusal.value), text, str(rules))
                given.add(words)
            assert game._games.tobytes() + game._logs.tobytes() == before
    assert given == set(reasons)


def test_no_move_follows_the_end_of_the_deal():
    game = game_at("-/KC", turn=1)
    game.play("KC trails")
    assert list(game.legal_moves()) == []
    with pytest.raises(IllegalMove, match="the deal is over"):
        game.play("KC trails")


def test_an_agents_record_is_accepted_only_if_it_is_a_legal_move():
    rng, accepted = np.random.default_rng(0), 0
    for game, _ in playout("mzansi", 4):
        legal = {(m.card, m.verb, m.cards) for m in game.legal_moves()}
        records = np.frombuffer(rng.bytes(200 * MOVE.itemsize), MOVE).copy()
        records["card"][20:] = rng.choice([NAMES.index(c) for c in game.hands[game.turn]], 180)
        records["verb"][40:] = rng.integers(0, 3, 160)
        records["value"][60:] = rng.integers(-1, 12, 140)
        records["raised"][80:] = rng.integers(0, 2, 120)
        records["cards"][100:] &= game._games["table"][0]
        for row in range(200):
            if not check(game._games, records[row : row + 1]):
                move, accepted = from_record(records[row]), accepted + 1
                assert (move.card, move.verb, move.cards) in legal
    assert accepted > 10


def test_malformed_and_illegal_are_different_errors():
    with pytest.raises(NotationError):
        Game(seed=0).play("7X trails")
    with pytest.raises(NotationError, match="Give a Move"):
        Game(seed=0).play(7)
