"""Positions, seeded games and walks that several test files share."""

import importlib
import json
import random
from itertools import islice

import numpy as np
import pytest

from casino_env import Game, Rules, Views
from casino_env.core.cards import NAMES, card_set, deck_of, members
from casino_env.core.options import DECLARED
from casino_env.core.rules.hiding import decide_views
from casino_env.core.rules.layout import COMPLETE
from casino_env.core.states import copy_rows
from casino_env.move import from_record
from tests.helpers import reference
from tests.helpers.paths import DATA, ROOT

CASES = [
    json.loads(line)
    for name in ("rules.jsonl", "house_rules.jsonl", "small_decks.jsonl")
    for line in (DATA / name).read_text(encoding="utf-8").splitlines()
]
TABLES = [
    *("classic", "common", "danish", "royal", "mzansi"),
    *("classic:players=3", "common:players=4", "mzansi:players=4"),
]


def import_benchmark(name):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "benchmarks")
        return importlib.import_module(name)


def position(hands, table="-", *, rules="classic", builds="-", piles=None, stock="-", **fields):
    """A position's text. Cards that it does not name go to the bottom of the last pile.

    Seat 0 is to move and the last seat dealt, unless `turn` and `dealer` say otherwise.
    """
    rules = Rules.load(rules)
    piles = (piles or "/".join("-" * rules.players)).split("/")
    named = " ".join([hands, table, builds, *piles, stock])
    rest = [NAMES[card] for card in deck_of(rules) if NAMES[card] not in named]
    piles[-1] = reference.write_cards(reference.read_cards(piles[-1]) + rest)
    fields = {
        "turn": 0,
        "dealer": rules.players - 1,
        "last": "-",
        "sweeps": "/".join("0" * rules.players),
        "score": "/".join("0" * rules.sides),
    } | fields
    tail = " ".join(f"{name}={value}" for name, value in fields.items())
    return (
        f"hands={hands} table={table} builds={builds} piles={'/'.join(piles)} stock={stock} {tail}"
    )


def game_at(hands, table="-", *, rules="classic", **fields):
    return Game.from_text(position(hands, table, rules=rules, **fields), rules, seed=0)


def random_value(option, rng):
    if option.choices:
        return rng.choice(list(option.choices))
    if isinstance(option.default, bool):
        return rng.random() < 0.5
    return rng.randint(option.low, option.high if rng.random() < 0.05 else option.low + 3)


def random_options(rng, small=False):
    """Valid options that vary every declared one, leaning towards the intricate rules.

    Each option has a stream of its own, so declaring another leaves these draws as they are.
    The deck has 52 or 40 cards; with `small`, any number of ranks and suits.
    """
    key = rng.getrandbits(64)
    drawn = {name: random_value(o, random.Random(f"{key} {name}")) for name, o in DECLARED.items()}
    players = drawn["players"] = rng.choice([2, 2, 3, 4, 4])
    drawn["partnerships"] = players == 4 and rng.random() < 0.7
    drawn["deck"] = random.Random(f"{key} deck").choice([52, 40])
    drawn["suits"] = drawn["suits"] if small else 4
    if small:
        drawn["deck"] = drawn["suits"] * rng.randint(-(-players // drawn["suits"]), 13)

    # Listing moves is exponential in the loose cards, so the table starts at 12 at most.
    sizes = [
        (hand_size, table_size)
        for hand_size in range(1, 27)
        for table_size in range(min(13, drawn["deck"]))
        if (drawn["deck"] - table_size) % (players * hand_size) == 0
    ]
    # Hands of one or two cards fit many tables but leave little room to build.
    weights = [
        (1 if hand_size <= 2 or hand_size > 13 else 4) * (3 if table_size <= 6 else 1)
        for hand_size, table_size in sizes
    ]
    drawn["hand_size"], drawn["table_size"] = rng.choices(sizes, weights)[0]

    drawn["sums"] = rng.random() < 0.93
    drawn["building"] = drawn["sums"] and rng.random() < 0.9
    if not drawn["sums"]:
        drawn["ace"] = drawn["casinos"] = "low"
    drawn["stealing"] = rng.random() < 0.65
    drawn["spades_needed"] = rng.choice([0, rng.randint(1, 13)])
    drawn["target"] = rng.choice([0, 0, 1, 11, 16, 21, rng.randint(2, 40)])
    return drawn


def random_rules(seed, small=False):
    return Rules(**random_options(random.Random(seed), small))


def lively_move(game, rng):
    """A legal move that leans to builds, and keeps the table small enough to list moves."""
    moves = list(islice(game.legal_moves(), 200))
    crowded = len(game.table) > 6
    weights = {"trail": 1, "capture": 30 if crowded else 1, "build": 4}
    return rng.choices(moves, [weights[m.verb] * (1 + 2 * len(m.builds)) for m in moves])[0]


def playout(rules, seed):
    """Yields the same game before each move of its first deal, and the move about to be played."""
    game, rng = Game(rules, seed=seed), random.Random(seed)
    while not game.deal_over:
        move = lively_move(game, rng)
        yield game, move
        game.play(move)


def finish_deal(game, agent):
    while not game.deal_over:
        game.play(agent.choose(game))


def views_of(game):
    """The mover's view, as a batch of one."""
    return Views.of(game.rules, game._games, game._logs, np.zeros(1, np.int64))


def spelled_moves(game):
    """The move at the end of every path through the masks. Fails at a dead end."""
    views, moves, fewest = views_of(game), [], 1
    while len(views):
        masks = views.observe()[1]
        assert masks.sum(axis=1).min() >= fewest
        rows, actions = np.nonzero(masks)
        states = copy_rows(views._states, rows)
        assert decide_views(states, np.ascontiguousarray(actions)) == len(rows)
        complete = states["phase"] == COMPLETE
        standing = {build.value for build in game.builds}
        moves += [from_record(m, joined=m["value"] in standing) for m in states["move"][complete]]
        views = Views(game.rules, copy_rows(states, ~complete), None)
        fewest = 2  # after the first, a decision with one answer is never asked
    return moves


def reshuffle(games, seat, rng):
    """Deal again, in place, all that a seat cannot see in the first of a STATE array."""
    g = games[0]
    others = [other for other in range(4) if other != seat]
    cards = members(g["face_down"] & ~g["hands"][seat])
    rng.shuffle(cards)
    for other in others:
        g["hands"][other] = card_set(cards.pop() for _ in range(g["hand_sizes"][other]))
    g["stock"] = cards + [rng.randrange(52) for _ in range(52 - len(cards))]
    g["deck_key"] = rng.getrandbits(63)


def masked_actions(masks, rng):
    """A random legal action for a mask, or for each row of masks. `rng` is NumPy's."""
    return np.argmax(masks * (1 + rng.random(masks.shape)), axis=-1)


def play_episode(env, seed, **reset):
    """Play a single environment at random. Returns all that each step returned."""
    rng = np.random.default_rng(seed)
    _, info = env.reset(seed=seed, **reset)
    steps = []
    while not steps or not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(masked_actions(info["action_mask"], rng)))
        info = steps[-1][4]
    return steps


def play_move(env, move):
    """Spell a move in a single environment. Returns the summed reward, the end flag and info."""
    steps = [env.step(action) for action in env.unwrapped.move_to_actions(move)]
    return sum(step[1] for step in steps), steps[-1][2], steps[-1][4]


def margins(points):
    points = np.asarray(points, float)
    others = (points.sum(axis=-1, keepdims=True) - points) / (points.shape[-1] - 1)
    return points - others
