"""Networks that name their inputs: trained from a config, or in a user's loop and then saved."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors
import torch

from casino_agents import load, save_model
from casino_agents.network.pytorch.kinds import AfterstateNetwork
from casino_agents.storage.models import read_model
from casino_env import OBSERVATION_SLICES, CasinoError, CasinoWarning, Game, SelfPlayEnv
from casino_env.support.importing import import_object
from tests.helpers.command_line import TINY, casino, sets, train_tiny
from tests.helpers.games import masked_actions
from tests.helpers.paths import RELEASE_2
from tests.helpers.runs import same_runs, weights

pytestmark = pytest.mark.slow

NETWORKS = """
import torch
from torch import nn
from casino_env import AFTERSTATE_SCALES

class Everything(nn.Module):
    inputs = ("history", "afterstates", "observation", "previews")

    def __init__(self, width=8):
        super().__init__()
        self.context = nn.Linear(52 * 32 + 433, width)
        self.rows, self.head = nn.Linear(len(AFTERSTATE_SCALES) + 56, width), nn.Linear(width, 2)

    def forward(self, *inputs):
        history, afterstates, observation, previews, games, actions = self.given = inputs
        context = self.context(torch.cat([history.flatten(1), observation], 1) / 20)
        rows = self.rows(torch.cat([afterstates, previews], 1) / 50) + context[games]
        return self.head(rows.tanh()).unbind(1)

class HistoryAlone(nn.Module):
    inputs = "history"

    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(32, 305 + 4)

    def forward(self, history, games, actions):
        out = self.layer(history.float().mean(1))
        return out[games, actions], out[:, 305:]

class Blanking(HistoryAlone):
    inputs = ("observation",)

    def forward(self, observation, games, actions):
        observation[:] = 0
        return super().forward(observation[:, None, :32], games, actions)

class Misspelt(HistoryAlone):
    inputs = ("histories",)

class Lopsided(HistoryAlone):
    def forward(self, *inputs):
        logits, values = super().forward(*inputs)
        return logits, values[:, :2]

class Scaled(HistoryAlone):
    def __init__(self, scale=1.0):
        super().__init__()
        self.scale, self.dropout = scale, nn.Dropout(0.5)
        self.register_buffer("mask", nn.Transformer.generate_square_subsequent_mask(4))

    def forward(self, history, games, actions):
        out = self.dropout(self.layer((history / 2).mean(1)))
        return out[games, actions] * self.scale, out[:, 305:]

class Barring(Scaled):
    def forward(self, history, games, actions):
        logits, values = super().forward(history, games, actions)
        return logits.masked_fill(actions % 2 == 0, -1e8), values

class Spoilt(HistoryAlone):
    def __init__(self, logit="nan"):
        super().__init__()
        self.logit = float(logit)

    def forward(self, *inputs):
        logits, values = super().forward(*inputs)
        return logits + self.logit, values

class Unnamed(HistoryAlone):
    inputs = ()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("nets.py").write_text(NETWORKS)


def network(name, **options):
    torch.manual_seed(0)
    return import_object("nets.py", name)(**options)


def played_on(rules):
    env, rng = SelfPlayEnv(8, rules=rules), np.random.default_rng(0)
    masks = env.reset(seed=0)[1]["action_mask"]
    for _ in range(11):
        masks = env.step(masked_actions(masks, rng))[-1]["action_mask"]
    return env, masks


@pytest.mark.parametrize(
    ("rules", "shares"),
    [
        ("classic", [1, -1]),
        ("royal:players=3", [1, -1 / 2, -1 / 2]),
        ("classic:players=4", [1, -1 / 3, -1 / 3, -1 / 3]),
        ("classic:players=4,partnerships=true", [1, -1, 1, -1]),
    ],
)
def test_a_saved_network_gets_the_environments_arrays_and_answers_as_in_its_loop(rules, shares):
    own, (env, _) = network("Everything", width=5), played_on(rules)
    save_model(own, "models/own.safetensors", rules=rules, options={"width": 5})
    model = load("models/own.safetensors:trust=true", rules)
    probabilities, values = model.evaluate(env.views())

    games, actions, afterstates = env.afterstates()
    arrays = env.histories(), afterstates, env.views().observe()[0], env.previews().features
    inputs = list(map(torch.from_numpy, (*arrays, games, actions)))
    for given, wanted in zip(model.appraiser.network.given, inputs, strict=True):
        assert given.dtype == wanted.dtype and torch.equal(given, wanted)
    logits, worths = (part.detach().numpy() for part in own(*inputs))
    chances = np.exp(logits) / np.bincount(games, np.exp(logits))[games]
    assert probabilities[games, actions] == pytest.approx(chances, abs=1e-5)
    means = 4 * np.bincount(games, chances * worths)
    assert values == pytest.approx(np.outer(means, shares), abs=1e-4)
    assert own.training


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Everything", ["ppo.critic=all_hands", "ppo.magnet=0.1", "rules_mix=[classic, royal]"]),
        ("HistoryAlone", ["opponents=[self, league]", "snapshot_every=256", "league.decks=2"]),
    ],
)
def test_it_trains_resumes_plays_and_is_searched(name, settings):
    steady = ["ppo.final_learning_rate=0.003", "ppo.final_entropy=0.2", "ppo.warm_up=0"]
    settings = [f"network.custom=nets.py:{name}", "evaluation.times=0", *steady, *settings]
    train_tiny("whole", *settings, "budget.decisions=768")
    train_tiny("broken", *settings)
    before = weights("broken")
    resumed = casino("train", "broken", "--resume", "--trust", "--set", "budget.decisions=768")
    assert resumed.status == 0, resumed.err
    assert same_runs("whole", "broken")
    assert not any(torch.equal(before[key], t) for key, t in weights("whole").items())
    with safetensors.safe_open("whole/model.safetensors", "pt") as file:
        assert file.metadata()["histories_version"] == "1"
        assert ("afterstates_version" in file.metadata()) == (name == "Everything")

    specs = "whole:trust=true", "search:model=whole:trust=true,simulations=6"
    game, agents = Game("classic", 0), [load(spec, seed=0) for spec in specs]
    while not game.deal_over:
        game.play(agents[game.turn].choose(game))


def test_search_gives_a_network_the_history_of_each_play_out():
    save_model(network("Everything"), "own.safetensors")
    game, agent = (
        Game("classic", 0),
        load("search:model=own.safetensors:trust=true,simulations=60", seed=0),
    )
    game.play(load("greedy").choose(game))
    calls = []
    agent.network.appraiser.network.register_forward_pre_hook(lambda _, given: calls.append(given))
    agent.move_values(game)
    histories, observations = (torch.cat([given[i] for given in calls]) for i in (0, 2))
    in_hands = observations[:, OBSERVATION_SLICES["hand_size"]].sum(1)
    assert ((histories.any(2).sum(1) + in_hands) % 8 == 0).all()
    assert len(histories.unique(dim=0)) > 50


def test_every_command_takes_a_saved_network():
    save_model(network("Everything"), "own.safetensors")
    spec = "own.safetensors:trust=true"
    assert casino("evaluate", spec, "greedy", "--deals", 4, "--workers", 1).status == 0
    train_tiny("on", f"start_from={spec}", f"opponents.{spec}=1")
    assert read_model("on").settings == read_model("own.safetensors").settings
    with pytest.raises(CasinoError, match="trust"):
        load("own.safetensors")
    with pytest.warns(CasinoWarning, match="trained on classic"):
        load(spec, "royal")


def test_a_class_in_a_package_is_named_by_its_module(monkeypatch):
    Path("lab").mkdir()
    Path("lab/nets.py").write_text(NETWORKS)
    monkeypatch.syspath_prepend(Path.cwd())
    save_model(import_object("lab.nets", "HistoryAlone")(), "own.safetensors")
    with safetensors.safe_open("own.safetensors", "pt") as file:
        assert json.loads(file.metadata()["network"])["custom"] == "lab.nets:HistoryAlone"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Misspelt", "Did you mean 'history'"),
        ("Lopsided", "values of that shape or (8, 4)"),
        ("Unnamed", "names no `inputs`"),
    ],
)
def test_a_mistake_in_it_stops_training_before_anything_is_written(name, words):
    finished = casino("train", "quick", *sets(*TINY, f"network.custom=nets.py:{name}"))
    assert finished.status == 2 and words in " ".join(finished.err.split())
    assert not Path("runs").exists()


def test_what_would_not_load_is_not_saved():
    class Local(torch.nn.Module):
        pass

    diverged = network("HistoryAlone")
    diverged.layer.bias.data[0] = torch.nan
    save_model(network("HistoryAlone"), "own.safetensors")
    earlier = Path("own.safetensors").read_bytes()
    for bad, options, words in [
        (network("Everything", width=5), None, "options="),
        (network("Everything"), {"width": object()}, "numbers, text"),
        (network("Everything"), {"depth": 2}, "depth"),
        (network("Lopsided"), None, "must return"),
        (network("Scaled", scale=1.01), None, "other outputs.*options="),
        (network("Barring", scale=2), None, "other outputs"),
        (network("Spoilt"), None, "outputs are not numbers"),
        (network("Spoilt", logit="-inf"), {"logit": "-inf"}, "outputs are not numbers"),
        (network("Unnamed"), None, "names no `inputs`"),
        (diverged, None, "weights are not numbers"),
        (Local(), None, "top level"),
        (torch.nn.Linear(1, 1), None, "your own subclass"),
        ("own.safetensors", None, "not a 'str'"),
    ]:
        with pytest.raises(CasinoError, match=words):
            save_model(bad, "own.safetensors", options=options)
    assert Path("own.safetensors").read_bytes() == earlier
    for path in ("own.safetensors/inside", Path.cwd(), ".", ""):
        with pytest.raises(CasinoError, match="Cannot write"):
            save_model(network("Everything"), path)


def test_one_that_reads_later_afterstates_than_it_would_get_is_refused():
    Path("sub.py").write_text(
        "from casino_agents import AfterstateNetwork\nclass Sub(AfterstateNetwork): pass"
    )
    options = {"widths": [4], "afterstates_version": 2}
    with pytest.raises(CasinoError, match="given version 1 of the afterstates"):
        save_model(import_object("sub.py", "Sub")(**options), "own.safetensors", options=options)


def test_only_a_file_that_save_model_wrote_is_replaced():
    shutil.copy(RELEASE_2 / "plain" / "model.safetensors", "of-a-run")
    for name, words in (("nets.py", "not a model"), ("of-a-run", "training run")):
        before = Path(name).read_bytes()
        with pytest.raises(CasinoError, match=words):
            save_model(AfterstateNetwork([4]), name)
        assert Path(name).read_bytes() == before
    Path("own").touch()
    for width in (4, 5):
        save_model(AfterstateNetwork([width]), "own")
    assert read_model("own").settings.widths == (5,)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_saving_leaves_the_network_and_the_generators_as_they_were(dtype):
    own = network("Scaled", scale=3).to(dtype)
    own.layer.eval()
    state = torch.get_rng_state()
    save_model(own, "own.safetensors", options={"scale": 3})
    assert load("own.safetensors:trust=true").appraiser.network.mask.isinf().any()
    assert (own.training, own.dropout.training, own.layer.training) == (True, True, False)
    assert own.layer.weight.dtype == dtype and torch.equal(torch.get_rng_state(), state)


def test_a_network_is_saved_and_plays_whatever_torch_is_set_to():
    own, views = network("Scaled"), played_on("classic")[0].views()

    def answers():
        save_model(own, "own.safetensors")
        specs = "own.safetensors:trust=true", RELEASE_2 / "previews"
        return np.hstack([part for spec in specs for part in load(spec).evaluate(views)])

    usual = answers()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.device("meta"), torch.inference_mode(), torch.autocast("cpu"):
            assert (answers() == usual).all()
            assert torch.empty(1).is_meta and torch.is_autocast_enabled("cpu")
            assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_network_that_gives_nan_in_play_makes_no_move():
    save_model(network("Spoilt", logit=0), "own.safetensors", options={"logit": 0})
    Path("spoilt.py").write_text(NETWORKS.replace("float(logit)", "torch.nan"))
    spec = "own.safetensors:network=spoilt.py:Spoilt"
    for agent in (load(spec), load(f"search:model={spec}")):
        with pytest.raises(CasinoError, match="not numbers"):
            agent.choose(Game(seed=0))


def test_the_default_network_from_a_users_loop_plays_compiled_and_needs_no_trust():
    own, views = AfterstateNetwork([8, 4]), played_on("classic")[0].views()
    games, actions, afterstates = map(torch.from_numpy, views.afterstates())
    sum(part.square().mean() for part in own(afterstates, games, actions)).backward()
    torch.optim.SGD(own.parameters(), 0.01).step()
    save_model(own, "own.safetensors")
    found = load("own.safetensors").appraiser.appraise(views._states)
    logits, values = (part.detach().numpy() for part in own(afterstates, games, actions))
    assert found.chances == pytest.approx(
        np.exp(logits) / np.bincount(games, np.exp(logits))[games], abs=1e-5
    )
    assert found.action_values == pytest.approx(4 * values, abs=1e-5)
    assert load("search:model=own.safetensors,simulations=8").network.appraiser.compiled


@pytest.mark.parametrize(("values", "words"), [("win", "reward 'win'"), (None, "not trained")])
def test_search_says_why_it_cannot_use_a_models_values(values, words):
    save_model(AfterstateNetwork([4]), "own.safetensors", values=values)
    game, model = Game(seed=0), load("own.safetensors")
    with pytest.raises(CasinoError, match=words):
        load("search:model=own.safetensors")
    with pytest.raises(CasinoError, match=words):
        model.move_values(game)
    game.play(model.choose(game))


def test_a_network_may_change_its_inputs_in_place():
    own, views = network("Blanking"), played_on("classic")[0].views()
    save_model(own, "own.safetensors")
    values = load("own.safetensors:trust=true").evaluate(views)[1]
    first, second = own.layer.bias[305:307].tolist()
    assert values[:, 0] == pytest.approx(2 * (first - second), abs=1e-5)
