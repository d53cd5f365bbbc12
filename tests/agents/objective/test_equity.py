import numpy as np
import pytest

from casino_agents import load
from casino_agents.objective import for_winning
from casino_agents.training.selfplay.saved_games import deal_again
from casino_env import Game, Rules
from casino_env.envs.runner.batch import Batch


def equities(rules, *scores):
    game = Game(rules, 0)
    return for_winning(game.rules).equities(game._games.repeat(len(scores)), np.array(scores))


@pytest.mark.parametrize(
    ("rules", "score"),
    [
        ("classic", (16, 10)),
        ("classic:count_out=true", (20, 17)),
        ("danish:target=70", (16, 6)),
        ("classic:players=3", (17, 14, 8)),
        ("common:players=4", (4, 12, 15, 14)),
        ("classic:players=3", (22, 22, 19)),
        ("royal:players=4,partnerships=true", (9, 14)),
        ("classic:cards_points=90,sweep_points=40,target=400", (250, 130)),
    ],
)
def test_the_table_foretells_how_often_equal_players_win(rules, score):
    table = Batch(Rules.load(rules), 2000, agents=[load("greedy")], lineup=0, episode="match")
    table.reset(0)
    table.games["match"] += 1
    table.games["dealer"] = np.arange(table.count) % table.rules.players
    table.games["score"][:, : len(score)] = score
    deal_again(table.games)
    table.begin(table.all_rows, shuffle=False)
    won = (table.episodes["outcome"][:, : len(score)] == 1).mean(0)
    assert equities(rules, score)[0] == pytest.approx(won, abs=0.05)


@pytest.mark.parametrize("rules", ["classic", "mzansi:target=11", "classic:target=500"])
def test_chances_add_up_and_grow_with_the_score(rules):
    target = Rules.load(rules).target
    chances = equities(rules, *((own, target // 2) for own in range(target)))
    assert chances.sum(1) == pytest.approx(1) and chances[target // 2, 0] == pytest.approx(0.5)
    assert (np.diff(chances[:, 0]) > -1e-3).all() and 0 < chances[0, 0] < 0.3 < 0.7 < chances[
        -1, 0
    ] < 1


def test_a_target_that_nobody_can_reach_is_a_draw():
    assert equities("classic:target=10000", (300, 0)).tolist() == [[0.5, 0.5]]


def test_it_depends_on_the_rules_alone():
    rules = Rules(players=3)
    assert for_winning(rules).record.tobytes() == for_winning.__wrapped__(rules).record.tobytes()
