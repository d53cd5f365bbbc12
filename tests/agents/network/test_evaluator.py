"""The compiled network that plays and searches must answer as torch does."""

import numpy as np
import pytest
import torch

from casino_agents import load
from casino_agents.network.appraisers import NotANumber
from casino_agents.network.evaluator import Evaluator
from casino_agents.network.pytorch.judging import TorchAppraiser, appraiser_of, decisions_for, judge
from casino_agents.network.pytorch.kinds import AfterstateNetwork
from casino_agents.network.pytorch.saving import load_network
from casino_agents.shipped import model_for
from casino_agents.storage.models import read_model
from casino_env import Game, Rules
from casino_env.core.states import copy_rows
from casino_env.envs.runner.batch import Batch
from tests.helpers.games import game_at

RULES = ["classic", "royal:players=3", "mzansi:players=4", "common:players=4"]


def some_states(rules):
    batch, rng, found = Batch(Rules.load(rules), 8), np.random.default_rng(0), []
    batch.reset(0)
    for _ in range(25):
        found.append(copy_rows(batch.games, slice(None)))
        masks = batch.observe()[1]
        batch.step((masks * rng.random(masks.shape)).argmax(1))
        batch.begin(batch.finished())
    return np.concatenate(found)


def random_network(widths, kind=AfterstateNetwork):
    torch.manual_seed(0)
    network = kind(widths).eval()
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.normal_(0, 0.2)
    return network


def assert_answers_as_torch(appraiser, network, states):
    compiled, in_torch = appraiser.appraise(states), TorchAppraiser(network).appraise(states)
    assert appraiser.compiled
    assert compiled.chances == pytest.approx(in_torch.chances, abs=1e-4)
    assert compiled.values == pytest.approx(in_torch.values, abs=1e-3)
    assert compiled.action_values == pytest.approx(in_torch.action_values, abs=1e-3)


@pytest.mark.parametrize("rules", RULES)
def test_the_shipped_networks_answer_as_in_torch(rules):
    appraiser = load("pretrained").appraiser_for(Rules.load(rules))
    network = load_network(read_model(model_for(Rules.load(rules))))
    assert_answers_as_torch(appraiser, network, some_states(rules))


@pytest.mark.parametrize("widths", [[1], [65, 7, 64], [500, 5]], ids=str)
def test_any_widths_and_depths_answer_as_in_torch(widths):
    network = random_network(widths)
    assert_answers_as_torch(appraiser_of(network), network, some_states("classic:players=3"))


@pytest.mark.parametrize("rules", RULES)
def test_values_add_up_to_zero_and_partners_share_theirs(rules):
    values = appraiser_of(random_network([8])).appraise(some_states(rules)).values
    rules = Rules.load(rules)
    assert values[:, : rules.players].all() and not values[:, rules.players :].any()
    assert values.sum(1) == pytest.approx(0, abs=1e-4)
    assert (values[:, 0] == values[:, rules.sides % rules.players]).all()


def test_a_compiled_appraiser_keeps_the_weights_that_it_was_made_from():
    network, states = random_network([8]), some_states("classic")
    earlier = appraiser_of(network)
    before = earlier.appraise(states).values
    network.head.bias.data += 1
    after = appraiser_of(network).appraise(states).values
    network.won.data += 1
    assert (earlier.appraise(states).values == before).all()
    assert after[:, 0] == pytest.approx(before[:, 0] + 4, abs=1e-4)


def test_outlooks_count_as_work():
    def work(version, **stock):
        evaluator = Evaluator(load(f"pretrained:version={version}").appraiser_for(Rules()))
        evaluator(game_at("5S,9H/9C,JD", "5D,AH", **stock).view()._games)
        return evaluator.work

    assert work(3) > work(2) == work(3, stock="4D,4C,5C,9D,8C,JC,QD,KD")


def test_the_default_network_answers_in_the_form_of_a_custom_one():
    class Contrary(AfterstateNetwork):
        def forward(self, *inputs):
            logits, values = super().forward(*inputs)
            return -logits, -values

    states, networks = some_states("royal"), (random_network([8]), random_network([8], Contrary))
    plain, contrary = (judge(n, decisions_for(n, states, None)[0]) for n in networks)
    assert torch.equal(contrary.logits, -plain.logits)
    assert torch.equal(contrary.action_values, -plain.action_values)
    assert not appraiser_of(networks[1]).compiled


@pytest.mark.parametrize("weight", [torch.nan, 1e38])
@pytest.mark.parametrize("asking", [appraiser_of, TorchAppraiser])
def test_a_network_that_has_diverged_gives_no_answer(asking, weight):
    network = random_network([8, 8])
    network.basic.weight.data[:] = weight
    with pytest.raises(NotANumber, match="not numbers"):
        asking(network).appraise(some_states("classic"))


@pytest.mark.parametrize("rules", RULES)
def test_merging_states_changes_no_answer(rules):
    states = some_states(rules)
    rows = np.random.default_rng(0).integers(len(states), size=600)
    evaluator = Evaluator(load("pretrained").appraiser_for(Rules.load(rules)))
    alone, merged = evaluator(states, merge=False), evaluator(copy_rows(states, rows))
    assert len(merged.values) == len(set(rows))
    assert (merged.values[merged.positions] == alone.values[rows]).all()


def test_worlds_that_differ_only_in_what_the_mover_cannot_see_are_one_position():
    view = Game("classic", 0).view()
    states = np.concatenate([Game.from_view(view, seed=seed)._games for seed in range(9)])
    states["legal"], states["legal_count"] = view._games["legal"], view._games["legal_count"]
    assert len(set(states["hands"].sum(1))) == 9
    assert len(Evaluator(load("pretrained").appraiser_for(Rules()))(states).values) == 1
