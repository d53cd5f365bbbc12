import random

import numpy as np
import pytest

from casino_agents import load, mcts
from casino_agents.arena.match import play_match
from casino_agents.mcts import ismcts
from casino_env import CasinoError, Game, Rules
from casino_env.core.cards import NAMES
from tests.helpers.endgames import move_values
from tests.helpers.games import random_options


def last_hand(hands, table, rules="classic", dealer=1):
    """A position with an empty stock, and the other cards shared out between two piles."""
    rest = [card for card in NAMES if card not in hands + table]
    players = hands.count("/") + 1
    piles = "/".join([",".join(rest[::2]), ",".join(rest[1::2]), *"-" * (players - 2)])
    return Game.from_text(
        f"hands={hands} table={table} builds=- piles={piles} stock=- turn=0 dealer={dealer} last=1 "
        f"sweeps={'/'.join('0' * players)} score=0/0",
        rules,
    )


@pytest.mark.parametrize(
    ("hands", "table"),
    [("3H,8S/4D,KC", "AS,4C,9C"), ("2S,TD/9H,QC", "3C,5D,8H"), ("AH,6S,7D/2C,4H,9S", "3D,4S,JC")],
)
def test_it_finds_the_best_move_where_counting_reveals_the_other_hand(hands, table):
    game = last_hand(hands, table)
    values = move_values(game)
    assert min(values.values()) < max(values.values())
    assert values[load("mcts:simulations=5000", seed=0).choose(game)] == max(values.values())


@pytest.mark.parametrize("rules", ["classic", "classic:players=3", "mzansi:players=4"])
def test_it_beats_random_play(rules):
    agents = load("mcts:simulations=30"), load("random")
    margin = play_match(*agents, Rules.load(rules), 12, 0).margin
    assert margin.mean > margin.half_width


@pytest.mark.parametrize("simulations", [1, 2, 25])
def test_its_moves_are_legal_under_random_rules(simulations):
    rng, agent = random.Random(simulations), load(f"mcts:simulations={simulations}", seed=0)
    for seed in range(15):
        game = Game(Rules(**random_options(rng, small=seed % 2)), seed)
        while not game.deal_over:
            game.play(agent.choose(game))
        assert not any(game.hands)


def test_a_budget_in_seconds_stops_by_the_clock(monkeypatch):
    ticks, simulated, simulate = iter(np.arange(0, 99, 0.25)), [], ismcts.simulate
    agent, game = load("mcts:seconds=1"), Game(seed=0)
    load("mcts:simulations=1").choose(game)  # compiled before the clock is replaced
    monkeypatch.setattr(ismcts, "simulate", lambda *a: (simulated.append(a[2]), simulate(*a)))
    monkeypatch.setattr(mcts, "perf_counter", lambda: next(ticks))
    assert agent.choose(game) in game.legal_moves()
    assert len(simulated) == 4


def test_a_full_tree_goes_on_simulating(monkeypatch):
    monkeypatch.setattr(mcts, "MAX_NODES", 3)
    for seed in range(20):
        game = Game(seed=seed)
        assert load("mcts:simulations=50").choose(game) in game.legal_moves()


@pytest.mark.parametrize("setting", ["simulations=0", "seconds=-1", "simulations=many", "sims=5"])
def test_a_bad_budget_is_refused(setting):
    with pytest.raises(CasinoError, match=setting.partition("=")[0]):
        load(f"mcts:{setting}")
