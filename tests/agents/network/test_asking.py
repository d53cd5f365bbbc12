"""`evaluate`, `move_probabilities` and `move_values`, of our models and of a user's."""

import itertools
import random
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

from casino_agents import load
from casino_agents.cli.table_setup import models_to_ask
from casino_agents.search.agent import SearchAgent
from casino_agents.search.responder import Responder
from casino_agents.shipped import Pretrained
from casino_env import CasinoError, Game, IllegalMove, Rules, SelfPlayEnv, check_agent
from casino_env.agent import as_agent
from casino_env.core.rules.layout import CHOOSE_VERB
from casino_env.envs.runner.batch import Batch
from casino_env.rules import SMALL_PRESETS
from tests.helpers.command_line import casino
from tests.helpers.endgames import endgame, move_values
from tests.helpers.games import masked_actions, position, random_options
from tests.helpers.paths import DATA, RELEASE

MODELS = ["pretrained", "pretrained:version=1", str(RELEASE / "plain")]

pytestmark = pytest.mark.filterwarnings("ignore:The model")


class Relay:
    """A user's model that answers as ours does, and keeps all that it is shown."""

    def __init__(self, spec="pretrained:version=1"):
        self.model, self.shown = load(spec), []

    def evaluate(self, views):
        self.shown.append(views)
        return self.model.evaluate(views)


def searching(model, simulations):
    agent = SearchAgent(model, simulations=simulations)
    agent.reseed(0)
    return agent


def opened(rules, seed, moves):
    game, agent = Game(rules, seed), load("random", seed=seed)
    for _ in range(moves):
        game.play(agent.choose(game))
    return game


@pytest.mark.slow
@pytest.mark.parametrize("spec", MODELS, ids=lambda spec: spec[-12:])
@pytest.mark.parametrize("rules", ["classic", "common:players=3", "mzansi:players=4"])
def test_evaluate_gives_the_policy_that_a_model_plays_by(spec, rules):
    model, env, rng = load(spec), SelfPlayEnv(16, rules=rules), np.random.default_rng(0)
    masks = env.reset(seed=0)[1]["action_mask"]
    for _ in range(12):
        probabilities, values = model.evaluate(env.views())
        assert probabilities.dtype == values.dtype == np.float32
        assert values.shape == (16, env.rules.players) and not probabilities[masks == 0].any()
        assert probabilities.sum(1) == pytest.approx(1, abs=1e-5)
        assert values.sum(1) == pytest.approx(0, abs=1e-4)
        assert (probabilities.argmax(1) == model.decide(env.views())).all()
        masks = env.step(masked_actions(masks, rng))[-1]["action_mask"]
    assert (env.views()._states["phase"] != CHOOSE_VERB).any()


@pytest.mark.slow
def test_values_foretell_the_rewards_to_come_from_the_mover_on():
    model, env = load("pretrained"), SelfPlayEnv(400, rules="classic:players=3")
    info, playing, earned = env.reset(seed=0)[1], np.ones(400), np.zeros((400, 3))
    for step in range(999):
        probabilities, values = model.evaluate(env.views())
        if step == 25:
            earned[:], foretold, movers = 0, values, info["seat"]
        _, rewards, ended, _, info = env.step(probabilities.argmax(1))
        earned += rewards * playing[:, None]
        playing *= ~ended
        if not playing.any():
            break
    for place in range(3):
        slope = np.polyfit(foretold[:, place], earned[range(400), (movers + place) % 3], 1)[0]
        assert 0.6 < slope < 1.4


def test_a_list_of_views_is_evaluated_and_a_finished_game_gets_zeros():
    model, games = load("pretrained"), [opened("classic", 1, moves) for moves in (0, 48, 7)]
    probabilities, values = model.evaluate([game.view() for game in games])
    assert probabilities.sum(1) == pytest.approx([1, 0, 1]) and not values[1].any()
    assert (model.evaluate([games[2].view()])[0] == probabilities[2]).all()
    other_rules, other_seat = Game("royal").view(), games[0].view(1 - games[0].turn)
    for bad in (games[0].view(), [], games, [games[0].view(), other_rules], [other_seat]):
        with pytest.raises(CasinoError, match=r"game\.view|is to move"):
            model.evaluate(bad)


class Batched:
    def decide(self, views):
        masks = views.observe()[1]
        assert masks.any(1).all()
        return masks.argmax(1)


@pytest.mark.slow
@pytest.mark.parametrize("games", [1, 4])
def test_agents_play_through_the_vector_environments_restarts(games):
    models = load("pretrained"), load("pretrained:temperature=1"), load(Relay("pretrained"))
    bots = as_agent(Relay("pretrained")), load(Batched()), load(MODELS[2])
    ways = [agent.decide for agent in (*models, *bots)]
    ways += [lambda views, model=model: model.evaluate(views)[0].argmax(1) for model in models]
    envs, ended = gymnasium.make_vec("casino_env:Casino-v0", games, strict=True), 0
    envs.reset(seed=0)
    for step in range(60):
        actions = [way(envs.unwrapped.views()) for way in ways]
        ended += envs.step(actions[step % len(ways)])[2].sum()
    assert ended >= games


@pytest.mark.parametrize("temperature", [0, 0.5])
def test_action_chances_are_those_that_a_model_plays_by(temperature):
    model, env = load(f"pretrained:temperature={temperature}"), SelfPlayEnv(16)
    env.reset(seed=0)
    policy = model.evaluate(env.views())[0].astype(float)
    wanted = policy**2 if temperature else np.eye(305)[policy.argmax(1)]
    games, actions, chances = model.action_chances(env.views())
    assert chances == pytest.approx((wanted / wanted.sum(1)[:, None])[games, actions], abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    "spec",
    [
        "pretrained:temperature=0.02",
        "pretrained:version=1,temperature=0.2",
        Relay(),
        "search:simulations=20",
    ],
)
def test_models_work_when_numpy_raises_on_underflow(spec):
    game, agent = Game("mzansi", 1), load(spec, seed=0)
    with np.errstate(all="raise"):
        while not game.deal_over:
            if len(game.history) % 8 == 7:
                assert agent.move_values(game)
            game.play(agent.choose(game))
        assert set(np.geterr().values()) == {"raise"}


@pytest.mark.slow
@pytest.mark.parametrize("rules", SMALL_PRESETS)
def test_the_shipped_players_beat_random_on_small_decks(rules):
    for spec, deals in (("pretrained", 40), ("champion:simulations=30", 10)):
        agents, margin = (load(spec, rules, 0), load("random", seed=0)), 0
        for seed, seat in itertools.product(range(deals), range(2)):
            game = Game(rules, seed)
            while not game.deal_over:
                game.play(agents[game.turn != seat].choose(game))
            margin += game.score[seat] - game.score[1 - seat]
        assert margin > 0


@pytest.mark.slow
@pytest.mark.parametrize("spec", MODELS[:2])
def test_whole_moves_under_random_rules_depend_on_the_view_alone(spec):
    model, rng = load(spec), random.Random(0)
    for seed in range(4):
        game = opened(Rules(**random_options(rng)), seed, 5)
        other = Game.from_view(game.view(), seed=1)
        chances, values = model.move_probabilities(game), model.move_values(game.view())
        assert set(chances) == set(values) == set(game.legal_moves())
        assert sum(chances.values()) == pytest.approx(1, abs=1e-5)
        for found in (chances, values):
            assert list(found.values()) == sorted(found.values(), reverse=True)
        assert (model.move_probabilities(other), model.move_values(other)) == (chances, values)


@pytest.mark.slow
def test_a_moves_probability_is_how_often_it_is_drawn():
    game, model = opened("classic", 3, 6), load(f"{DATA / 'run-v1'}:temperature=1", seed=0)
    drawn = [model.choose(game) for _ in range(300)]
    for move, chance in model.move_probabilities(game).items():
        assert drawn.count(move) / 300 == pytest.approx(chance, abs=0.08)


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["classic", "classic:players=3", "royal:players=4"])
def test_move_values_say_that_taking_the_big_casino_beats_leaving_it(rules):
    games, model = (Game(rules, seed) for seed in range(999)), load("pretrained")
    game = next(g for g in games if "TD" in g.table and "TH" in g.hands[g.turn])
    values = model.move_values(game, ["TH trails", "TH takes TD"])
    assert [str(move) for move in values] == ["TH takes TD", "TH trails"]
    assert max(values.values()) > min(values.values()) + 0.5
    for move, value in values.items():
        for alone in (move, str(move)):
            assert model.move_values(game, alone) == pytest.approx({move: value}, abs=1e-4)
    with pytest.raises(IllegalMove):
        model.move_values(game, ["TD trails"])


def test_the_last_move_is_worth_the_deals_margin():
    game = opened("classic", 0, 47)
    assert load("pretrained").move_values(game) == move_values(game)


@pytest.mark.slow
def test_a_crowded_table_gives_the_likeliest_moves():
    table = ",".join(rank + suit for rank in "A23456789" for suit in "CDHS")
    game = Game.from_text(position("TH,KS/QS,JS", table))
    chances = load("pretrained").move_probabilities(game)
    assert len(next(iter(chances)).cards) > 10 and 0 < sum(chances.values()) < 1
    assert set(load("pretrained").move_values(game)) == set(list(chances)[:100])


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["classic", "mzansi:players=4"])
def test_search_shows_a_users_model_only_views_with_their_true_histories(rules):
    game, relay = opened(rules, 2, 9), Relay()
    searching(relay, 30).move_values(game)
    assert len(relay.shown) > 4
    for views in relay.shown:
        states = views._states
        assert (states["viewer"] == states["turn"]).all()
        assert ((states["hands"] != 0).sum(1) == 1).all()
        assert not (states["stock"].any() or states["deck_key"].any())
        for view in views[:: len(views) // 3 + 1]:
            assert view.history[:9] == game.history[: len(view.history)]
            played = {move.card for _, move in view.history}
            cards = (*played, *Game(rules, 2).table, *view.hand, *view.unseen)
            assert len(cards) == len(set(cards)) == game.rules.deck


@pytest.mark.slow
def test_search_around_a_users_copy_of_a_network_values_moves_as_around_the_network():
    game, models = opened("classic", 5, 9), (Relay(), "pretrained:version=1")
    theirs, ours = (searching(model, 200).move_values(game) for model in models)
    assert theirs == pytest.approx(ours, abs=0.02)


@pytest.mark.slow
def test_a_spec_names_a_users_model_for_play_and_search(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.py").write_text(
        "import torch\n"
        "class Net:\n"
        "    def evaluate(self, views):\n"
        "        return torch.ones(len(views), 305), torch.zeros(len(views), views.rules.players)\n"
    )
    check_agent("my.py:Net", "classic:players=3", deals=1)
    agent, game = (
        load("search:model=my.py:Net,simulations=8,solver_nodes=0"),
        endgame("classic", 0, 1),
    )
    assert agent.move_values(game, game.legal_moves()) == move_values(game)
    opening = opened("classic", 0, 3)
    advice = casino("advise", opening.view().to_text(), "--agent", "my.py:Net", "--samples", 2)
    assert advice.status == 0 and "trails" in advice.out
    assert "my.py:Net" in models_to_ask(["my.py:Net"], opening.rules)
    opening.play(Responder(load("my.py:Net"), 8).choose(opening))
    models = [each.network.appraiser_for(game.rules)._model for each in (agent, agent.fresh())]
    assert models[0] is not models[1]


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["classic", "mzansi:players=4"])
def test_a_users_model_can_be_asked_all_that_ours_can(rules):
    game, theirs, ours = opened(rules, 5, 9), load(Relay()), load("pretrained:version=1")
    answers = (np.hstack(model.evaluate([game.view()])) for model in (theirs, ours))
    assert next(answers) == pytest.approx(next(answers), abs=1e-5)
    assert theirs.move_probabilities(game) == pytest.approx(ours.move_probabilities(game), abs=1e-4)
    assert theirs.move_values(game) == pytest.approx(ours.move_values(game), abs=1e-3)
    assert theirs.choose(game) == ours.choose(game)


@pytest.mark.slow
def test_a_bot_with_a_helper_named_evaluate_is_not_taken_for_a_model():
    class Heuristic:
        def choose(self, view):
            return max(view.legal_moves(), key=self.evaluate)

        def evaluate(self, move):
            return len(move.cards)

    game = opened("classic", 0, 3)
    assert Responder(load(Heuristic()), 8).choose(game) in game.legal_moves()


@pytest.mark.slow
def test_an_agent_that_reads_no_history_does_not_touch_it():
    view = opened("classic", 0, 3).view()
    view._logs = None
    network = load("pretrained:version=2")
    assert load("greedy").choose(view) and network.choose(view)
    assert network.move_probabilities(view) and network.move_values(view)


def test_a_subclass_that_decides_in_its_own_way_gets_the_history():
    class Reader(Pretrained):
        def decide(self, views):
            assert len(views[0].history) == 3
            return super().decide(views)

    assert Reader().choose(opened("classic", 0, 3))


def test_closing_a_search_closes_a_users_model():
    relay = Relay()
    relay.close = lambda: relay.shown.append("closed")
    SearchAgent(relay).close()
    assert relay.shown == ["closed"]


def test_a_subclass_that_answers_in_its_own_way_is_obeyed():
    class Contrary(Pretrained):
        def evaluate(self, views):
            probabilities, values = super().evaluate(views)
            return 1 / (probabilities + 1e-9), values

    game = opened("classic", 0, 2)
    assert Contrary().choose(game) != Pretrained().choose(game)
    values = [searching(model, 6).move_values(game) for model in (Contrary(), Pretrained())]
    assert values[0] != values[1] == searching(Pretrained(), 6).move_values(game)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda p, v: p, r"must return probabilities of shape \(1, 305\)"),
        (lambda p, v: (p, v[:, 0]), r"values of shape \(1, 2\), not \(1, 305\) and \(1,\)"),
        (lambda p, v: (p, v + np.nan), "NaN"),
        (lambda p, v: (p - 2, v), "logits"),
        (lambda p, v: (0 * p, v), "some to a legal action"),
        (lambda p, v: 1 / 0, "Broken.evaluate failed: ZeroDivisionError"),
    ],
)
def test_a_bad_answer_is_refused_with_its_cause(answer, words):
    class Broken:
        def evaluate(self, views):
            return answer(np.ones((len(views), 305)), np.zeros((len(views), 2)))

    for agent in (load(Broken()), SearchAgent(Broken())):
        with pytest.raises(CasinoError, match=words):
            agent.choose(Game(seed=0))


@pytest.mark.parametrize("rules", ["classic", "mzansi:players=4"])
def test_a_batch_gets_the_moves_that_deciding_one_action_at_a_time_gives(rules):
    agent, batch = load("pretrained"), Batch(Rules.load(rules), 64, ask_forced=True)
    one_at_a_time = as_agent(SimpleNamespace(decide=agent.decide))
    batch.reset(0)
    for _ in range(20):
        moves = agent.act(batch.views(batch.all_rows))
        assert moves.tobytes() == one_at_a_time.act(batch.views(batch.all_rows)).tobytes()
        batch.play_moves(batch.all_rows, moves)
