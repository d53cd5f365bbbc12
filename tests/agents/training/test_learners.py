"""MMD, NFSP and PSRO, and what the run offers them."""

import json
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import torch

from casino_agents import Decisions, exploitability, load, train
from casino_agents.storage.models import read_model
from casino_agents.training.run.config import BUILT_IN_ALGORITHMS, ready_configs
from casino_agents.training.run.learner import Learner
from casino_agents.training.run.overrides import load_config
from casino_agents.training.run.sections import check_unread
from casino_agents.training.selfplay.reservoir import Reservoir
from casino_env import CasinoError
from tests.helpers.command_line import casino, sets
from tests.helpers.runs import before_updates, same_runs

SMALL = {
    "mmd": ["mmd.games=16"],
    "nfsp": ["nfsp.games=16", "nfsp.reservoir=100", "nfsp.average_sample=64"],
    "psro": ["psro.response.games=16", "psro.rounds=1", "psro.decks=4", "psro.population=3"],
}
QUIET = ["evaluation.baselines=[]", "evaluation.times=0", "threads=1", "network.widths=[16]"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def learner(algorithm, *settings, config="mini8"):
    settings = [f"algorithm={algorithm}", *QUIET, *settings]
    return Learner(load_config(ready_configs()[config], settings)[0])


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", SMALL)
def test_a_resumed_run_ends_as_an_unbroken_one(algorithm, monkeypatch):
    rules = "rules=classic:players=4,partnerships=true"
    settings = sets(f"algorithm={algorithm}", *SMALL[algorithm], *QUIET, "budget.decisions=640")
    assert casino("train", "quick", "--out", "unbroken", *settings, rules).status == 0
    before_updates(monkeypatch, [3], lambda: signal.raise_signal(signal.SIGTERM))
    assert casino("train", "quick", "--out", "run", *settings, rules).status == 143
    assert casino("train", "run", "--resume").status == 0
    assert same_runs("unbroken", "run")
    assert load("run").temperature == (algorithm != "psro")
    assert bool(read_model("run").shares) == (algorithm == "psro")


@pytest.mark.slow
@pytest.mark.parametrize("section", ["mmd", "nfsp", "psro.response"])
def test_it_learns_and_its_model_is_judged_as_it_plays(section):
    algorithm = section.partition(".")[0]
    settings = {f"{section}.games": 256, f"{section}.minibatch": 256}
    settings |= {"algorithm": algorithm, "budget.decisions": 5e4, "threads": 1}
    settings |= {"evaluation.baselines": [], "evaluation.times": 0, "network.widths": [32]}
    run = train("mini8", overrides=settings)
    found = run.exploitability["as_it_plays"]
    assert found < 1.6 < exploitability("greedy", "mini8")
    assert found == pytest.approx(exploitability(run.folder, "mini8"))


@pytest.mark.parametrize("algorithm", BUILT_IN_ALGORITHMS)
def test_every_ready_config_takes_every_algorithm(algorithm):
    for path in ready_configs().values():
        check_unread([load_config(path, [f"algorithm={algorithm}"])])


@pytest.mark.parametrize(
    ("algorithm", "settings", "key"),
    [
        ("nfsp", ["opponents.league=1", "snapshot_every=1e5"], "opponents"),
        ("psro", ["opponents=greedy"], "opponents"),
        ("nfsp", ["rules=classic:players=4,partnerships=true", "partners=greedy"], "partners"),
        ("psro", ["reward=win"], "reward"),
        ("psro", ["episode=match"], "episode"),
    ],
)
def test_a_setting_that_the_method_has_no_place_for_is_refused(algorithm, settings, key):
    with pytest.raises(CasinoError, match=f"{algorithm} cannot heed {key}: "):
        learner(algorithm, *SMALL[algorithm], *settings)


def test_psro_plays_the_equilibrium_of_its_payoffs_and_drops_a_member_without_a_share():
    psro = learner("psro", *SMALL["psro"], "psro.population=4").algorithm.algorithm
    names = {psro.members[0]: "rock"}
    wins = {("paper", "rock"): 1, ("scissors", "paper"): 2, ("rock", "scissors"): 1}
    wins |= {(name, "dud"): 1 for name in ("rock", "paper", "scissors")}

    def payoff(a, b):
        return wins.get((names[a], names[b]), 0) - wins.get((names[b], names[a]), 0)

    psro.payoff = payoff
    for name in ("dud", "paper", "scissors", "paper"):
        names[network := type(psro.members[0])([16])] = name
        psro.add(network)
        psro.solve()
    assert [names[member] for member in psro.members] == ["rock", "paper", "scissors", "paper"]
    assert psro.player().shares == pytest.approx([0.5, 0.125, 0.25, 0.125], abs=1e-4)


def test_a_rival_plays_its_share_of_the_games_as_it_is_at_each_rollout():
    nfsp = learner("nfsp", "nfsp.games=100", "nfsp.anticipation=0.25").algorithm.algorithm
    seats = nfsp.games.rollout().seats
    assert (seats == 0).all(0).sum() == 75
    nfsp.average.won.data[0] = torch.nan
    with pytest.raises(CasinoError, match="not numbers"):
        nfsp.games.rollout()


def numbered(first, count, width):
    """Decision `n` has `n % 3 + 1` actions, which are all called `n`."""
    numbers = torch.arange(first, first + count)
    sizes, nothing = numbers % 3 + 1, torch.zeros(count, 0)
    actions = numbers.repeat_interleave(sizes)
    return Decisions(nothing, nothing, sizes, actions, torch.ones(len(actions), width), 3), numbers


@pytest.mark.parametrize(("weight", "share"), [(1, 0.5), (3, 0.75)])
def test_a_reservoir_keeps_whole_decisions_by_their_weights(weight, share):
    torch.manual_seed(0)
    reservoir = Reservoir(1000, torch.device("cpu"))
    reservoir.add(*numbered(0, 40_000, 2), torch.arange(40_000) % 2 == 0)
    reservoir.add(*numbered(40_000, 20_000, 3), weight=weight)
    decisions, numbers = reservoir.sample(5000)
    assert len(numbers.unique()) == 1000 and not (numbers[numbers < 40_000] % 2).any()
    assert (numbers >= 40_000).float().mean() == pytest.approx(share, abs=0.05)
    assert decisions.actions.equal(numbers.repeat_interleave(numbers % 3 + 1))
    assert decisions.features[:, 2].bool().equal(decisions.actions >= 40_000)


def test_a_budget_in_cpu_seconds_does_not_count_waiting(monkeypatch):
    before_updates(monkeypatch, [1], lambda: time.sleep(0.5))
    settings = {"ppo.games": 16, "evaluation": {"baselines": [], "times": 0}, "threads": 1}
    run = train(out="run", overrides=settings | {"budget.cpu_seconds": 0.2})
    assert np.diff([0, *(row["seconds"] for row in run.metrics())]).max() < 0.5
    assert run.finished and run.seconds >= 0.2
    assert json.loads(Path("run/result.json").read_text())["config"]["budget"]["cpu_seconds"] == 0.2
    with pytest.raises(CasinoError, match="keeps its clock"):
        train("run", resume=True, overrides={"budget.seconds": 5})
    with pytest.raises(CasinoError, match="one clock"):
        train(overrides={"budget": {"seconds": 5, "cpu_seconds": 5}})
