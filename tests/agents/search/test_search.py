import random
from types import SimpleNamespace

import numpy as np
import pytest

from casino_agents import load
from casino_agents.network import evaluator as evaluators
from casino_agents.network.evaluator import Evaluator
from casino_agents.objective import FOR_MARGIN
from casino_agents.search import agent as search
from casino_agents.search import race, world_kernels
from casino_agents.search.beliefs import Beliefs
from casino_agents.shipped import MODELS, model_for
from casino_env import CasinoError, Game, IllegalMove, Rules
from casino_env.core.cards import card_names
from casino_env.core.rules.layout import STATE
from casino_env.core.states import copy_rows
from casino_env.view import observations_of
from tests.helpers.command_line import train_tiny
from tests.helpers.endgames import endgame, move_values
from tests.helpers.games import TABLES, random_options
from tests.helpers.paths import DATA

TINY_MODEL = DATA / "run-v1"


def opened(rules, seed, moves, player="random"):
    game, agent = Game(rules, seed), load(player, seed=seed)
    for _ in range(moves):
        game.play(agent.choose(game))
    return game


def test_its_moves_are_legal_under_random_rules():
    rng = random.Random(0)
    agent = load("champion:simulations=8", seed=0)
    for seed in range(3):
        game = Game(Rules(**random_options(rng)), seed)
        while not game.deal_over:
            game.play(agent.choose(game))
        assert not any(game.hands)


@pytest.mark.parametrize("rules", ["classic", "common:players=3", "mzansi:players=4"])
def test_reshuffling_unseen_cards_changes_no_move_or_value(rules):
    game = opened(rules, 1, 6)
    other = Game.from_view(game.view(), seed=2)
    assert other.hands != game.hands
    for ask in (search.SearchAgent.choose, search.SearchAgent.move_values):
        first, second = (ask(load("champion:simulations=60", seed=3), g) for g in (game, other))
        assert first == second


def test_in_an_endgame_values_are_exact_and_it_plays_the_best():
    agent = load(f"search:model={TINY_MODEL},simulations=1,objective=margin")
    for seed in range(5):
        game = endgame("classic", seed, 4)
        exact = move_values(game)
        assert agent.move_values(game, exact) == exact
        assert exact[agent.choose(game)] == max(exact.values())


def test_without_the_solver_a_forced_ending_is_played_out_to_its_true_margin():
    agent = load(f"search:model={TINY_MODEL},simulations=4,solver_nodes=0")
    for seed in range(5):
        game = endgame("classic", seed, 1)
        assert agent.move_values(game, game.legal_moves()) == move_values(game)


@pytest.mark.parametrize(
    "rules", ["classic", "classic:players=3", "classic:players=4,partnerships=1"]
)
def test_values_say_that_taking_the_big_casino_beats_leaving_it(rules):
    games = (Game(rules, seed) for seed in range(999))
    game = next(g for g in games if "TD" in g.table and "TH" in g.hands[g.turn])
    values = load("champion:simulations=300", seed=0).move_values(
        game, ["TH trails", "TH takes TD"]
    )
    assert [str(move) for move in values] == ["TH takes TD", "TH trails"]
    assert max(values.values()) > min(values.values()) + 0.5
    with pytest.raises(IllegalMove):
        load("champion").move_values(game, ["TD trails"])


@pytest.mark.parametrize("rules", ["classic", "common:players=3", "mzansi:players=4"])
def test_rewinding_the_true_world_shows_each_mover_what_it_saw(rules):
    game, player, seen = Game(rules, 4), load("random", seed=4), []
    for _ in range(15):
        seen.append(observations_of(game.view()._games, np.array([-1]))[0])
        game.play(player.choose(game))
    view, past, state = game.view(), np.empty(16, STATE), np.empty(1, STATE)
    assert world_kernels.replay(view._games, view._logs[0], past)
    for index in range(15 - 15 % (game.rules.players * game.rules.hand_size), 15):
        world_kernels.rewind(game._games, view._logs[0], past, index, state)
        assert (observations_of(state, np.array([-1]))[0] == seen[index]).all()
    assert not world_kernels.replay(view._games, view._logs[0, :0], past)
    from_text = Game.from_text(game.to_text(), rules).view()
    assert not world_kernels.replay(from_text._games, from_text._logs[0], past)


def test_a_player_who_leaves_the_big_casino_is_believed_to_have_no_ten():
    games = (Game("classic", seed) for seed in range(999))
    player = load("pretrained")
    game = next(g for g in games if "TD" in g.table and player.choose(g).verb == "trail")
    trailer = game.turn
    game.play(player.choose(game))
    view, evaluator = game.view(), Evaluator(player.appraiser_for(Rules()))
    shares = []
    for infer in (False, True):
        worlds = Beliefs(
            evaluator, view._games, view._logs[0], np.random.default_rng(0), infer
        ).draw(600)
        hands = map(card_names, worlds["hands"][:, trailer])
        shares.append(np.mean([any(card[0] == "T" for card in hand) for hand in hands]))
    assert shares[1] < 0.7 * shares[0]


def test_inference_finds_the_true_hand_of_a_player_unlike_the_network():
    evaluator, rng = Evaluator(load("pretrained").appraiser_for(Rules())), np.random.default_rng(0)
    gains = []
    for seed in range(150):
        game = opened("classic", seed, 5 + 8 * (seed % 5), "mcts:simulations=300")
        view = game.view()
        worlds = Beliefs(evaluator, view._games, view._logs[0], rng, False).draw(60)
        worlds["hands"][0] = game._games["hands"][0]
        weights = Beliefs(evaluator, view._games, view._logs[0], rng, True).likelihoods(worlds)
        gains.append(np.log(weights[0] / weights.mean()))
    assert np.mean(gains) > 0


@pytest.mark.parametrize("rules", ["classic", "classic:players=4,partnerships=true"])
def test_in_play_outs_its_own_side_takes_the_likeliest_action_and_the_others_draw(rules):
    count, game = 4000, Game(rules, 0)
    states = copy_rows(game._games, np.zeros(count, int))
    states["noise"] = np.random.default_rng(0).integers(2**63, size=count)
    positions, games = np.ones(count, np.int64), np.array([0, 1, 1, 1, 2])
    weights, rows = np.array([1, 0.2, 0.5, 0.3, 1]), np.empty(count, np.int64)
    for seat in range(game.rules.players):
        world_kernels.pick_actions(states, positions, games, weights, seat, rows)
        wanted = [0, 0.2, 0.5, 0.3, 0] if (seat - game.turn) % 2 else [0, 0, 1, 0, 0]
        assert np.bincount(rows, minlength=5) / count == pytest.approx(wanted, abs=0.03)


@pytest.mark.parametrize(
    ("spec", "ahead"), [("champion", 2), ("champion:version=2", 4.5), ("search", 4.5)]
)
def test_only_the_newest_champion_expects_better_moves_than_it_reads(spec, ahead, monkeypatch):
    used, tempered = [], evaluators.tempered
    monkeypatch.setattr(evaluators, "tempered", lambda *a: used.append(a[-1]) or tempered(*a))
    load(spec).move_values(opened("classic", 0, 1, "pretrained"))
    assert used[:2] == [4.5, ahead]  # one move is read, and then the play-outs begin
    assert set(used) == {4.5, ahead}


def idle_beliefs():
    view = Game(seed=0).view()
    evaluator = load("pretrained").evaluator_for(view)
    return SimpleNamespace(evaluator=evaluator, view=view._games, draw=range)


def test_the_race_drops_a_blunder_early_and_stops_between_equal_moves(monkeypatch):
    rng, played = np.random.default_rng(0), []

    def play_out(evaluator, objective, worlds, moves):
        played.extend(moves.tolist() * len(worlds))
        return moves[:, None] + rng.normal(0, 0.3, (2, len(moves), len(worlds)))

    monkeypatch.setattr(race, "play_out", play_out)
    beliefs = idle_beliefs()
    means, budget = np.array([-1, 0.001, 0]), race.Budget(10**6, np.inf, np.inf)
    values = race.race(beliefs, FOR_MARGIN, means, np.array([0.98, 0.01, 0.01]), budget).points
    assert values[0] == -np.inf
    assert values.max() == pytest.approx(0, abs=0.1)
    assert played.count(-1) < 60 < played.count(0) < 2000


def test_budgets_bound_the_work(monkeypatch):
    played, judges, play_out = [], [], race.play_out

    def counting(evaluator, objective, worlds, moves):
        played.append(len(worlds) * len(moves))
        judges.append(evaluator)
        return play_out(evaluator, objective, worlds, moves)

    monkeypatch.setattr(race, "play_out", counting)
    load("champion:simulations=500").move_values(Game(seed=0))
    assert 490 < sum(played) <= 500
    for champion in map(load, ("champion:version=1", "champion")):
        champion.move_values(Game(seed=0))
        assert 0.6 < judges[-1].work / champion.max_work < 1.05
    played.clear()
    for module in (search, race):
        monkeypatch.setattr(module, "perf_counter", lambda: sum(played) / 1000)
    load("champion:seconds=3.5").move_values(Game(seed=0))
    assert 3300 < sum(played) <= 3500


def test_the_champion_keeps_to_its_work_in_a_long_known_hand(monkeypatch):
    judges, evaluator = [], search.SearchAgent._evaluator
    monkeypatch.setattr(
        search.SearchAgent,
        "_evaluator",
        lambda *args: judges.append(evaluator(*args)) or judges[-1],
    )
    champion, greedy = load("champion"), load("greedy")
    for seed in range(4):
        game = Game("mzansi", seed)
        while "stock=-" not in game.to_text():
            game.play(greedy.choose(game))
        champion.choose(game)
    assert 0.3 < max(judge.work for judge in judges) / champion.max_work < 1.2


def test_valuing_more_moves_than_a_round_holds_still_spends_the_budget(monkeypatch):
    played = []

    def play_out(evaluator, objective, worlds, moves):
        played.append(len(worlds) * len(moves))
        return np.zeros((2, len(moves), len(worlds)))

    monkeypatch.setattr(race, "play_out", play_out)
    beliefs = idle_beliefs()
    race.race(
        beliefs, FOR_MARGIN, np.zeros(race.FIRST_ROUND + 1), None, race.Budget(2000, np.inf, np.inf)
    )
    assert 1800 < sum(played) <= 2000


def test_it_refuses_what_cannot_guide_it(tmp_path):
    train_tiny(tmp_path / "wins", "reward=win")
    train_tiny(tmp_path / "matches", "episode=match")
    for model, reason in [
        ("greedy", "is not one"),
        (tmp_path / "wins", "margins of deals.*reward 'win'"),
        (tmp_path / "matches", "margins of deals.*whole matches"),
    ]:
        with pytest.raises(CasinoError, match=reason):
            load(f"search:model={model}")


def test_the_shipped_models_are_small_and_cover_all_rules(recwarn):
    assert sum(path.stat().st_size for path in MODELS.rglob("*")) < 15e6
    assert model_for(Rules(target=11, sweeps_cancel=True)).stem == "classic"
    assert model_for(Rules(players=3), 1).stem == model_for(Rules(stealing=True)).stem == "general"
    assert sum(path.stat().st_size for path in MODELS.glob("v3/*")) < 8e6
    for version in (2, 3):
        files = {*MODELS.glob(f"v{version}/*.safetensors"), MODELS / "v2" / "general.safetensors"}
        assert {model_for(Rules.load(rules), version) for rules in TABLES} == files
        assert all(file.with_suffix(".yaml").exists() for file in files)
    game = Game("royal:stealing=true,players=3", seed=0)
    appraiser = load("pretrained", game.rules).appraiser_for(game.rules)
    assert Evaluator(appraiser)(game.view()._games).chances.sum() == pytest.approx(1)
    assert not recwarn
