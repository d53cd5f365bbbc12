"""Each reason that the table gives is true of what was picked, by the reference's arithmetic."""

import random
import re

import pytest

from casino_env import Game, IllegalMove, Move
from casino_env.play.offers import offers, takes
from casino_env.play.phrases import card_words, refusal
from casino_env.rules import PRESETS
from tests.helpers import reference
from tests.helpers.card_table import builders_move, position

HOUSE_RULES = [
    "mzansi:players=4",
    "royal:casinos=either,one_build=true,stealing=true",
    "classic:sums=false,building=false,face_capture=all",
    "classic:players=3,face_capture=one_or_three,must_capture=card",
]


def claims(game, verb, card, cards, builds):
    """For the pattern of each sentence, whether it holds, given the numbers or cards in it."""
    options, place = game.rules.to_dict(), reference.read_position(game.to_text())
    rules, rest = game.rules, [other for other in game.hands[game.turn] if other != card]
    own, *numbers = (reference.table_value(options, name) for name in (card, *cards))
    owned = {value for value, build in place.builds.items() if build.owner == game.turn}
    ours = {value for value in place.builds if reference.our_build(options, place, value)}
    opposed = [pile for seat, pile in enumerate(game.piles) if (seat - game.turn) % rules.sides]
    tops, stolen = {pile[0] for pile in opposed if pile}, set(cards) - set(game.table)
    duty = owned and not (rules.free_last_hand and not game.stock_size)
    deck = reference.deck(options)
    highest = max(value for name in deck for value in reference.capture_values(options, name))

    def splits(some, value):
        return None not in some and reference.splits_into_groups(tuple(sorted(some)), value)

    # The moves that the cards add up to: a value, and the build that is raised to it, if any.
    values = reference.capture_values(options, card)
    readings = [(v, None) for v in values if splits(numbers, v) and {*builds} <= {v}]
    if verb == "build":
        readings = [(v, None) for v in range(1, 200) if splits([own, *numbers], v)]
        readings = [(v, None) for v, _ in readings if {*builds} <= {v}]
        raises = [(b + own, b) for b in builds if own and {*builds} <= {b, b + own}]
        readings += [(v, base) for v, base in raises if splits(numbers, v)]
    elif verb == "trail" or not values:
        readings = [(None, None)]

    def owned_after(value, base):
        stays = rules.partner_builds and value in ours - owned
        return owned - {value, base} | ({value} if verb == "build" and not stays else set())

    def lacks_a_card(reading):
        return not reference.holds_a_card_for_each(options, rest, [*owned_after(*reading)])

    def do_not_add_up(listed, summed):
        aims = {int(value) for value in listed.split(" or ")}
        meant = {*values} if verb == "capture" else {*builds} or ours
        return aims <= meant and not any(splits(summed, value) for value in aims)

    face = own is None and verb == "capture" and rules.face_capture
    rank = {name for name in game.table if name[0] == card[0]}
    return {
        r"Those cards do not add up to (.*), or to several groups of \1": lambda listed: (
            do_not_add_up(listed, numbers + [own] * (verb == "build"))
        ),
        r"The table cards do not add up to (\d+), or .*": lambda v: do_not_add_up(v, numbers),
        "Only a card from your hand raises a build.*": lambda: builds and cards,
        "Two builds come together only .*": lambda: (
            len(builds) > 2 or max(builds) - min(builds) != own
        ),
        r"That makes (\d+), and no build can be worth more than (\d+)": lambda value, most: (
            int(value) == own + sum(numbers) + sum(builds) > highest == int(most)
            and all(v > highest for v, _ in readings)
        ),
        r"That makes (\d+)": lambda v: any(lacks_a_card(r) for r in readings if r[0] == int(v)),
        "You must keep a card .*": lambda: any(map(lacks_a_card, readings)),
        "You cannot use (.*): only loose cards on the table(.*)": lambda named, also: (
            {*named.split()} == {card_words([c]) for c in stolen if not (also and c in tops)}
            and bool(also) == rules.stealing
        ),
        "There is no stealing in these rules": lambda: stolen and not rules.stealing,
        "A pile's top card can be stolen only .*": lambda: (
            stolen
            and rules.stealing
            and (verb != "build" or not ours or any(value not in ours for value, _ in readings))
        ),
        "A build is taken only by a card of its value.*": lambda: (
            verb == "capture" and builds and (len(builds) > 1 or builds[0] not in values)
        ),
        ".* takes just one card of its own rank": lambda: (
            face == "one" and not (len(cards) == 1 and {*cards} <= rank)
        ),
        ".* takes one or three of its own rank": lambda: (
            face == "one_or_three" and not (len(cards) in (1, 3) and {*cards} <= rank)
        ),
        ".* takes all the cards of its rank.*": lambda: face == "all" and {*cards} != rank,
        "In these rules a card takes only .*": lambda: not rules.sums and {*cards} - rank,
        "Jacks, queens and kings have no value.*": lambda: None in (own, *numbers),
        "That build holds its value more than once.*": lambda: any(
            (build.value + own, build.value) in readings for build in game.builds if build.multiple
        ),
        "In these rules you cannot raise .*": lambda: (
            not rules.raise_own and any(base in ours for _, base in readings)
        ),
        "In these rules you cannot add .*": lambda: (
            not rules.join_opponent and any(v in {*place.builds} - ours for v, _ in readings)
        ),
        "You can own only one build at a time": lambda: (
            rules.one_build and any(len(owned_after(*reading)) > 1 for reading in readings)
        ),
        "You cannot trail while you own a build": lambda: duty and verb == "trail",
        "You own a build, so you must .*": lambda: (
            duty and rules.build_duty == "tend" and any(not {*r} & owned for r in readings)
        ),
        "You can capture, so .*": lambda: (
            verb == "trail" and reference.must_capture(options, place, card)
        ),
    }


def selections(game, rng):
    """At random, and near the legal moves, where the cards add up more often."""
    hand, builds = game.hands[game.turn], [build.value for build in game.builds]
    cards = [*game.table, *(pile[0] for pile in game.piles if pile and rng.random() < 0.5)]
    move = builders_move(game)
    yield rng.choice(hand), move.cards, move.builds
    yield rng.choice(hand), [], []
    for _ in range(8 if builds else 2):
        some = rng.sample(cards, min(len(cards), rng.choice([0, 1, 1, 2, 3])))
        yield rng.choice(hand), some, rng.sample(builds, rng.randint(0, len(builds)))


def positions(rules, rng):
    """Of a deal, or of as many small ones as make a full deck."""
    for _ in range(52 // Game(rules).rules.deck):
        game = Game(rules, rng.getrandbits(32))
        while not game.deal_over:
            yield game
            moves = [builders_move(game)] * 2 + [rng.choice([*game.legal_moves()])]
            game.play(rng.choice(moves))


@pytest.mark.slow
def test_every_reason_is_true_of_what_was_picked():
    rng, given = random.Random(0), set()
    for rules in (*PRESETS, *HOUSE_RULES):
        for game in positions(rules, rng):
            for picked in selections(game, rng):
                answer = offers(game, *picked)
                assert answer["moves"] or answer["refusals"]
                for refused in answer["refusals"]:
                    known = claims(game, refused["verb"], *picked)
                    for sentence in refused["reason"].removesuffix(".").split(". "):
                        where = sentence, refused["verb"], picked, rules, game.to_text()
                        found = [re.fullmatch(pattern, sentence) for pattern in known]
                        assert any(found), where
                        said = next(filter(None, found))
                        assert known[said.re.pattern](*said.groups()), where
                        given.add(said.re.pattern)
    assert given == set(known)


@pytest.mark.parametrize(
    ("setting", "picked", "value"),
    [
        (("classic", "4D,TS/KC,KD", "5D", "10@0:3C,7C"), ("4D", ["5D"], [10]), 10),
        (("classic", "AH,5S/KC,KD", "3H", "5@0:2C,3C"), ("AH", ["3H"], [5]), 5),
        (("mzansi", "AC,8S/9C,9D", "-", "8@0:3C,5D", "-/6H"), ("AC", ["6H"], [8]), 8),
        (("mzansi", "AC,8S/9C,9D", "-", "8@0:3C,5D", "-/6H"), ("AC", ["6H"], []), 8),
    ],
)
def test_cards_that_miss_a_builds_value_are_told_so(setting, picked, value):
    capture, build = offers(position(*setting), *picked)["refusals"]
    assert build["reason"].startswith(f"Those cards do not add up to {value},")
    assert "Only loose" not in capture["reason"]


def test_a_typed_build_is_not_said_to_make_what_it_does_not():
    game, move = position("classic", "3H,9S/KC,KD", "5D"), Move.from_text("3H builds 14 with 5D")
    with pytest.raises(IllegalMove) as error:
        game.play(move)
    assert refusal(game, move, error.value)[1].startswith("Those cards do not add up to 14")


@pytest.mark.slow
@pytest.mark.parametrize("rules", [*PRESETS, *HOUSE_RULES])
def test_a_card_marks_just_what_its_captures_take(rules):
    for game in positions(rules, random.Random(0)):
        captures = [move for move in game.legal_moves() if move.verb == "capture"]
        for card in game.hands[game.turn]:
            own, marked = [move for move in captures if move.card == card], takes(game, card)
            assert {*marked["cards"]} == {name for move in own for name in move.cards}
            assert {*marked["builds"]} == {value for move in own for value in move.builds}
