"""`Casino-v0`: its contract with Gymnasium, its options and its rewards."""

import copy
import pickle
from itertools import product

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from casino_agents import load
from casino_env import CasinoError, Game, IllegalMove, action_name
from casino_env.envs.single import CasinoEnv
from tests.helpers.games import TABLES, margins, masked_actions, play_episode, play_move, position


@pytest.mark.filterwarnings("error", "ignore::casino_env.CasinoWarning")
@pytest.mark.parametrize("rules", TABLES)
def test_check_env(rules):
    env = gymnasium.make("casino_env:Casino-v0", rules=rules, seat="random", render_mode="ansi")
    check_env(env.unwrapped, skip_render_check=rules != "classic")


@pytest.mark.parametrize("episode", ["deal", "match"])
@pytest.mark.parametrize("rules", TABLES)
def test_rewards_add_up_to_the_margin(rules, episode):
    env = CasinoEnv(rules=rules, episode=episode, seat="random", opponent="greedy")
    for seed in range(4):
        steps = play_episode(env, seed)
        game, info = env.game(), steps[-1][4]
        assert info["points"].tolist() == list(game.score)
        assert game.deal_over and (game.match_over or episode == "deal")
        expected = margins(game.score)[env.seat % env.rules.sides]
        assert sum(step[1] for step in steps) == pytest.approx(expected, abs=1e-4)
        assert all(set(step[4]) == {"action_mask"} for step in steps[:-1])
        assert np.flatnonzero(info["action_mask"]).tolist() == [53]


@pytest.mark.parametrize(("reward", "expected"), [("margin", 12), ("win", 1)])
@pytest.mark.parametrize(
    ("rules", "seat"),
    [
        *(("classic", seat) for seat in range(2)),
        *(("classic:players=3", seat) for seat in range(3)),
        *(("classic:players=4,partnerships=true", seat) for seat in range(4)),
    ],
)
def test_a_scripted_win_pays_the_learner_from_any_seat(rules, seat, reward, expected):
    env = CasinoEnv(rules=rules, seat=seat, reward=reward)
    players = env.rules.players
    hands = "/".join("KS" if other == seat else "-" for other in range(players))
    named = position(hands, "KH", rules=rules, turn=seat, dealer=seat)
    everything = named.split()[3].split("/")[-1]
    piles = "/".join(everything if other == seat else "-" for other in range(players))
    text = position(hands, "KH", rules=rules, piles=piles, turn=seat, dealer=seat)
    env.reset(options={"position": text})
    paid, over, info = play_move(env, "KS takes KH")
    assert (paid, over) == (expected, True)
    sides = range(env.rules.sides)
    assert info["outcome"].tolist() == [1 if s == seat % len(sides) else -1 for s in sides]


def test_points_are_paid_when_they_are_won():
    env = CasinoEnv(opponent="greedy")
    stock = "AS,AH,AD,AC,2S,2H,2D,2C"
    env.reset(options={"position": position("7S,9S,TS/9C,QC,KC", "TD,5H", stock=stock)})
    assert play_move(env, "TS takes TD")[:2] == (2, False)
    assert play_move(env, "7S trails")[:2] == (0, False)


@pytest.mark.parametrize(("score", "expected"), [("20/0", 1), ("0/10", -1)])
def test_a_win_is_of_the_match_and_paid_at_its_end(score, expected):
    env = CasinoEnv(episode="match", reward="win")
    env.reset(options={"position": position("KS/QC", "KH", score=score)})
    assert play_move(env, "KS takes KH")[:2] == (expected, True)


def test_a_drawn_deal_pays_nothing():
    env = CasinoEnv(reward="win")
    env.reset(options={"position": position("KS/QC", sweeps="11/0")})
    paid, over, info = play_move(env, "KS trails")
    assert (paid, over, info["outcome"].tolist()) == (0, True, [0, 0])


def test_a_match_of_200_deals_is_truncated():
    rules = "classic:target=10000,hand_size=2,table_size=48"
    env = CasinoEnv(rules=rules, episode="match", reward="win")
    *_, (_, reward, terminated, truncated, info) = play_episode(env, 0)
    assert (reward, terminated, truncated, info["outcome"].tolist()) == (0, False, True, [0, 0])


def test_a_seed_gives_the_same_games_and_those_of_game():
    def run(seed):
        env = CasinoEnv(seat="random", opponent="mcts:simulations=10")
        return play_episode(env, seed), env.reset(), env.reset()

    assert data_equivalence(run(3), run(3), exact=True)
    assert not data_equivalence(run(3)[1], run(4)[1])
    assert not data_equivalence(*run(3)[1:])
    game = Game(seed=3)
    env = CasinoEnv(seat=game.turn)
    env.reset(seed=3)
    assert env.game().to_text() == game.to_text()


def test_a_random_seat_is_drawn_for_each_episode():
    env, seen = CasinoEnv(rules="classic:players=3", seat="random"), set()
    env.reset(seed=0)
    for _ in range(60):
        env.reset()
        assert env.view().seat == env.game().turn == env.seat
        seen.add((env.seat, env.game().dealer))
    assert len(seen) == 9


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_move_has_the_same_future(clone):
    env = gymnasium.make("Casino-v0", episode="match", seat="random")
    _, info = env.reset(seed=1)
    rng = np.random.default_rng(0)
    while not info["action_mask"][:52].any():
        info = env.step(masked_actions(info["action_mask"], rng))[4]

    def future(env, mask):
        rng, steps = np.random.default_rng(1), []
        for _ in range(50):
            steps.append(env.step(masked_actions(mask, rng)))
            mask = steps[-1][4]["action_mask"]
        return steps, env.reset()

    twin, mask = clone(env), info["action_mask"]
    assert data_equivalence(future(twin, mask), future(env, mask), exact=True)


@pytest.mark.parametrize("rules", TABLES)
def test_an_agents_moves_can_be_played_as_actions(rules):
    env, agent = CasinoEnv(rules=rules, strict=True), load("random", seed=0)
    env.reset(seed=0)
    over = False
    while not over:
        move, played = agent.choose(env.view()), len(env.view().history)
        actions = env.move_to_actions(move)
        assert env.actions_to_move(actions) == move
        for taken, action in enumerate(actions):
            assert env.move_to_actions(move) == actions[taken:]
            over = env.step(action)[2]
        assert env.game().history[played] == (0, move)


def test_actions_that_do_not_spell_a_move_are_refused():
    env = CasinoEnv()
    env.reset(options={"position": position("8S,KS/QC,KC", "2H,3H,5H,6H")})
    actions = env.move_to_actions("8S takes 3H 5H")
    assert list(map(action_name, actions)) == ["capture with 8", "pick 5H"]
    for wrong, words in [(actions[:1], "complete a move"), ([*actions, 53], "is complete")]:
        with pytest.raises(IllegalMove, match=words):
            env.actions_to_move(wrong)
    with pytest.raises(IllegalMove, match="pick AS"):
        env.actions_to_move([0])
    env.step(actions[0])
    with pytest.raises(IllegalMove, match="already taken"):
        env.move_to_actions("KS trails")


def test_reset_to_a_position_lets_those_before_the_learner_move():
    text = position("8S,KS/QC,KC", "3H,5H")
    env = CasinoEnv(opponent="greedy")
    env.reset(options={"position": text})
    assert env.game().to_text() == text
    env = CasinoEnv(opponent="greedy", seat=1)
    env.reset(options={"position": text})
    assert [str(move) for _, move in env.view().history] == ["8S takes 3H 5H"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"position": "hands=8S"}, "Expected table="),
        ({"position": position("-/-")}, "deal is over"),
        ({"position": position("-/KC", turn=1)}, "before your seat moves"),
        ({"positon": "x"}, "Did you mean 'position'"),
        (position("8S/KC"), "are a dict"),
    ],
    ids=range(5),
)
def test_a_refused_reset_changes_nothing(options, words):
    env = CasinoEnv()
    env.reset(seed=0)
    before = env.state()
    with pytest.raises(CasinoError, match=words):
        env.reset(seed=1, options=options)
    assert np.array_equal(env.state(), before)


def test_a_refused_reset_keeps_a_random_seat():
    env, kept = CasinoEnv(seat="random"), []
    for seed, (turn, hands) in product(range(6), enumerate(["KC/-", "-/KC"])):
        env.reset(seed=0)
        before = env.state()
        try:
            env.reset(seed=seed, options={"position": position(hands, turn=turn, dealer=turn)})
        except CasinoError:
            kept.append(np.array_equal(env.state(), before))
    assert kept == [True] * 6


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"seat": 2}, "at most 1"),
        ({"episode": "game"}, "deal, match"),
        ({"reward": "wins"}, "Did you mean 'win'"),
        ({"render_mode": "asci"}, "Did you mean 'ansi'"),
        ({"opponent": ["random", "greedy"]}, "list of 1"),
        ({"partner": "greedy"}, "partnerships"),
        ({"opponent": "gredy"}, "Did you mean 'greedy'"),
    ],
)
def test_bad_options_are_refused_when_the_environment_is_made(options, words):
    with pytest.raises(CasinoError, match=words):
        CasinoEnv(**options)


def test_stepping_needs_an_episode():
    env = CasinoEnv()
    with pytest.raises(CasinoError, match="reset"):
        env.step(53)
    play_episode(env, 0)
    with pytest.raises(CasinoError, match="reset"):
        env.step(53)


class Witness:
    def __init__(self):
        self.seats = set()

    def choose(self, view):
        self.seats.add(view.seat)
        return next(view.legal_moves())


def test_opponents_sit_clockwise_and_the_partner_opposite():
    bots = [Witness() for _ in range(5)]
    play_episode(CasinoEnv(rules="mzansi:players=4", seat=2, opponent=bots[:3]), 0)
    play_episode(CasinoEnv(rules="mzansi:players=4", seat=1, opponent=bots[3], partner=bots[4]), 0)
    assert [bot.seats for bot in bots] == [{3}, {0}, {1}, {0, 2}, {3}]
