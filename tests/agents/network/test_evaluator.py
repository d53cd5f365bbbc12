"""The compiled network that plays and searches must answer as torch does."""

import numpy as np
import pytest
import torch

from casino_agents import load
from casino_agents.network.architecture import NetworkSettings
from casino_agents.network.decisions import Decisions
from casino_agents.network.evaluator import Evaluator
from casino_agents.network.model_file import make_policy
from casino_agents.network.preview_policy import PreviewNetwork
from casino_env import Game, Rules
from casino_env.core.states import copy_rows
from casino_env.envs.runner.batch import Batch
from casino_env.view import afterstates_of, observations_of, previews_of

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


def random_policy(**widths):
    torch.manual_seed(0)
    policy = make_policy(NetworkSettings(**widths)).eval()
    with torch.no_grad():
        for parameter in policy.parameters():
            parameter.normal_(0, 0.2)
    return policy


def assert_answers_as_torch(policy, states):
    observations = observations_of(states, np.full(len(states), -1))[0]
    rows = (afterstates_of if policy.reads_afterstates else previews_of)(states)
    sizes = states["legal_count"].astype(np.int64)
    arrays = observations, observations, sizes, rows.actions, rows.features
    with torch.no_grad():
        log_probs, values, _ = policy.judge(Decisions(*map(torch.from_numpy, arrays), sizes.max()))
    answer = Evaluator(policy)(states, merge=False)
    assert answer.chances == pytest.approx(log_probs[log_probs > -1e8].exp().numpy(), abs=1e-4)
    assert answer.values == pytest.approx(values.numpy(), abs=1e-3)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("rules", RULES)
def test_the_shipped_networks_answer_as_in_torch(rules, version):
    policy = load(f"pretrained:version={version}").policy_for(Rules.load(rules))
    assert_answers_as_torch(policy, some_states(rules))


@pytest.mark.parametrize(
    "widths",
    [
        *({"widths": widths} for widths in ([1], [65, 7, 64], [500, 5])),
        {"hidden": [1], "action_hidden": [1]},
        {"hidden": [33, 7, 64], "action_hidden": [32]},
        {"hidden": [500], "action_hidden": [5, 70, 31]},
    ],
    ids=str,
)
def test_any_widths_and_depths_answer_as_in_torch(widths):
    assert_answers_as_torch(random_policy(**widths), some_states("classic:players=3"))


@pytest.mark.parametrize("rules", RULES)
def test_values_add_up_to_zero_and_partners_share_theirs(rules):
    values, rules = random_policy(widths=[8]).appraise(some_states(rules)).values, Rules.load(rules)
    assert values[:, : rules.players].all() and not values[:, rules.players :].any()
    assert values.sum(1) == pytest.approx(0, abs=1e-4)
    assert (values[:, 0] == values[:, rules.sides % rules.players]).all()


def test_changed_weights_are_used_after_eval():
    policy, states = random_policy(widths=[8]), some_states("classic")
    before = policy.appraise(states).values
    policy.network.head.bias.data += 1
    assert policy.eval().appraise(states).values[:, 0] == pytest.approx(before[:, 0] + 4, abs=1e-4)


def test_a_custom_network_is_run_by_torch():
    class Contrary(PreviewNetwork):
        def forward(self, *inputs):
            logits, values = super().forward(*inputs)
            return -logits, -values

    policy = random_policy(hidden=[16], action_hidden=[16])
    policy.network.__class__ = Contrary
    assert_answers_as_torch(policy, some_states("royal"))


@pytest.mark.parametrize("rules", RULES)
def test_merging_states_changes_no_answer(rules):
    states = some_states(rules)
    rows = np.random.default_rng(0).integers(len(states), size=600)
    evaluator = Evaluator(load("pretrained").policy_for(Rules.load(rules)))
    alone, merged = evaluator(states, merge=False), evaluator(copy_rows(states, rows))
    assert len(merged.values) == len(set(rows))
    assert (merged.values[merged.positions] == alone.values[rows]).all()


def test_worlds_that_differ_only_in_what_the_mover_cannot_see_are_one_position():
    view = Game("classic", 0).view()
    states = np.concatenate([Game.from_view(view, seed=seed)._games for seed in range(9)])
    states["legal"], states["legal_count"] = view._games["legal"], view._games["legal_count"]
    assert len(set(states["hands"].sum(1))) == 9
    assert len(Evaluator(load("pretrained").policy_for(Rules()))(states).values) == 1
