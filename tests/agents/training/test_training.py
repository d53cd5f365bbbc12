import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import safetensors.torch

from casino_agents import load
from casino_agents.arena.match import play_match
from casino_agents.storage.models import read_model
from casino_agents.storage.runs import read_checkpoint
from casino_agents.training.algorithms import ppo
from casino_agents.training.run import loop, measures
from casino_agents.training.run.config import ready_configs
from casino_agents.training.run.folder import RunFolder
from casino_agents.training.run.learner import Learner
from casino_agents.training.run.overrides import load_config
from casino_env import CasinoError, Game, Rules
from tests.helpers.command_line import TINY, casino, sets, train_tiny
from tests.helpers.games import game_at
from tests.helpers.paths import ROOT
from tests.helpers.runs import checkpoint, files, same_weights, scalars, weights

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_short_run_improves_and_its_model_is_an_opponent_in_a_new_process():
    settings = ["budget.decisions=1.2e5", "evaluation.times=0", "evaluation.final_decks=100"]
    untrained = measures.player_of(Learner(load_config(ready_configs()["quick"], settings)[0]))
    before = play_match(untrained, load("greedy"), Rules(), 200, 0).margin
    finished = casino("train", "quick", *sets(*settings))
    after = play_match(load("runs/quick"), load("greedy"), Rules(), 200, 0).margin
    assert before.mean < 0
    assert after.mean - after.half_width > 2
    assert re.search(r"against greedy +\+\d\.\d\d ± \d\.\d\d", finished.out)

    make = finished.out.splitlines()[-1].strip()  # the command that the run printed
    code = f"""
import gymnasium
env = {make}
_, info = env.reset(seed=0)
over = False
while not over:
    *_, over, _, info = env.step(info["action_mask"].argmax())
assert not info["illegal_action"] and info["points"].sum() >= 8
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_run_folder_and_its_logs():
    train_tiny("run", "snapshot_every=256", "rules=mzansi")
    assert [path.name for path in sorted(Path("run/snapshots").iterdir())] == [
        "000000000256.safetensors",
        "000000000512.safetensors",
    ]
    assert load("run/snapshots/000000000256.safetensors").trained_on == Rules.preset("mzansi")
    stored = load_config(Path("run/config.yaml"))[0]
    assert (stored.rules, stored.sections["ppo"]["games"]) == (Rules.preset("mzansi"), "32")
    logged = scalars("run")
    for name in ("loss/policy", "loss/value", "policy/entropy", "policy/kl", "play/sweeps"):
        assert [event.step for event in logged[name]] == [256, 512]
    assert {"value/explained_variance", "margin/random"} <= set(logged)
    assert [event.step for event in logged["margin/greedy"]] == [0, 512]
    for name in ("play/builds", "play/steals", "speed/decisions_per_second"):
        assert logged[name][-1].value > 0


@pytest.mark.parametrize("name", sorted(ready_configs()))
def test_every_ready_config_trains_under_its_own_rules(name):
    train_tiny("run", "evaluation.times=0", "network.widths=[8]", config=name)
    preset = "classic" if name in ("quick", "gpu", "match") else name
    assert load("./run").trained_on == Rules.preset(preset)


@pytest.mark.parametrize("rules", ["classic:players=3", "royal:players=4", "mzansi:players=4"])
def test_more_players_train_against_a_mix_of_opponents(rules):
    train_tiny("first", f"rules={rules}")
    mix = ("opponents.greedy=1", "opponents../first=1", "opponents.mcts:simulations=2=0.1")
    train_tiny("second", f"rules={rules}", *mix)
    opponents = load_config(Path("second/config.yaml"))[0].opponents
    assert opponents == {"self": 1, "greedy": 1, "./first": 1, "mcts:simulations=2": 0.1}
    assert not same_weights(weights("first"), weights("second"))


def test_the_seed_fixes_the_model():
    for out, seed in (("a", 1), ("b", 1), ("c", 2)):
        train_tiny(out, f"seed={seed}")
    assert same_weights(weights("a"), weights("b"))
    assert not same_weights(weights("a"), weights("c"))


def test_a_run_is_never_overwritten():
    assert casino("train", "quick", *sets(*TINY)).status == 0
    before = files("runs/quick")
    assert "runs/quick-2" in casino("train", "quick", *sets(*TINY)).out
    refused = casino("train", "quick", "--out", "runs/quick", *sets(*TINY))
    assert refused.status == 2 and "--resume" in refused.err
    assert files("runs/quick") == before
    assert "runs/quick-2" in casino("train", "quick", "--resume").out


def test_resuming_goes_on_with_the_same_optimizer_and_one_curve():
    train_tiny("run")
    before = weights("run")
    assert "spent its budget" in casino("train", "quick", "--out", "run", "--resume").out
    assert same_weights(before, weights("run"))
    assert casino("train", "run", "--resume", "--set", "budget.decisions=1024").status == 0
    assert checkpoint("run").training["decisions"] == 1024
    assert checkpoint("run").extra["state.adam.step.network.head.weight"] == 4
    assert [event.step for event in scalars("run")["loss/policy"]] == [256, 512, 768, 1024]


@pytest.mark.parametrize(
    "change",
    [
        "rules=danish",
        "rules_mix=danish",
        "network.hidden=[8]",
        "algorithm=dmc",
        "start_from=pretrained",
    ],
)
def test_resuming_cannot_change_the_game_or_the_network(change):
    train_tiny("run")
    before = files("run")
    refused = casino("train", "run", "--resume", "--set", change)
    assert refused.status == 2 and "A resumed run keeps its" in refused.err
    assert files("run") == before


def test_one_run_at_a_time_writes_to_a_folder():
    train_tiny("run")
    with RunFolder(Path("run")).locked():
        assert "Another command is running" in casino("train", "run", "--resume").err


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_running_process_keeps_its_folder_to_itself_and_ctrl_c_saves_and_stops_it():
    settings = sets(*TINY[1:], "budget.seconds=600", "snapshot_every=256")
    command = [sys.executable, ROOT / "train.py", "quick", "--out", "run", *settings]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        while run.poll() is None and not Path("run/snapshots").exists():
            time.sleep(0.05)
        second = casino("train", "run", "--resume")
        run.send_signal(signal.SIGINT)
        out, err = run.communicate()
    assert second.status == 2 and "Another command is running" in second.err
    assert run.returncode == 130 and "Traceback" not in err
    decisions = checkpoint("run").training["decisions"]
    assert decisions > 0 and f"{decisions:,} decisions" in out and "run --resume" in out


def test_a_loss_that_is_no_number_stops_and_keeps_the_checkpoint(monkeypatch):
    train_tiny("run")
    before = weights("run")
    monkeypatch.setattr(ppo, "_SEAT_WEIGHTS", [float("nan")] * 4)
    stopped = casino("train", "run", "--resume", "--set", "budget.decisions=1024")
    assert stopped.status == 2 and "no longer a number" in stopped.err
    assert same_weights(before, weights("run"))


def test_start_from_takes_a_models_network_and_weights():
    train_tiny("first", "network.hidden=[8]")
    train_tiny("second", "start_from=./first", "ppo.learning_rate=0")
    assert same_weights(weights("first"), weights("second"))


def test_start_from_can_gain_later_afterstates_and_never_lose_them():
    train_tiny("first", "network.widths=[8]")
    later = "network.widths=[8]", "network.afterstates_version=2", "start_from=./first"
    train_tiny("same", *later, "ppo.learning_rate=0")
    train_tiny("wider", *later)
    game = game_at("5S,9H/9C,JD", "5D,AH")
    assert load("./same").move_values(game) == pytest.approx(load("./first").move_values(game))
    known = weights("first")["network.further.weight"].shape[1]
    assert weights("wider")["network.further.weight"][:, known:].any()
    refused = casino("train", "first/config.yaml", "--out", "back", "--set", "start_from=./wider")
    assert refused.status == 2 and "with afterstates_version 2 and not 1" in refused.err


def test_a_custom_network_trains_and_loads_only_when_trusted():
    custom = f"network.custom={ROOT / 'examples' / 'custom_network.py'}:MLP"
    assert "run:trust=true" in train_tiny("run", custom, "network.options.width=8").out
    with pytest.raises(CasinoError, match="trust=true"):
        load("./run")
    agent, game = load("./run:trust=true"), Game(seed=0)
    assert weights("run")["network.values.weight"].shape[1] == 8
    assert agent.choose(game) in game.legal_moves()
    assert casino("train", "run", "--resume", "--trust", *sets("budget.decisions=768")).status == 0


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("class Net: pass", "subclass of torch.nn.Module"),
        ("class Net(nn.Module): pass", "names no `inputs`"),
        ("class Net(nn.PReLU): inputs = ['previews']", "custom network failed"),
        (
            "class Net(nn.PReLU):\n inputs = ['previews']\n def forward(s, p, g, a): return p, p",
            "logits of shape",
        ),
        ("class Net(nn.Linear): inputs = ['previews']", "Making the network Net failed"),
    ],
)
def test_a_wrong_custom_network_is_refused_before_any_folder_is_made(body, message):
    Path("net.py").write_text(f"from torch import nn\n{body}\n")
    refused = casino("train", "quick", "--set", "network.custom=net.py:Net")
    assert refused.status == 2 and message in refused.err
    assert not Path("runs").exists()


def test_the_critic_and_the_magnet_change_training_and_resume_but_stay_out_of_the_model():
    train_tiny("plain")
    for name, setting in (("critic", "ppo.critic=all_hands"), ("magnet", "ppo.magnet=1")):
        train_tiny(name, setting)
        assert not same_weights(weights("plain"), weights(name))
        assert weights(name).keys() == weights("plain").keys()
        stored = read_checkpoint(Path(name) / "checkpoint.safetensors")
        resumed = Learner(load_config(Path(name) / "config.yaml")[0], stored).algorithm.state_dict()
        assert any(key.startswith(name) for key in resumed)
        assert same_weights(resumed, stored.tensors(safetensors.torch.load)[0])


def test_a_league_is_rated_keeps_its_size_and_survives_a_resume():
    train_tiny("run", "opponents.league=1", "snapshot_every=256", "league={size: 2, decks: 4}")
    assert casino("train", "run", "--resume", "--set", "budget.decisions=768").status == 0
    logged = scalars("run")
    members = {tag: [e.step for e in logged[tag]] for tag in logged if "league_members" in tag}
    assert list(members.values()) == [[256, 512], [512, 768], [768]]
    assert logged["league/newest"][-1].value == logged["league_members/000000000768"][0].value
    assert "snapshot_every" in casino("train", "quick", "--set", "opponents=league").err


def test_a_model_trained_on_a_mix_knows_all_its_rules(recwarn):
    train_tiny("run", "rules_mix=[classic, Kasino]", "rules_mix.mzansi:players=4=2")
    for rules in ("classic", "danish", "mzansi:players=4"):
        load("./run", rules)
    assert not recwarn
    load("./run", "royal")
    assert len(recwarn) == 1


def test_evaluation_is_not_charged_to_the_budget(monkeypatch):
    now = [0.0]

    def passing(seconds, function):
        def timed(*arguments):
            now[0] += seconds
            return function(*arguments)

        return timed

    monkeypatch.setattr(loop, "perf_counter", lambda: now[0])
    monkeypatch.setattr(Learner, "learn", passing(1, Learner.learn))
    monkeypatch.setattr(measures, "margins", passing(100, measures.margins))
    assert (
        casino("train", "quick", *sets(*TINY[1:], "budget.seconds=4", "evaluation.times=4")).status
        == 0
    )
    assert read_model("runs/quick").training["updates"] == 4


def test_resuming_a_config_takes_its_own_newest_run():
    for name in ("exp", "exp-2"):
        Path(f"{name}.yaml").write_text("seed: 1")
        assert casino("train", f"{name}.yaml", *sets(*TINY)).status == 0
    assert "runs/exp/model" in casino("train", "exp.yaml", "--resume").out
    assert casino("train", "runs/exp/config.yaml", "--resume").status == 0
    for arguments, message in (
        (["runs/exp"], "Add --resume"),
        (["runs/exp", "--resume", "--out", "runs/exp-2"], "its own folder"),
        (["nonsense", "--resume", "--out", "runs/exp"], "no config or run"),
    ):
        assert message in casino("train", *arguments).err
    Path("runs/exp/checkpoint.safetensors").write_bytes(b"")
    assert "start_from=FOLDER" in casino("train", "runs/exp", "--resume").err


def test_a_custom_networks_code_can_move():
    Path("a").mkdir()
    Path("a/net.py").write_text((ROOT / "examples" / "custom_network.py").read_text())
    train_tiny("a/run", "network.custom=a/net.py:MLP", "network.options.width=4")
    Path("a").rename("b")
    assert load("b/run:network=b/net.py:MLP").choose(Game(seed=0))
    moved = sets("network.custom=b/net.py:MLP", "budget.decisions=768")
    assert casino("train", "b/run", "--resume", *moved).status == 0
    assert load("b/run:trust=true").code.endswith("net.py:MLP")


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_custom_network_goes_along_with_its_project(move):
    Path("a").mkdir()
    shutil.copy(ROOT / "examples" / "custom_network.py", "a/net.py")
    train_tiny("a/runs/one", "network.custom=a/net.py:MLP", "network.options.width=4")
    move("a", "b")
    code = f"{Path('b/net.py').absolute()}:MLP"
    assert load("b/runs/one:trust=true").code == code
    for more in ((), sets("budget.decisions=768"), ()):
        assert casino("train", "b/runs/one", "--resume", "--trust", *more).status == 0
        assert load_config(Path("b/runs/one/config.yaml"))[0].network.custom == code
    if Path("a").exists():  # code that is named is the code that runs
        named = load("b/runs/one:network=a/net.py:MLP").code
        assert named == f"{Path('a/net.py').absolute()}:MLP"
    alone = shutil.copy("b/runs/one/model.safetensors", ".")
    assert load(f"{alone}:trust=true").code == code


@pytest.mark.parametrize("name", ["checkpoint", "model"])
def test_a_zeroed_block_is_noticed(name):
    train_tiny("run")
    path = Path(f"run/{name}.safetensors")
    data = bytearray(path.read_bytes())
    start = data.index(weights("run")["network.basic.weight"].numpy().tobytes())
    data[start : start + 4096] = bytes(4096)
    path.write_bytes(data)
    with pytest.raises(CasinoError, match="damaged"):
        load(path)


def test_a_bot_that_raises_is_found_before_any_folder_is_made():
    Path("bad.py").write_text("class Bot:\n def choose(self, view): raise KeyError('oops')\n")
    refused = casino("train", "quick", "--set", "evaluation.baselines=bad.py:Bot")
    assert refused.status == 2 and "failed to play. KeyError: 'oops'" in refused.err
    assert not Path("runs").exists()
