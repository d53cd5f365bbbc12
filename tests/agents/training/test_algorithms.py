"""Any algorithm gets all that a run offers, and a mistake in one is named."""

import json
import signal
from pathlib import Path

import pytest
import torch

from casino_agents import load, train
from casino_agents.storage.models import read_model
from casino_agents.training.run.config import ready_configs
from casino_agents.training.run.overrides import load_config
from casino_agents.training.run.sections import check_unread, own_section
from casino_agents.training.selfplay.rollout import Rollout
from casino_env import CasinoError, Game
from tests.helpers.command_line import TINY, casino, sets
from tests.helpers.paths import ROOT
from tests.helpers.runs import before_updates, checkpoint, curves, files, same_runs

ANY = [setting for setting in TINY if not setting.startswith("ppo.")]
# It has its own environment, and of the run uses only the network.
MINE = """
import random
from dataclasses import dataclass
from pathlib import Path

import torch
from casino_env import SelfPlayEnv

class Mine:
    name = "mine"

    @dataclass
    class Settings:
        rate: float = 0.1
        games: int = 128

    def __init__(self, run, settings):
        self.run, self.settings, self.network = run, settings, run.network()

    def learn(self, spent):
        env = SelfPlayEnv(self.settings.games, rules=self.run.rules)
        env.reset(seed=random.getrandbits(32))
        games, actions, features = map(torch.tensor, env.views().afterstates())
        loss = (self.network(features, games, actions)[0] - torch.rand(len(games))).square().mean()
        self.network.zero_grad()
        loss.backward()
        for p in self.network.parameters():
            p.data -= self.settings.rate * p.grad.clamp(-0.1, 0.1)
        if spent > 0.4 and Path("fault").exists():
            raise KeyError("oops")
        return self.settings.games, {"loss": loss}

    def player(self):
        return self.network

    def state_dict(self):
        return self.network.state_dict()

    def load_state_dict(self, state):
        self.network.load_state_dict(state)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my.py").write_text(MINE)


def run(out, algorithm, *settings):
    return casino("train", "quick", "--out", out, *sets(*ANY, f"algorithm={algorithm}", *settings))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "own"),
    [
        ("my.py:Mine", ["mine.rate=5e-2"]),
        ("dmc", ["dmc.games=4", "dmc.steps=32", "opponents=[self, league]", "league.decks=2"]),
    ],
)
def test_it_is_logged_stopped_and_resumed_and_its_model_needs_no_trust(algorithm, own, monkeypatch):
    settings = (*own, "snapshot_every=256")
    assert run("unbroken", algorithm, *settings).status == 0
    before_updates(monkeypatch, [3], lambda: signal.raise_signal(signal.SIGTERM))
    stopped = run("run", algorithm, *settings)
    command = stopped.out.splitlines()[-1].split()
    assert stopped.status == 143 and ("--trust" in command) == (algorithm != "dmc")
    assert casino(*command[1:]).status == 0
    assert same_runs("unbroken", "run") and len(list(Path("run/snapshots").iterdir())) == 2
    assert {"margin/greedy", "speed/decisions_per_second"} < curves("run").keys()
    name, key, value = own[0].replace("=", ".").split(".")
    stored = json.loads(Path("run/result.json").read_text())["config"]
    assert stored[name][key] == float(value) and "ppo" not in stored
    assert read_model("run").training["algorithm"] == name
    assert load("search:model=run,simulations=2").choose(Game(seed=0))


@pytest.mark.slow
def test_an_exception_in_mid_run_is_named_and_keeps_the_checkpoint():
    Path("fault").touch()
    failed = run("run", "my.py:Mine", "checkpoint_seconds=0")
    assert failed.status == 2 and "Mine.learn failed at my.py, line 30: KeyError" in failed.err
    assert "checkpoint is kept" in failed.err and checkpoint("run").training["updates"] == 2
    Path("fault").unlink()
    Path("moved").mkdir()
    for name in ("run", "my.py"):
        Path(name).rename(f"moved/{name}")
    resumed = train("moved/run", resume=True, trust=True)
    assert resumed.decisions == 512 and "moved" in Path(resumed.config["algorithm"]).parts


def test_an_exception_at_the_start_is_the_cause():
    Path("my.py").write_text(MINE.replace("run.network()", "1 / 0"))
    with pytest.raises(CasinoError, match=r"\['algorithm'\]: Mine.__init__ failed") as failure:
        train(overrides={"algorithm": "my.py:Mine", "evaluation.baselines": []})
    assert isinstance(failure.value.__cause__, ZeroDivisionError)


@pytest.mark.slow
def test_a_state_without_the_weights_cannot_replace_the_trained_model():
    Path("my.py").write_text(MINE.replace("self.network.load_state_dict(state)", "pass"))
    assert run("run", "my.py:Mine", "evaluation.baselines=[]").status == 0
    before = files("run")
    refused = casino("train", "run", "--resume", "--trust", "--set", "budget.decisions=1000")
    assert refused.status == 2 and "did not get its weights back" in refused.err
    assert files("run") == before


@pytest.mark.slow
def test_a_player_that_keeps_a_part_of_its_graph_is_saved():
    network = """
class Net(torch.nn.Module):
    inputs = ("afterstates",)

    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(8, 2)

    def forward(self, afterstates, games, actions):
        self.last = self.layer(afterstates[:, :8].float())
        return self.last.unbind(1)
"""
    mine = MINE.replace("run.network()", "Net()").replace("loss}", "(loss > 0).numpy()}")
    Path("my.py").write_text(mine + network)
    assert run("run", "my.py:Mine").status == 0 and load("run:trust=true").choose(Game(seed=0))


@pytest.mark.parametrize("base", ["", "BaseModel"])
def test_settings_are_the_same_on_resuming(base):
    head = """
from __future__ import annotations
import enum, math
from pydantic import BaseModel
Size = enum.Enum("Size", ["small", "large"])
"""
    fields = """
        size: Size = Size.large
        most: float = math.inf
        clip: float = None
        buffer: int = 1e5
        width: int | str = 3
        pair: tuple[str, int] = ("007", 1)
"""
    mine = MINE.replace("Settings:\n", f"Settings({base}):{fields}")
    Path("my.py").write_text(head + (mine.replace("@dataclass", "") if base else mine))
    _, first, config = own_section(
        load_config(ready_configs()["quick"], ["algorithm=my.py:Mine"])[0]
    )
    Path("config.yaml").write_text(config.to_yaml())
    resumed = own_section(load_config(Path("config.yaml"))[0])[1]
    for settings in (first, resumed):
        assert repr(list(vars(settings).values())[:6]) == (
            "[<Size.large: 2>, inf, None, 100000, 3, ('007', 1)]"
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('name = "mine"', "", "needs a name"),
        ('name = "mine"', 'name = "seed"', "needs a name"),
        ("class Settings", "class Options", "has no class Settings"),
        ("@dataclass", "", "a dataclass or a pydantic model"),
        ("def player", "def model", "has no method player(self)"),
        ("learn(self, spent)", "learn(self)", "Mine.learn failed: TypeError"),
        ("run.network()", "run.net()", "Mine.__init__ failed at my.py, line 18: AttributeError"),
        ("return self.settings.games, ", "return ", "Mine.learn must return (decisions, scalars)"),
        ("return self.settings.games,", "return 0,", "a whole number above 0, not '0'"),
        ('"loss": loss', '"loss": [1]', "a number for the scalar 'loss'"),
        ('"loss": loss', '"=1+1": 1', "scalars with names such as"),
        ('"loss": loss', '"seconds": 1', "which the run itself does not log"),
        ('"loss": loss', '"loss": loss / 0', "'loss' is no longer a number"),
        ("p.data -= ", "p.data /= 0 * ", "A weight is no longer a number"),
        ("return self.network\n", "return None\n", "Mine.player must return a network"),
        ("return self.network\n", "return torch.nn.ReLU()\n", "player of mine cannot be stored"),
        ("return self.network.state_dict()", "return {'n': {}}", "for 'n' a tensor"),
        ("return self.network.state_dict()", "return {'n': torch.ones(1).to_sparse()}", "dense"),
        ("loss.backward()", "raise SystemExit", "Mine.learn failed at my.py, line 26: SystemExit"),
        ("= 128", "= 1\n        def __post_init__(self): 1 / 0", "failed: ZeroDivisionError"),
        ("= 128", "= 1\n        def __post_init__(self): self.games *= 2", "'4' on resuming"),
        ("rate: float = 0.1", "rate: float", "mine.rate is missing"),
    ],
)
def test_a_mistake_is_named(old, new, message):
    assert old in MINE
    Path("my.py").write_text(MINE.replace(old, new))
    failed = run("run", "my.py:Mine", "evaluation.baselines=[]")
    assert failed.status == 2 and message in failed.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("mine.rat=1", "--set mine.rat: Unknown key 'rat'. Did you mean 'rate'"),
        ("mine.games=many", "--set mine.games: games must be a whole number"),
        ("mine.games=true", "games must be a whole number"),
        ("mien.rate=1", "Did you mean 'mine'"),
        ("ppo.games=8", "does not read 'ppo'"),
        ("opponents=greedy", "--set opponents: The algorithm mine cannot heed opponents"),
        ("reward=win", "cannot heed reward"),
    ],
)
def test_a_setting_that_it_would_not_heed_is_refused(setting, message):
    refused = run("run", "my.py:Mine", setting)
    assert refused.status == 2 and message in refused.err and not Path("run").exists()


@pytest.mark.parametrize("algorithm", ["ppo", "dmc", "my.py:Mine"])
def test_a_config_holds_a_section_for_each_algorithm_and_a_run_reads_its_own(algorithm):
    sections = "ppo: {games: 1}\ndmc: {games: 2}\nmine: {games: 3}\nother: {games: 4}"
    Path("all.yaml").write_text(f"algorithm: my.py:Mine\n{sections}")
    for path in (*ready_configs().values(), Path("all.yaml")):
        check_unread([loaded := load_config(path, [f"algorithm={algorithm}"])])
    kind, settings, config = own_section(loaded[0])
    assert list(config.sections) == [kind.name]
    assert settings.games == ["ppo", "dmc", "mine"].index(kind.name) + 1


@pytest.mark.slow
def test_algorithms_are_swept_and_compared_side_by_side():
    vary = "--vary", "algorithm=ppo,dmc,my.py:Mine", "--workers", 1
    small = sets(*TINY, "dmc.games=4", "dmc.steps=64")
    assert casino("train", "quick", "--out", "sweep", *vary, *small).status == 0
    Path("my.py").write_text("raise SystemExit('a comparison imports no algorithm')")
    assert casino("compare", "sweep", "--deals", 4, "--workers", 1, "--out", "out").status == 0
    groups = json.loads(Path("out/comparison.json").read_text())["groups"]
    assert [group["name"] for group in groups][:2] == ["algorithm=ppo", "algorithm=dmc"]
    assert groups[2]["name"].endswith("my.py:Mine")
    with pytest.raises(CasinoError, match=r"(?s)my\.py:Mine.*--trust"):
        train("sweep", resume=True, seeds=2)


@pytest.mark.slow
def test_a_copy_of_dmc_is_a_users_algorithm_and_learns():
    Path("copy_of_dmc.py").write_text((ROOT / "agents/training/algorithms/dmc.py").read_text())
    settings = {"algorithm": "copy_of_dmc.py:DMC", "budget.decisions": 2e5, "dmc.games": 64}
    short = {"threads": 1, "evaluation": {"baselines": "greedy", "times": 1, "final_decks": 200}}
    trained = train(overrides=settings | short)
    assert trained.metrics()[0]["margin/greedy"] < 0 < 1 < trained.margins["greedy"].mean


def test_monte_carlo_returns_by_hand():
    # Seats 0, 1 and 1 decide, which ends the deal; then seat 0 in one that does not end.
    rewards = torch.tensor([[[x, -x]] for x in (1.0, 0, -3, 2)])
    ended, seats = (
        torch.tensor([[0], [0], [1], [0]]).bool(),
        torch.tensor([[0], [1], [1], [0], [1]]),
    )
    rollout = Rollout(None, None, None, rewards, ended, None, seats, torch.tensor([2]), None)
    returns, complete = rollout.outcomes(0.5)
    assert returns[:, 0].tolist() == [0.25, 1.5, 3, 2]
    assert complete.tolist() == [True, True, True, False]
