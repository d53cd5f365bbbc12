import re
import zlib
from itertools import islice

import pytest

from casino_agents import load
from casino_agents.text.prompt import MAX_LISTED, VERSION, write_prompt
from casino_env import Game, View
from casino_env.play.rules_page import rules_page
from casino_env.rules import PRESETS
from tests.helpers.text_bots import legal

RULES = [*PRESETS, "classic:players=3", "mzansi:players=4,partnerships=true"]


def views(rules):
    game, agent = Game(rules, seed=3), load("random", seed=0)
    while not game.deal_over:
        yield game.view()
        game.play(agent.choose(game))


@pytest.mark.parametrize("rules", RULES)
def test_the_prompt_is_the_same_however_the_unseen_cards_lie(rules):
    for seed, view in enumerate(views(rules)):
        prompt = write_prompt(view)
        assert write_prompt(Game.from_view(view, seed=seed).view()) == prompt
        assert not set(view.unseen) & set(re.findall(r"\w+", prompt))


@pytest.mark.parametrize("rules", RULES)
def test_the_prompt_holds_the_rules_the_view_and_the_moves(rules):
    for view in islice(views(rules), 3, None, 5):
        prompt = write_prompt(view)
        assert all(line in prompt for part in rules_page(view.rules).values() for line in part)
        assert f"Your hand: {' '.join(view.hand)}" in prompt
        shown = [view.table, *view.piles, *(build.cards for build in view.builds)]
        assert all(" ".join(cards) in prompt for cards in shown)
        assert all(f"): {move}\n" in prompt for _, move in view.history)
        moves = [str(move) for move in islice(view.legal_moves(), MAX_LISTED + 1)]
        assert legal(prompt) == (moves if len(moves) <= MAX_LISTED else [])


def test_the_score_names_partners():
    view = View.from_text(
        "hand=3H,8S,TD,KC table=2C,4C,5C,6C score=4/9 turn=1", "classic:players=4,partnerships=true"
    )
    ours, theirs = "Seat 1 (you) and Seat 3 (partner)", "Seat 0 (opponent) and Seat 2 (opponent)"
    assert f"{theirs}: 4. {ours}: 9." in write_prompt(view)


def test_a_crowded_table_lists_no_moves():
    table = ",".join(rank + suit for rank in "A2345678" for suit in "SHDC")
    table += ",QS,QH,QD,QC"
    prompt = write_prompt(View.from_text(f"hand=TS,TH,9S,KC table={table}"))
    assert "too many to list" in prompt
    assert "by its number" not in prompt


def test_the_words_change_only_with_the_version():
    """Those of the Rules page too. Once a version is released, new words need the next."""
    prompts = "".join(write_prompt(view) for rules in RULES for view in islice(views(rules), 6))
    assert (VERSION, zlib.crc32(prompts.encode())) == (1, 3372442820)
