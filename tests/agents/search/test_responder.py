import numpy as np
import pytest

from casino_agents import load
from casino_agents.network.evaluator import Evaluator
from casino_agents.search.responder import Responder, TwoSided
from casino_env import Game, Rules
from casino_env.core.states import copy_rows
from casino_env.envs.runner.batch import Batch
from tests.helpers.games import finish_deal


@pytest.mark.parametrize("rules", [Rules(), Rules(players=4, partnerships=True)], ids=str)
def test_each_side_moves_by_its_own_network_and_values_are_ours(rules):
    ours, theirs = (load("pretrained").appraiser_for(each) for each in (rules, Rules.load("royal")))
    batch = Batch(rules, 12)
    batch.reset(0)
    both = TwoSided(Evaluator(ours), Evaluator(theirs, 0.5), 1, rules.sides)
    answer = both(batch.games)
    assert len(set(batch.games["turn"] % 2)) == 2
    for row, turn in enumerate(batch.games["turn"]):
        alone = (Evaluator(ours) if turn % 2 else Evaluator(theirs, 0.5))(
            copy_rows(batch.games, [row])
        )
        own = answer.rows.games == answer.positions[row]
        assert answer.rows.actions[own].tolist() == alone.rows.actions.tolist()
        assert answer.tempered()[own] == pytest.approx(alone.tempered())
    assert np.array_equal(both(batch.games, horizon=0).values, Evaluator(ours)(batch.games).values)


@pytest.mark.parametrize("target", ["pretrained:version=1", "champion", "greedy"])
def test_it_plays_against_any_target(target):
    game = Game("classic:players=3", seed=0)
    finish_deal(game, Responder(load(target), simulations=20))
    assert sum(game.deal_points) >= 7


@pytest.mark.parametrize(
    ("target", "ahead"), [("champion", 2), ("search", 4.5), ("pretrained:temperature=1", 1)]
)
def test_a_target_is_expected_to_move_as_it_expects_others_to_or_as_it_does(target, ahead):
    game = Game(seed=0)
    evaluator = Responder(load(target))._evaluator(game.view())
    game.play(next(game.legal_moves()))
    assert evaluator(game._games, logs=game._logs).temperature / evaluator.sharpness == ahead


def test_it_keeps_the_moves_for_whichever_network_reads_them():
    game = Game(seed=0)
    game.play(next(game.legal_moves()))
    blind, reading = load("pretrained:version=2"), load("pretrained")
    for own, target in ((blind, reading), (reading, blind)):
        responder = Responder(target)
        responder.network = own
        assert np.array_equal(responder._evaluator(game.view()).log, game._logs[0])
