"""The compiled network that search uses must answer as torch does."""

import numpy as np
import pytest
import torch

from casino_agents import load
from casino_agents.network.architecture import NetworkSettings
from casino_agents.network.policy import Policy, PreviewNetwork
from casino_agents.search.judging import Judge
from casino_env import Game, Rules
from casino_env.core.states import copy_rows
from casino_env.envs.runner.batch import Batch
from casino_env.view import observations_of, previews_of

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


def random_policy(hidden, action_hidden):
    torch.manual_seed(0)
    policy = Policy(NetworkSettings(hidden=hidden, action_hidden=action_hidden)).eval()
    with torch.no_grad():
        for parameter in policy.parameters():
            parameter.normal_(0, 0.2)
    return policy


def assert_answers_as_torch(policy, states):
    observations, previews = (
        observations_of(states, np.full(len(states), -1))[0],
        previews_of(states),
    )
    with torch.no_grad():
        log_probs, values = policy(observations, previews)
    answer = Judge(policy)(states, merge=False)
    assert answer.chances == pytest.approx(log_probs[log_probs > -1e8].exp().numpy(), abs=1e-4)
    assert answer.values == pytest.approx(values.numpy(), abs=1e-3)


@pytest.mark.parametrize("rules", RULES)
def test_the_shipped_networks_answer_as_in_torch(rules):
    assert_answers_as_torch(load("pretrained").policy_for(Rules.load(rules)), some_states(rules))


@pytest.mark.parametrize("shape", [([1], [1]), ([33, 7, 64], [32]), ([500], [5, 70, 31])])
def test_any_widths_and_depths_answer_as_in_torch(shape):
    assert_answers_as_torch(random_policy(*shape), some_states("classic:players=3"))


def test_a_custom_network_is_run_by_torch():
    class Contrary(PreviewNetwork):
        def forward(self, *inputs):
            logits, values = super().forward(*inputs)
            return -logits, -values

    policy = random_policy([16], [16])
    policy.network.__class__ = Contrary
    assert_answers_as_torch(policy, some_states("royal"))


@pytest.mark.parametrize("rules", RULES)
def test_merging_states_changes_no_answer(rules):
    states = some_states(rules)
    rows = np.random.default_rng(0).integers(len(states), size=600)
    judge = Judge(load("pretrained").policy_for(Rules.load(rules)))
    alone, merged = judge(states, merge=False), judge(copy_rows(states, rows))
    assert len(merged.values) == len(set(rows))
    assert (merged.values[merged.positions] == alone.values[rows]).all()


def test_worlds_that_differ_only_in_what_the_mover_cannot_see_are_one_position():
    view = Game("classic", 0).view()
    states = np.concatenate([Game.from_view(view, seed=seed)._games for seed in range(9)])
    states["legal"], states["legal_count"] = view._games["legal"], view._games["legal_count"]
    assert len(set(states["hands"].sum(1))) == 9
    assert len(Judge(load("pretrained").policy_for(Rules()))(states).values) == 1
