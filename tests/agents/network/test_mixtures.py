"""A model's file says how it plays: at what temperature, and as a mixture of which networks."""

import numpy as np
import pytest
import torch

from casino_agents import AfterstateNetwork, MixedNetwork, exploitability, load, save_model, train
from casino_agents.exact import keys, members
from casino_agents.storage.models import read_model
from casino_agents.workers.hosting.serving import Server
from casino_env import CasinoError, Game, Rules
from casino_env.envs.runner.batch import Batch
from casino_env.mixture import Mixture
from tests.helpers.command_line import casino
from tests.helpers.responses import Whimsical, plain_exploitability


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def networks(count):
    torch.manual_seed(0)
    made = [AfterstateNetwork([8]) for _ in range(count)]
    for network in made:
        network.head.weight.data *= 300
    return made


def test_a_model_plays_at_its_files_temperature_unless_the_spec_has_one():
    (network,) = networks(1)
    save_model(network, "mixing", rules="mini8", temperature=1)
    save_model(network, "plain", rules="mini8")
    specs = "mixing", "plain:temperature=1", "mixing:temperature=0", "plain"
    mixing, sampled, likeliest, plain = (exploitability(spec, "mini8") for spec in specs)
    assert mixing == sampled != likeliest == plain
    with pytest.raises(CasinoError, match="temperature"):
        save_model(network, "bad", temperature=-1)


def test_a_mixed_model_plays_each_game_by_one_member_and_by_its_share():
    members = networks(3)
    save_model(MixedNetwork(members, [3, 0, 1]), "mixed")
    for name, member in zip("abc", members, strict=True):
        save_model(member, name)

    def games(spec):
        table = Batch(Rules(), 200, agents=[load(spec), load("greedy")], lineup=[0, 1])
        table.reset(0)
        return np.hstack([table.logs["card"], table.logs["cards"]])

    mixed = games("mixed")
    as_a, as_c = ((mixed == games(name)).all(1) for name in "ac")
    assert (as_a ^ as_c).all() and as_a.mean() == pytest.approx(0.75, abs=0.1)
    assert read_model("mixed").shares == (0.75, 0.25) and not read_model("mixed").code
    assert load("search:model=mixed,simulations=2").choose(Game(seed=0))
    with pytest.raises(CasinoError, match="which game they are of"):
        Server("mixed")
    with pytest.raises(CasinoError, match="start_from must be one network"):
        train(overrides={"start_from": "mixed", "evaluation.baselines": []})


@pytest.mark.parametrize(
    ("widths", "shares", "message"),
    [
        ((8, 8), [1], "as many shares"),
        ((8, 8), [0, 0], "above 0"),
        ((8, 8), [1, -1], "share"),
        ((8, 16), [1, 1], "one kind and size"),
    ],
)
def test_a_bad_mixture_is_refused(widths, shares, message):
    with pytest.raises(CasinoError, match=message):
        MixedNetwork([AfterstateNetwork([width]) for width in widths], shares)


class Player(Whimsical):
    reads_history = False


class Pure(Player):
    def move_probabilities(self, view):
        chances = super().move_probabilities(view)
        return {max(chances, key=chances.get): 1}


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Player, Pure])
def test_a_plain_best_response_to_a_mixture_agrees(kind):
    rules = Rules.load("mini8:deck=5,suits=1,hand_size=1,table_size=1")
    members = [kind(lambda view, name=name: (name, view.to_text())) for name in "abc"]
    shares = [0.5, 0.3, 0.2]
    found = exploitability(Mixture(members, shares), rules)
    wanted = plain_exploitability(dict(zip(members, shares, strict=True)), rules)
    assert found.exact and found == pytest.approx(wanted)


@pytest.mark.slow
def test_a_mixed_model_is_judged_by_what_its_earlier_moves_give_away(monkeypatch):
    save_model(MixedNetwork(both := networks(2), [1, 3]), "mixed", rules="mini8")
    for name, network in zip("ab", both, strict=True):
        save_model(network, name, rules="mini8")
    merged = exploitability("mixed", "mini8")
    assert merged == pytest.approx(exploitability("mix:./a+./b@3", "mini8"))
    finished = casino("exploit", "mixed", "--rules", "mini8")
    assert f"Exact: mixed is exploitable by {merged:.4f}" in finished.out
    monkeypatch.setattr(members.Members, "sight", lambda *_: keys.HISTORY)
    assert merged == pytest.approx(exploitability("mixed", "mini8"))


def test_a_mixture_that_needs_too_large_a_tree_is_refused():
    save_model(MixedNetwork(networks(2), [1, 1]), "mixed", rules="mini10", temperature=1)
    with pytest.raises(CasinoError, match="mixture whose members sample"):
        exploitability("mixed", "mini10")
    with pytest.raises(CasinoError, match="in its own way"):
        exploitability("search:model=mixed", "mini10")
