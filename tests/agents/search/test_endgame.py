import itertools
import random

import numpy as np
import pytest

from casino_agents import load
from casino_agents.arena.endgames import thrown_away
from casino_agents.arena.results import read_results
from casino_agents.search import endgame as solving
from casino_agents.search.endgame import Solver, revealed
from casino_env import Game, Rules
from casino_env.move import from_record
from tests.helpers.command_line import casino
from tests.helpers.endgames import endgame, move_values
from tests.helpers.games import random_options


def two_player_rules(count):
    rng = random.Random(5)
    options = (random_options(rng) for _ in itertools.count())
    fitting = (Rules(**o) for o in options if o["players"] == 2 and o["hand_size"] >= 3)
    return list(itertools.islice(fitting, count))


def check_against_minimax(game):
    values, state, solver = move_values(game), revealed(game.view()._games), Solver(10**7)
    best = max(values.values())
    assert (solver.value(state, game.turn), solver.value(state, 1 - game.turn)) == (best, -best)
    record = solver.best_move(state)[0]
    joined = record["value"] in [build.value for build in game.builds]
    assert values[from_record(record, joined)] == best


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["classic", "common", "danish", "royal", "mzansi"])
def test_it_agrees_with_plain_minimax(rules):
    games = (endgame(rules, seed, 6 - seed % 2) for seed in itertools.count())
    for game in itertools.islice((game for game in games if len(game.table) <= 4), 3):
        check_against_minimax(game)


def test_it_agrees_with_plain_minimax_under_random_rules():
    for seed, rules in enumerate(two_player_rules(30)):
        game = endgame(rules, seed, 5)
        if len(game.table) <= 5:  # more is too slow for minimax
            check_against_minimax(game)


@pytest.mark.parametrize("rules", ["classic", "mzansi", "mzansi:pile_top=played"])
def test_the_transposition_table_changes_no_value(rules, monkeypatch):
    with_table = Solver(10**7)
    monkeypatch.setattr(solving, "_TABLE_SIZE", 1)
    without = Solver(10**8)
    for seed in range(25):
        state = revealed(endgame(rules, seed, 8).view()._games)
        assert with_table.value(state, 0) == without.value(state, 0) is not None


def test_past_its_budget_it_says_so_and_earlier_work_does_not_help():
    state, solver = revealed(endgame("mzansi", 0, 10).view()._games), Solver(10**7)
    assert solver.value(state, 0) is not None
    solver.nodes = 20
    assert solver.value(state, 0) is None and solver.best_move(state) is None


def test_points_thrown_away_match_minimax():
    game = Game("classic:hand_size=2", seed=11)
    start, player, lost = game._games.copy(), load("random", seed=1), np.zeros((2, 2))
    while not game.deal_over:
        move = player.choose(game)
        if not game.stock_size:
            values = move_values(game)
            lost[game.turn] += max(values.values()) - values[move], 1
        game.play(move)
    assert lost[:, 0].sum() > 0
    assert thrown_away(Solver(10**6), start, game._logs[0, :48]).tolist() == lost.tolist()


def test_a_tournament_reports_that_the_solver_throws_nothing_away(tmp_path):
    arguments = ("--deals", 6, "--seed", 0, "--workers", 1, "--out", tmp_path)
    assert "endgame loss" in casino("evaluate", "champion:simulations=1", "random", *arguments).out
    bots = {bot["name"]: bot["endgame"] for bot in read_results(tmp_path)["bots"]}
    solved = {"deals": 6, "moves_per_deal": 4, "share_judged": 1, "thrown_away_per_deal": 0}
    assert bots["champion:simulations=1"] == solved | {"of_deals": 6}
    assert bots["random"]["thrown_away_per_deal"] > 0
