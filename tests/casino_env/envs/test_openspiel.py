import pickle
import random
from collections import Counter

import numpy as np
import pytest

from casino_agents import load
from casino_env import CasinoError, Game, IllegalMove, Rules
from casino_env.core.cards import deck_of
from tests.helpers.games import finish_deal, game_at, lively_move, margins, random_rules, views_of
from tests.helpers.tables import EVERY_TABLE

pyspiel = pytest.importorskip("pyspiel")
from open_spiel.python import rl_environment  # noqa: E402
from open_spiel.python.algorithms import generate_playthrough, ismcts, mcts  # noqa: E402
from open_spiel.python.observation import make_observation  # noqa: E402

import casino_env.envs.openspiel  # noqa: E402, F401


def load_game(rules):
    return pyspiel.load_game("python_casino", {"rules": str(rules)})


def walk(rules, seed):
    """Yields the same state at every node of a deal that is rich in builds, the last included."""
    state, rng, actions = load_game(rules).new_initial_state(), random.Random(seed), []
    while not state.is_terminal():
        yield state
        if state.is_chance_node():
            actions = [rng.choice(state.legal_actions())]
        actions = actions or state.move_to_actions(lively_move(state.game(), rng))
        state.apply_action(actions.pop(0))
    yield state


def replayed(game, history):
    state = game.new_initial_state()
    for action in history:
        state.apply_action(action)
    return state


def dealt(rules, cards):
    """The state after the last seat has dealt these cards, in order."""
    state = load_game(rules).new_initial_state()
    state.apply_action(state.num_players() - 1)
    for card in cards.split():
        state.apply_action(state.string_to_action(f"deal {card}"))
    return state


def play(state, move):
    for action in state.move_to_actions(move):
        state.apply_action(action)


@pytest.mark.slow
@pytest.mark.parametrize("rules", EVERY_TABLE)
def test_openspiels_own_test_passes(rules):
    pyspiel.random_sim_test(load_game(rules), num_sims=1, serialize=True, verbose=False)


@pytest.mark.parametrize(
    "rules", ["mini10", *(random_rules(seed, small=True) for seed in range(3))], ids=str
)
def test_chance_deals_a_small_deck_and_a_state_gives_the_open_view(rules):
    for state in walk(rules, 0):
        if state.is_chance_node():
            assert max(state.legal_actions()) < state.get_game().max_chance_outcomes()
        elif not state.is_terminal():
            observations, masks = state.views().observe()
            assert state.observation_tensor() == observations[0].tolist()
            assert state.legal_actions_mask() == masks[0].tolist()
    drawn = [step.action for step in state.full_history() if step.player < 0][1:]
    assert sorted(drawn) == deck_of(Rules.load(rules))


@pytest.mark.parametrize("seed", range(5))
def test_any_rules_survive_a_game_string_and_a_pickle(seed):
    game = load_game(random_rules(seed))
    for other in (game, pyspiel.load_game(str(game)), pickle.loads(pickle.dumps(game))):
        assert other.rules == random_rules(seed)


@pytest.mark.parametrize("rules", ["classic", "royal:players=3", "mzansi:players=4"])
def test_it_is_the_engines_game(rules):
    """The engine, given the cards that chance drew, goes through the same positions."""
    *_, last = walk(rules, 1)
    drawn = [step.action for step in last.full_history() if step.player < 0][1:]
    assert sorted(drawn) == list(range(Rules.load(rules).deck))
    game = None
    for state in walk(rules, 1):
        if state.is_chance_node():
            continue
        now = state.game()
        if game is None:
            game = now.copy()
            game._games["stock"][0, : game.stock_size] = drawn[::-1][: game.stock_size]
        for _, move in now.history[len(game.history) :]:
            game.play(move)
        assert str(now) == str(game) and now.piles == game.piles
        if not state.is_terminal() and ">" not in str(state):
            observations, masks = views_of(game).observe()
            assert state.observation_tensor() == observations[0].tolist()
            assert state.legal_actions_mask() == masks[0].tolist()
    assert last.returns() == pytest.approx(np.resize(margins(game.deal_points), last.num_players()))


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["common", "mzansi:players=4", *map(random_rules, range(10))])
def test_a_resampled_state_looks_the_same_and_has_a_true_history(rules):
    rng, changed = random.Random(0), 0
    for state in walk(rules, 2):
        if rng.random() < 0.6 and not state.is_terminal():
            continue
        seat = rng.randrange(state.num_players())
        other = state.resample_from_infostate(seat, rng.random)
        assert other.current_player() == state.current_player()
        assert other.information_state_string(seat) == state.information_state_string(seat)
        assert other.information_state_tensor(seat) == state.information_state_tensor(seat)
        assert other.observation_string(seat) == state.observation_string(seat)
        assert other.observation_tensor(seat) == state.observation_tensor(seat)
        assert state.is_chance_node() or other.legal_actions(seat) == state.legal_actions(seat)
        assert str(replayed(state.get_game(), other.history())) == str(other)
        changed += str(other) != str(state)
    assert changed


def test_resampling_is_even_over_the_hands_that_fit_a_build():
    state = dealt("classic:hand_size=2", "3H 8S KC KD 5D 8H QC QD")
    play(state, "3H builds 8 with 5D")
    rng = random.Random(0)
    hands = Counter(
        state.resample_from_infostate(1, rng.random).game().hands[0] for _ in range(450)
    )
    assert hands.keys() == {("8S",), ("8D",), ("8C",)} and min(hands.values()) > 115


def test_a_player_recalls_their_own_decisions_and_only_the_moves_of_others():
    asked, forced = (
        dealt("classic:hand_size=2", f"8S {c} KC KD 2D 3D QC QD") for c in ("8H", "9H")
    )
    play(asked, "8S trails"), play(forced, "8S trails")
    assert len(asked.history()) == len(forced.history()) + 1
    assert asked.information_state_string(1) == forced.information_state_string(1)
    assert asked.information_state_string(0).splitlines() == [
        "seat 0, dealer 1",
        "hand 8S 8H, table 2D 3D QD QC",
        "> trail 8",
        "> play suit S",
        "seat 0: 8S trails",
    ]
    recalled = [""] * 3
    for state in walk("classic:players=3", 0):
        for seat in range(3):
            assert state.information_state_string(seat).startswith(recalled[seat])
            recalled[seat] = state.information_state_string(seat)


def test_the_information_state_tensor_recalls_what_an_observation_leaves_out():
    def after(cards, *moves):
        state = dealt("classic:hand_size=3", cards)
        for move in moves:
            play(state, move)
        return state

    cards, moves = "QH KS 4S 2H 2D 7S KC KD QC QD", ["QH trails", "2H trails", "KS trails"]
    state = after(cards, *moves)
    for other in (
        after(cards, *moves[::-1]),  # the order of the moves
        after(cards, moves[0], "2D trails", moves[2]),  # a played suit
        after(cards.replace("KC", "KH"), *moves),  # a suit on the table
    ):
        assert other.observation_tensor(0) == state.observation_tensor(0)
        assert other.information_state_tensor(0) != state.information_state_tensor(0)
    assert state.information_state_tensor(0)[:433] == state.observation_tensor(0)


@pytest.mark.slow
def test_a_playthrough_can_be_written():
    text = generate_playthrough.playthrough("python_casino", None, seed=0)
    assert "InformationStateTensor(1).history" in text and "IsTerminal() = True" in text


@pytest.mark.slow
def test_nfsp_trains():
    pytest.importorskip("tree")
    from open_spiel.python.pytorch.nfsp import NFSP

    env = rl_environment.Environment("python_casino")
    env.seed(0)
    (size,) = env.observation_spec()["info_state"]
    small = {"batch_size": 8, "min_buffer_size_to_learn": 8, "replay_buffer_capacity": 100}
    agents = [NFSP(seat, size, 305, [16], 100, 1.0, learn_every=8, **small) for seat in range(2)]
    step = env.reset()
    while not step.last():
        step = env.step([agents[step.current_player()].step(step).action])
    assert size == env.game.information_state_tensor_size() > 433
    assert all(np.isfinite(float(loss)) for agent in agents for loss in agent.loss)


def test_a_clone_is_independent():
    for state in walk("classic", 3):
        before = str(state), state.information_state_string(0)
        if not state.is_terminal():
            state.child(state.legal_actions()[-1]).information_state_string(0)
        assert (str(state), state.information_state_string(0)) == before


def test_bad_input_is_refused():
    with pytest.raises(CasinoError, match="Did you mean 'classic'"):
        load_game("clasic")
    state = dealt("classic", "AS")
    with pytest.raises(IllegalMove, match="Chance cannot draw"):
        state.apply_action(0)
    with pytest.raises(CasinoError, match="being dealt"):
        state.game()
    state = dealt("classic:hand_size=2", "3H 8S KC KD 5D 8H QC QD")
    before = str(state), state.history()
    with pytest.raises(IllegalMove, match="illegal here"):
        state.apply_action(0)
    assert (str(state), state.history()) == before
    public = pyspiel.IIGObservationType(
        perfect_recall=False, private_info=pyspiel.PrivateInfoType.NONE
    )
    assert make_observation(state.get_game(), public) is None
    with pytest.raises(CasinoError, match="no parameters"):
        make_observation(state.get_game(), params={"suits": True})


def test_the_stock_ismcts_bot_plays_a_deal():
    game, rng = load_game("classic:players=3,hand_size=2,table_size=28"), np.random.RandomState(0)
    evaluator = mcts.RandomRolloutEvaluator(random_state=rng)
    bot = ismcts.ISMCTSBot(game, evaluator, 5.0, 5, random_state=rng)
    bot.set_resampler(lambda state, player: state.resample_from_infostate(player, rng.rand))
    state = game.new_initial_state()
    while not state.is_terminal():
        chance = state.is_chance_node()
        state.apply_action(rng.choice(state.legal_actions()) if chance else bot.step(state))
    assert sum(state.returns()) == pytest.approx(0)


def test_the_agent_finds_the_move_that_wins_the_big_casino():
    game = game_at("TS,4H/TH,5C", "TD,KC")
    assert str(load("openspiel:simulations=60", seed=0).choose(game)) == "TS takes TD"


def test_the_agent_is_fixed_by_its_seed_and_its_view():
    game = Game(seed=0)
    twin = Game.from_view(game.view(), seed=1)
    moves = [
        [load("openspiel:simulations=6", seed=seed).choose(g) for seed in range(6)]
        for g in (game, twin)
    ]
    assert moves[0] == moves[1] and len(set(moves[0])) > 1


@pytest.mark.parametrize("rules", ["mzansi:players=4", "danish:players=3"])
def test_the_agent_plays_out_a_deal(rules):
    finish_deal(Game(rules, seed=0), load("openspiel:simulations=3", seed=0))
