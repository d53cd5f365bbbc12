"""The afterstate network's compiled passes, against torch's own operations."""

import copy
from functools import cache

import pytest
import torch
from torch import nn

from casino_agents import AfterstateNetwork, judge
from casino_agents.network.pytorch.compiled import Heads
from casino_agents.training.selfplay.games import SelfPlay
from casino_agents.training.selfplay.tables import Tables
from casino_env import CasinoError, Rules

RULES = {
    "two": Rules(),
    "three": Rules(players=3),
    "four": Rules(players=4, partnerships=False),
    "pairs": Rules.preset("mzansi", players=4),
}


def random_network(widths=(24, 16)):
    torch.manual_seed(0)
    network = AfterstateNetwork(widths)
    for weight in (network.head.weight, network.further.weight):
        nn.init.normal_(weight, 0, 0.2)
    return network


@cache
def decisions_of(*names):
    tables = Tables({RULES[name]: 1 for name in names}, {None: 1}, 8, 0, ask_forced=True)
    return SelfPlay(random_network(), tables, 20).rollout().decisions


def loss_of(network, decisions):
    """It weighs each number of a judgement differently."""
    log_probs, values, action_values, logits = judged = judge(network, decisions)
    parts = log_probs.exp(), log_probs.clamp(min=-99), action_values.square(), logits
    assert not values.requires_grad
    weighted = ((part.flatten() * torch.arange(part.numel()).sin()).sum() for part in parts)
    return sum(weighted), judged


def gradients(network, decisions, **options):
    loss = loss_of(network, decisions)[0]
    wanted = [p for p in network.parameters() if p.requires_grad]
    return torch.autograd.grad(loss, wanted, allow_unused=True, **options)


def assert_near(found, exact):
    for ours, theirs in zip(found, exact, strict=True):
        assert (ours is None) == (theirs is None)
        if ours is not None:
            assert (ours - theirs).norm() <= 1e-4 * theirs.norm()


def in_doubles(network):
    """Torch computes this one."""
    return copy.deepcopy(network).double()


@pytest.mark.parametrize(
    ("widths", "rules"),
    [
        *(((128, 64, 64), (name,)) for name in RULES),
        *((widths, tuple(RULES)) for widths in [(1,), (64,), (65, 63), (200, 7, 130, 64)]),
        ((33,), ("two",)),
    ],
)
def test_outputs_and_gradients_are_torchs(widths, rules):
    network, decisions = random_network(widths), decisions_of(*rules)
    assert len(decisions.actions) > 256  # rows go through in tiles
    judged, exact = (loss_of(n, decisions)[1] for n in (network, in_doubles(network)))
    assert judged.logits.grad_fn.name() == "JudgedBackward" != exact.logits.grad_fn.name()
    assert judged.logits.grad_fn.next_functions[0][0].name() == "HeadsBackward"
    for ours, theirs in zip(judged, exact, strict=True):
        torch.testing.assert_close(ours, theirs.float(), atol=1e-4, rtol=1e-4)
    assert_near(gradients(network, decisions), gradients(in_doubles(network), decisions))


@pytest.mark.parametrize("rows", [0, 1, 129])
def test_any_bytes_in_any_order_and_layout(rows):
    network = random_network()
    features = torch.randint(-128, 128, (len(network.scale), rows), dtype=torch.int8).T
    found = []
    for own in (network, in_doubles(network)):
        outputs = own(features, None, None)
        found.append([*outputs, *torch.autograd.grad(sum(outputs).sum(), own.parameters())])
    assert_near(*found)


def test_an_optimizer_of_torchs_learns_as_it_would_without_the_kernels():
    networks, decisions = [random_network(), in_doubles(random_network())], decisions_of("two")
    for network in networks:
        network.hidden[0].bias.requires_grad_(False)
        for _ in range(3):
            network.zero_grad()
            loss_of(network, decisions)[0].backward()
            for weight in network.parameters():
                if weight.grad is not None:
                    weight.data -= 1e-4 * weight.grad  # which torch does not count as a change
    assert_near(*(network.parameters() for network in networks))
    assert not torch.equal(networks[0].basic.weight, random_network().basic.weight)


def test_second_derivatives():
    found = []
    for network in (random_network(), in_doubles(random_network())):
        first = gradients(network, decisions_of("three"), create_graph=True)
        found.append(
            torch.autograd.grad(sum(g.square().sum() for g in first), network.parameters())
        )
    assert_near(*found)


def with_tanh(network):
    network.hidden[1] = nn.Tanh()


def with_hook(network):
    network.head.register_forward_hook(lambda module, inputs, output: 2 * output)


def without_bias(network):
    network.head.bias = None


def narrowed(network):
    network.hidden[0], network.head = nn.Linear(24, 3), nn.Linear(3, 4)


def with_own_layer(network):
    class Doubled(nn.Linear):
        def forward(self, inputs):
            return 2 * super().forward(inputs)

    network.hidden[0] = Doubled(24, 16)


@pytest.mark.parametrize("change", [with_tanh, with_hook, without_bias, narrowed, with_own_layer])
def test_a_changed_network_is_left_to_torch(change, monkeypatch):
    network, features = random_network(), decisions_of("two").features
    change(network)
    monkeypatch.setattr(Heads, "apply", None)
    assert_near(network.by_seat(features), in_doubles(network).by_seat(features))


def test_gradients_by_the_features_and_torchs_transforms():
    network, features = random_network(), decisions_of("two").features[:5]
    inputs = features.float().requires_grad_()
    network.by_seat(inputs)[0].sum().backward()
    assert inputs.grad.any()
    by_row = torch.func.vmap(network.by_seat)(features[:, None])
    assert_near([part[:, 0] for part in by_row], network.by_seat(features))


@pytest.mark.parametrize("change", [{"width": 1}, {"sizes": torch.tensor([1, 2])}])
def test_decisions_whose_sizes_do_not_fit_are_refused(change):
    with pytest.raises(CasinoError, match="add up to their rows"):
        judge(random_network(), decisions_of("two")._replace(**change))


def test_features_may_come_from_inference_and_change_before_the_backward_pass():
    network, decisions = random_network(), decisions_of("pairs")
    with torch.inference_mode():
        features = decisions.features.clone()
    loss = loss_of(network, decisions._replace(features=features))[0]
    with torch.inference_mode():
        features.zero_()
    assert_near(torch.autograd.grad(loss, network.parameters()), gradients(network, decisions))


def test_a_batch_of_gradients():
    found = []
    for network in (random_network(), in_doubles(random_network())):
        taken = judge(network, decisions_of("four")).log_probs[:3, 0]
        rows = torch.eye(3, dtype=taken.dtype)
        found.append(torch.autograd.grad(taken, network.basic.weight, rows, is_grads_batched=True))
    assert_near(*found)
