"""Equilibria, the agent that plays them, and OpenSpiel's answers beside ours."""

import pickle
import random
from collections import Counter

import numpy as np
import pytest

from casino_agents import load
from casino_agents.arena.match import play_match
from casino_agents.exact import equilibrium
from casino_agents.exact.api import exploitability, solve
from casino_agents.exact.equilibrium import Equilibrium
from casino_env import CasinoError, CasinoWarning, Game, Rules, View
from tests.helpers.games import import_benchmark, lively_move
from tests.helpers.responses import plain_exploitability

TINY = Rules.load("mini8:deck=5,suits=1,hand_size=1,table_size=1")


@pytest.fixture(scope="module")
def mini8():
    return solve("mini8")


def test_mini8_has_the_value_that_another_solver_found(mini8):
    assert mini8.value == pytest.approx(-2.3414, abs=0.001) and 0 <= mini8.exploitability <= 0.001
    closer = solve("mini8", tolerance=1e-5, threads=1)
    assert closer.value == pytest.approx(-2.3414, abs=1e-4) and closer.exploitability <= 1e-5


def test_the_agent_is_as_exploitable_as_reported_and_needs_to_mix(mini8):
    found = exploitability(mini8.agent, "mini8")
    assert found.exact and found == pytest.approx(mini8.exploitability, abs=1e-9)
    assert found.first == pytest.approx(-mini8.value, abs=0.002)
    likeliest = pickle.loads(pickle.dumps(mini8.agent))
    likeliest.temperature = 0
    assert exploitability(likeliest, "mini8") > 0.05


@pytest.mark.parametrize(
    "rules",
    [
        "mini8:deck=4",  # one hand, with nothing hidden
        "mini8:hand_size=1,last_capture_points=2",  # four hands
        "mini8:deck=7,suits=1,hand_size=1,table_size=1,target=21",
        "mini8:stealing=true,build_duty=tend,casinos=high,must_capture=card",
    ],
)
def test_house_rules_are_solved(rules):
    solution = solve(rules)
    assert exploitability(solution.agent, rules) == pytest.approx(solution.exploitability, abs=1e-9)
    assert solution.exploitability <= 0.001


def test_the_plain_best_response_finds_as_little():
    solution = solve(TINY)
    assert plain_exploitability(solution.agent, TINY) == pytest.approx(
        solution.exploitability, abs=1e-9
    )


@pytest.mark.filterwarnings("error")
def test_it_knows_every_position_of_real_games_from_either_seat(mini8):
    for seed in range(40):
        game, rng = Game("mini8:target=21", seed=seed), random.Random(seed)
        while not game.deal_over:
            chances = mini8.agent.move_probabilities(game)
            assert set(chances) <= set(game.legal_moves())
            assert sum(chances.values()) == pytest.approx(1)
            game.play(lively_move(game, rng))


def test_it_draws_its_moves_from_the_views(mini8):
    agent, games = mini8.agent, (Game("mini8", seed=seed) for seed in range(100))
    game = next(g for g in games if max(agent.move_probabilities(g).values()) < 0.9)
    agent.reseed(0)
    drawn = Counter(agent.choose(game) for _ in range(400))
    for move, chance in agent.move_probabilities(game).items():
        assert drawn[move] / 400 == pytest.approx(chance, abs=0.08)
    one, two = (play_match(agent, load("greedy"), Rules.load("mini8"), 300, 1) for _ in range(2))
    assert one.margin == two.margin and one.margin.lower_bound(1) > 0


def test_without_the_moves_so_far_it_says_so(mini8):
    text = "hand=AS,4D table=3S"
    with pytest.warns(CasinoWarning, match="plays as greedy"):
        mini8.agent.choose(View.from_text(text, "mini8"))
    assert mini8.agent.move_probabilities(View.from_text(text, "mini8", ["3S trails"]))


def test_the_spec_solves_once_for_all_processes(tmp_path, monkeypatch):
    def in_a_new_process():
        equilibrium._kept_strategy.cache_clear()
        return load("equilibrium", TINY)._strategy_for(TINY).chances

    def solving(*arguments):
        solved.append(True)
        return original(*arguments)

    solved, original = [], equilibrium.SolvedTree
    monkeypatch.setattr(equilibrium, "SolvedTree", solving)
    monkeypatch.setattr(equilibrium, "cache_folder", lambda: tmp_path)
    first = in_a_new_process()
    assert np.array_equal(in_a_new_process(), first) and len(solved) == 1
    (file,) = tmp_path.glob("*.nbc")
    file.write_bytes(file.read_bytes()[:-9])
    assert np.array_equal(in_a_new_process(), first) and len(solved) == 2
    monkeypatch.setattr(equilibrium, "cache_folder", lambda: file / "unwritable")
    assert np.array_equal(in_a_new_process(), first) and len(solved) == 3


@pytest.mark.parametrize("make", [solve, Equilibrium])
@pytest.mark.parametrize(("rules", "words"), [("royal", "limit"), ("mini8:players=4", "2 players")])
def test_what_cannot_be_solved_is_refused(make, rules, words):
    with pytest.raises(CasinoError, match=f"{rules}.*{words}|{words}.*{rules}"):
        make(rules)


def test_a_bar_is_drawn_only_on_a_terminal(monkeypatch, capsys):
    solve(TINY)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    solve(TINY, progress=False)
    assert capsys.readouterr() == ("", "")
    solve(TINY)
    assert "Solving hand 1" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spec", "rules"), [("random", TINY), ("pretrained:temperature=9", Rules.load("mini8:deck=4"))]
)
def test_openspiel_finds_the_same_exploitability(spec, rules):
    pytest.importorskip("pyspiel")
    theirs = import_benchmark("exact_openspiel").their_exploitability(load(spec), rules)
    assert theirs > 0.1 and exploitability(spec, rules) == pytest.approx(theirs, abs=1e-6)


@pytest.mark.slow
def test_the_cfr_of_openspiel_reaches_our_value():
    pytest.importorskip("pyspiel")
    theirs = import_benchmark("exact_openspiel").their_value(TINY, 300)
    assert solve(TINY, tolerance=1e-5).value == pytest.approx(theirs, abs=1e-3)
