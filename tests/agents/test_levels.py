import subprocess
import sys

import pytest

from casino_agents import load
from casino_agents.arena.match import play_match
from casino_agents.shipped import Champion
from casino_agents.storage.shipped import LATEST, resolved
from casino_env import Game, Rules, View
from casino_env.rules import PRESETS

HOUSE_RULES = ["classic:must_capture=any,build_duty=tend", "mzansi:players=4", "royal:players=3"]


@pytest.mark.parametrize("rules", [*PRESETS, *HOUSE_RULES])
def test_the_weaker_levels_play_legally(rules):
    match = play_match(load("easy"), load("medium"), Rules.load(rules), 8, seed=0)
    assert match.decks == 8  # an illegal move raises


def test_medium_beats_easy_and_loses_to_its_own_network():
    for better, worse in (("medium", "easy"), ("pretrained", "medium")):
        assert play_match(load(better), load(worse), Rules(), 150, seed=0).margin.mean > 1


@pytest.mark.parametrize("level", ["easy", "medium"])
def test_no_move_is_random(level):
    game, one, other = Game(seed=1), load(level, seed=1), load(level, seed=2)
    while not game.deal_over:
        move = one.choose(game)
        assert move == other.choose(game)
        game.play(move)


@pytest.mark.parametrize(
    ("table", "seen_by"),
    [
        ("AS,9C,QS,QD", ["easy", "medium"]),
        ("AS,2S,7C,QS", ["medium"]),
        ("AS,AH,2S,2C,4C piles=3S,3H,3D,3C,5S,5H,5D/- last=0", []),
    ],
)
def test_a_long_sum_is_overlooked_unless_it_must_be_taken(table, seen_by):
    position = f"hand=TD,KC,KH,JH table={table}"
    for level in ("easy", "medium"):
        move = load(level).choose(View.from_text(position))
        assert (move.verb == "capture") == (level in seen_by)
        assert load(level).choose(View.from_text(position, "classic:must_capture=any")).cards


def test_hard_is_the_champion():
    hard, champion = load("hard"), load("champion")
    assert isinstance(hard, Champion)
    assert (hard.max_work, hard.path) == (champion.max_work, champion.path)
    assert resolved("hard") == f"hard:version={LATEST}"


@pytest.mark.slow
def test_the_levels_need_no_torch():
    code = (
        "import sys; from casino_agents import load; from casino_env import Game\n"
        "for level in ('easy', 'medium', 'hard'): load(level).choose(Game(seed=0))\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
