"""The options that the presets leave alone, from the moves to the agents that play under them."""

import gymnasium
import pytest

from casino_agents import load
from casino_agents.arena.records import read_records
from casino_agents.search.endgame import Solver, revealed
from casino_env import PREVIEW_SLICES, Game, IllegalMove, Rules, action_name, check_agent
from casino_env.play.offers import offers
from casino_env.play.rules_page import rules_page
from tests.helpers.command_line import casino
from tests.helpers.endgames import move_values
from tests.helpers.games import game_at, position, spelled_moves, views_of

HOUSE_RULES = [
    "face_capture=one_or_three",
    "face_capture=all",
    "last_hand_sweeps=false",
    "sweeps_cancel=true",
]


def preview(game, action, part):
    _, actions, features = views_of(game).previews()
    return features[list(map(action_name, actions)).index(action), PREVIEW_SLICES[part]].tolist()


@pytest.mark.parametrize("option", HOUSE_RULES)
def test_version_1_observations_do_not_show_it(option):
    classic, house = (
        views_of(Game(r, seed=0)).observe()[0] for r in ("classic", f"classic:{option}")
    )
    assert classic.tolist() == house.tolist()


@pytest.mark.parametrize("option", HOUSE_RULES)
def test_the_rules_page_tells_of_it(option):
    assert rules_page(Rules.load(f"classic:{option}")) != rules_page(Rules())


@pytest.mark.slow
@pytest.mark.parametrize("option", HOUSE_RULES)
@pytest.mark.parametrize("agent", ["random", "greedy", "mcts:simulations=30", "pretrained"])
def test_agents_play_legal_moves_under_it(agent, option):
    check_agent(agent, f"classic:table_size=20,{option}", deals=2)


@pytest.mark.parametrize(
    ("choice", "table", "captures"),
    [
        ("one", "QH,QD,QC", ["QH", "QD", "QC"]),
        ("one_or_three", "QH,QD", ["QH", "QD"]),
        ("one_or_three", "QH,QD,QC", ["QH", "QD", "QC", "QH QD QC"]),
        ("all", "QH", ["QH"]),
        ("all", "QH,QD", ["QH QD"]),
        ("all", "QH,QD,QC", ["QH QD QC"]),
    ],
)
def test_what_a_face_card_takes(choice, table, captures):
    game = game_at("3S,QS/4C,KC", f"2H,TH,{table}", rules=f"classic:face_capture={choice}")
    expected = sorted(f"QS takes {cards}" for cards in captures)
    for moves in (list(game.legal_moves()), spelled_moves(game)):
        assert sorted(str(move) for move in moves if move.verb == "capture") == expected
    for move in expected:
        assert str(game.view().actions_to_move(game.view().move_to_actions(move))) == move

    most = max(captures, key=len)
    assert str(load("greedy").choose(game)) == f"QS takes {most}"
    assert preview(game, "capture with Q", "won_cards") == [1 + len(most.split())]
    assert preview(game, "trail 3", "own_best") == [8 + 5 * len(most.split())]
    solved = Solver(10**6).value(revealed(game.view()._games), 0)
    assert solved == max(move_values(game).values())


@pytest.mark.parametrize(
    ("choice", "words"), [("one", "one"), ("one_or_three", "one or three"), ("all", "every|all")]
)
def test_a_wrong_number_of_face_cards_is_refused_in_the_words_of_the_option(choice, words):
    game = game_at("QS/KC", "QH,QD,QC", rules=f"classic:face_capture={choice}")
    with pytest.raises(IllegalMove, match=f"takes (exactly )?({words}) loose"):
        game.play("QS takes QH QD")
    refusal = offers(game, "QS", ["QH", "QD"], [])["refusals"][0]["reason"]
    assert refusal.startswith("A jack, queen or king takes") and words.split("|")[-1] in refusal


def test_face_capture_does_not_bind_face_cards_with_values():
    game = game_at("QS/KC", "QH,QD", rules="royal:face_capture=all")
    assert sum(move.verb == "capture" for move in spelled_moves(game)) == 3


LAST_HANDS = "4D,4C,5D,9D,9C,JD,QD,KD"


@pytest.mark.parametrize(
    ("counted", "stock", "sweeps"), [(True, "-", 1), (False, "-", 0), (False, LAST_HANDS, 1)]
)
def test_a_sweep_in_the_last_hand(counted, stock, sweeps):
    rules = f"classic:last_hand_sweeps={counted}"
    game = game_at("-/8S", "3H,5H", turn=1, stock=stock, rules=rules)
    assert preview(game, "capture with 8", "won")[-1] == sweeps
    game.play("8S takes 3H 5H")
    assert game.sweeps == (0, sweeps)


@pytest.mark.parametrize("counted", [True, False])
def test_previews_know_that_the_next_move_opens_the_last_hand(counted):
    rules = f"classic:last_hand_sweeps={counted}"
    game = game_at("-/4S", turn=1, stock=LAST_HANDS, rules=rules)
    assert (preview(game, "trail 4", "threat_chances")[-1] > 0) == counted


@pytest.mark.filterwarnings("ignore:An illegal action")
def test_a_forfeit_gives_away_no_sweeps_of_the_last_hand():
    env = gymnasium.make("Casino-v0", rules="classic:last_hand_sweeps=false")
    env.reset(seed=0, options={"position": position("2H,3H/QC,KC", stock=LAST_HANDS)})
    assert env.step(-1)[1] == -(11 + 2)


@pytest.mark.parametrize(
    ("options", "sweeps", "points"),
    [
        ("players=2", "3/1", (2, 0)),
        ("players=3", "3/1/2", (2, 0, 1)),
        ("players=3", "3/0/2", (3, 0, 2)),
        ("players=4,partnerships=true", "1/3/1/0", (0, 1)),
    ],
)
def test_sweeps_cancel(options, sweeps, points):
    hands = "/".join("-" * len(sweeps.split("/")))
    game = game_at(hands, sweeps=sweeps, rules=f"classic:sweeps_cancel=true,{options}")
    assert game.score_sheet["sweeps"] == points


@pytest.mark.slow
def test_a_tournament_plays_them_all_together(tmp_path):
    rules = "classic:table_size=20,face_capture=all,last_hand_sweeps=false,sweeps_cancel=true"
    agents = ("greedy", "mcts:simulations=10", "champion:simulations=4")
    flags = ("--rules", rules, "--deals", 4, "--seed", 0, "--workers", 1, "--records")
    assert casino("evaluate", *agents, *flags, "--out", tmp_path).status == 0
    records = list(read_records(tmp_path / "games.jsonl"))
    assert len(records) == 12
    for record in records:
        *_, end = record.replay()
        assert (end.rules, end.deal_points) == (Rules.load(rules), record.points)
