"""`count_out`: the first side to the target wins, whoever ends with more points."""

import dataclasses
import json
from itertools import pairwise

import gymnasium
import numpy as np
import pytest

from casino_agents import load
from casino_agents.arena.records import DealRecord, GameRecord
from casino_agents.arena.results import read_results
from casino_agents.cli.record_file import open_records
from casino_agents.text.prompt import write_prompt
from casino_env import Game, Rules, SelfPlayEnv
from casino_env.core.cards import NAMES
from casino_env.play.replays import Replays
from casino_env.play.rules_page import rules_page
from casino_env.programs.protocol import view_of, write_request
from tests.helpers import reference
from tests.helpers.command_line import casino
from tests.helpers.games import finish_deal, game_at, position, random_rules, views_of

RULES = "classic:count_out=true"
# 27 cards, none of which scores: 3 points for these, and 8 for the rest.
MOST_CARDS = ",".join([card for card in NAMES[8:] if card[1] != "S" and card != "TD"][:27])


def last_move(score, rules=RULES):
    return position("-/KC", turn=1, piles=f"{MOST_CARDS}/-", last=1, score=score, rules=rules)


@pytest.mark.parametrize(
    ("rules", "score", "winner"),
    [
        (RULES, "18/20", 0),  # 21 to 20 after cards, and 21 to 28 in the end
        ("classic", "18/20", 1),
        (RULES, "17/20", 1),
        (RULES, "18/13", 0),  # it ends 21 to 21
        ("classic", "18/13", None),
        (RULES, "18/21", 1),  # level after cards, so spades decide
        (RULES, "17/12", None),
        (f"{RULES},target=0", "0/0", 1),
    ],
)
def test_who_wins(rules, score, winner):
    game = Game.from_text(last_move(score, rules), rules)
    game.play("KC trails")
    assert (game.deal_points, game.winner, game.match_over) == ((3, 8), winner, winner is not None)


@pytest.mark.parametrize(("earlier", "later"), [*pairwise(["TD", "2S", "AS", "AC", "AH", "AD"])])
def test_the_order_of_the_cards(earlier, later):
    fields = {"rules": f"{RULES},players=3", "score": "20/20/0", "last": 2}
    assert game_at("-/-/-", piles=f"{earlier}/{later}/-", **fields).winner == 0
    assert game_at("-/-/-", piles=f"{later}/{earlier}/-", **fields).winner == 1


def test_spades_come_first_and_sweeps_and_the_last_capture_last():
    fields = {"rules": f"{RULES},players=3,last_capture_points=9", "score": "20/20/0"}
    assert game_at("-/-/-", piles="TD/3S,4S,5S,6S,7S,8S,9S/-", last=0, **fields).winner == 1
    assert game_at("-/-/-", piles="-/AD/-", sweeps="5/0/0", last=0, **fields).winner == 1
    assert game_at("-/-/-", sweeps="0/1/0", last=0, **fields).winner == 1
    assert game_at("-/-/-", last=0, **fields).winner == 0


def test_close_matches_follow_the_reference():
    upsets = 0
    for seed in range(60):
        rules = dataclasses.replace(random_rules(seed), count_out=True, target=1 + seed % 4)
        game = Game(rules, seed=seed)
        finish_deal(game, load("random", seed=seed))
        result = reference.match_result(rules.to_dict(), list(game.score), 1, game.to_text())
        assert game.winner == (result and result[1])
        upsets += game.winner is not None and game.score[game.winner] < max(game.score)
    assert upsets >= 5


@pytest.mark.parametrize(("episode", "outcome"), [("match", [1, -1]), ("deal", [-1, 1])])
def test_an_environment_pays_the_winner(episode, outcome):
    env = gymnasium.make("Casino-v0", rules=RULES, seat=1, episode=episode, reward="win")
    _, info = env.reset(seed=0, options={"position": last_move("18/20")})
    _, reward, ended, _, info = env.step(info["action_mask"].argmax())
    assert (reward, ended, list(info["outcome"])) == (outcome[1], True, outcome)


def test_in_self_play_every_match_has_one_winner_who_may_have_fewer_points():
    env = SelfPlayEnv(64, rules=f"{RULES},target=3,players=3", episode="match", reward="win")
    rng, info, upsets = np.random.default_rng(0), env.reset(seed=0)[1], 0
    for _ in range(150):
        masks = info["action_mask"]
        *_, ended, _, info = env.step((masks * (1 + rng.random(masks.shape))).argmax(1))
        outcome, points = info["outcome"][ended], info["points"][ended]
        assert (np.sort(outcome) == [-1, -1, 1]).all()
        upsets += (points[outcome == 1] < points.max(1)).sum()
    assert upsets > 0


def test_a_record_is_listed_and_shown_as_won_by_the_side_that_counted_out(tmp_path):
    deals = (DealRecord(last_move("18/20"), ("KC trails",)),)
    counted = GameRecord(Rules.load(RULES), ("a", "b"), deals, (21, 28))
    plain = dataclasses.replace(counted, rules=Rules())
    alone = dataclasses.replace(counted, in_match=False)
    (tmp_path / "games.jsonl").write_text(counted.to_line() + plain.to_line() + alone.to_line())
    with open_records(str(tmp_path)) as records:
        replays = Replays(records, records.summaries)
        rows = replays.list.page(bot="a")["games"]
        assert [row["result"] for row in rows] == ["won", "lost", "lost"]
        assert {row["margin"] for row in rows} == {-7}
        first, second, third = (replays.deal(n, 1)["frames"][-1]["result"] for n in (1, 2, 3))
    assert first["winner"] == 0 and first["counted_out"].startswith("a counted out on cards")
    assert (second["winner"], second["counted_out"]) == (1, None)
    assert (third["winner"], third["counted_out"], third["match_over"]) == (None, None, False)


def test_people_language_models_and_programs_are_told():
    order = "cards, spades, the 10♦, the 2♠, the A♠, the A♣, the A♥, the A♦, sweeps."
    view = Game(RULES, seed=0).view()
    assert order in " ".join(rules_page(view.rules)["Scoring"]) and order in write_prompt(view)
    assert view_of(json.loads(write_request(view, 1))).rules.count_out
    small = rules_page(Rules.load("mini8:count_out=true,target=5"))["Scoring"]
    assert "cards, spades, the 2♠, the A♠, the A♦, sweeps." in " ".join(small)
    assert rules_page(Rules.load("mini8:count_out=true")) == rules_page(Rules.load("mini8"))


def test_version_1_encodings_do_not_show_it():
    plain, counted = (views_of(Game(rules, seed=0)) for rules in ("classic", RULES))
    assert (plain.observe()[0] == counted.observe()[0]).all()
    assert (plain[0].afterstates().features == counted[0].afterstates().features).all()


@pytest.mark.slow
def test_a_tournament_counts_the_matches_that_its_records_show_won(tmp_path):
    flags = (
        "--rules",
        f"{RULES},target=1,cards_points=0",
        "--matches",
        40,
        "--seed",
        0,
        "--workers",
        1,
    )
    done = casino("evaluate", "greedy", "random", *flags, "--records", "--out", tmp_path)
    assert done.status == 0, done.err
    with open_records(str(tmp_path)) as records:
        rows = Replays(records, records.summaries).list.page(bot="greedy")["games"]
    won = [row["result"] == "won" for row in rows]
    assert read_results(tmp_path)["pairings"][0]["win"]["value"] == pytest.approx(np.mean(won))
    assert sum(won) != sum(row["margin"] > 0 for row in rows)
