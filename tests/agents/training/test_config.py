from pathlib import Path

import pytest

from casino_agents.storage.shipped import LATEST
from casino_agents.training.run.config import Config, find_config, ready_configs
from casino_agents.training.run.overrides import load_config
from casino_agents.training.run.sections import own_section
from casino_env import CasinoError, Rules
from tests.helpers.command_line import casino

CLEAN = """\
rules:
  preset: danish
  players: 3
budget:
  decisions: 1000000
ppo:
  learning_rate: 0.0003
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content, *overrides):
    Path("c.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return own_section(load_config(Path("c.yaml"), overrides)[0])[2]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("1000000", "1e6").replace("0.0003", "3e-4").replace("danish", "KASINO"),
        CLEAN.replace("1000000", "1_000_000")
        .replace("0.0003", '"3e-4"')
        .replace(": 3\n", ": '3'\n"),
    ],
)
def test_configs_as_people_save_them(content):
    config = read(content)
    assert config.rules == Rules.preset("danish", players=3)
    assert (config.budget.decisions, config.sections["ppo"]["learning_rate"]) == (1_000_000, 0.0003)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "ppo:\n  learning_rat: 1",
            "c.yaml, line 2: Unknown key 'learning_rat'. Did you mean 'lea",
        ),
        (
            "seed: 1\nlearning_rate: 1",
            "line 2: Unknown key 'learning_rate'. It belongs under 'ppo'",
        ),
        ("players: 3", "belongs under 'rules'"),
        ("seed: 1\nseed: 2", "line 2: 'seed' is given twice"),
        ("ppo:\n\tgames: 1", "line 2: YAML does not allow a tab"),
        ("seed: 0\nppo:\n  discount: 1.5", "line 3: discount must be at most 1"),
        ("ppo:\n  games: 2.5", "line 2: games must be a whole number"),
        ("ppo:\n  games:", "line 2: games has no value"),
        ("ppo: {games: 1e6, steps: 100}", "games times steps"),
        ("ppo: fast", "line 1: Expected settings"),
        ("budget: {}", "needs decisions or seconds"),
        ("rules: clasic", "Did you mean 'classic'?"),
        ("rules:\n  preset: royal\n  plyers: 3", "line 3: Unknown rule option 'plyers'"),
        ("network:\n  hidden: [64, 0]", "line 2: hidden must be at least 1"),
        ("device: tpu", "device must be auto, cpu"),
        ("device: cuda:99", "finds no device cuda:99"),
        (
            "opponents:\n  self: 1\n  gredy: 1",
            "line 3: Unknown agent 'gredy'. Did you mean 'greedy'",
        ),
        ("opponents: {self: 0}", "share above 0"),
        ("evaluation:\n  baselines: [runs/none]", "line 2: There is no model file"),
        ("start_from: greedy", "start_from must be a model"),
        ("version: 4\nfuture: 1", "Upgrade casino-env"),
        ("evalution: {times: 1}", "line 1: Unknown key 'evalution'. Did you mean 'evaluation'"),
        ("optimiser: {rate: 1}", "The algorithm's section is 'ppo'"),
        ("algorithm: dqn", "line 1: algorithm cannot be 'dqn'"),
        (
            "start_from: pretrained\nnetwork: {widths: [8]}",
            "line 2: start_from brings its own network, with widths [320, 128, 64] and not [8]",
        ),
        ("- 1", "not a set of settings"),
        ('"\\e[2J": 1', "'\\x1b[2J'"),
    ],
)
def test_a_bad_config_is_one_line_and_starts_nothing(content, expected):
    Path("c.yaml").write_text(content)
    finished = casino("train", "c.yaml")
    assert finished.status == 2
    assert expected in finished.err and finished.err.count("\n") == 1
    assert not Path("runs").exists()


def test_set_overrides_any_key():
    config = read(
        "rules: khaCno\nbudget: {seconds: 5}\nopponents: greedy",
        *("rules.players=4", "budget.decisions=1e4", "network.hidden=[8, 4]", "opponents.self=3"),
        *("evaluation.baselines=mcts:simulations=5", "snapshot_every=null"),
    )
    assert config.rules == Rules.preset("mzansi", players=4) and config.rules.partnerships
    assert (config.budget.decisions, config.budget.seconds) == (10_000, None)
    assert (config.network.hidden, config.opponents) == ((8, 4), {"greedy": 1, "self": 3})
    assert config.evaluation.baselines == {"mcts:simulations=5": "mcts:simulations=5"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["quick", "--set", "ppo.gmes=3"], "--set ppo.gmes: Unknown key 'gmes'"),
        (["quick", "--set", "seed"], "--set takes key=value"),
        (["quick", "--set", "seed="], "seed has no value"),
        (["quick", "--set", "rules.players=9"], "--set rules.players: players must be at most 4"),
        (["quick", "seed=1"], "write --set key=value"),
        (["quick", "--set", "opponents.mcts:simulations=50"], "lacks its share"),
        (["quick", "--set", "opponents=slef"], "Did you mean 'self'?"),
        (["quick", "--set", "network.hidden=[4096,4096,4096,4096,4096]"], "Make it smaller"),
        (["quick", "--set", "dmc.epsilon=0"], "--set dmc.epsilon: The algorithm is ppo"),
        (["quick", "--set", "algorithm=dmc", "ppo.games=8"], "does not read 'ppo'"),
        (["quick", "--send", "."], "--ray"),
        (["quik"], "Did you mean 'quick'?"),
        (["quick", "--resume"], "no run to resume"),
    ],
)
def test_bad_arguments(arguments, expected):
    finished = casino("train", *arguments)
    assert finished.status == 2 and expected in finished.err


def test_the_resolved_config_reads_back_the_same():
    config = read(CLEAN, "opponents=[self, 'my runs/é:temperature=1']")
    assert read(config.to_yaml()) == config


def test_quick_states_the_defaults_and_takes_larger_steps():
    quick = load_config(ready_configs()["quick"])[0]
    own = {"budget": quick.budget, "evaluation": quick.evaluation, "sections": quick.sections}
    assert quick == Config(**own)
    assert quick.sections["ppo"].keys() == {"minibatch", "learning_rate"}


def test_ready_configs_by_any_of_their_names():
    assert find_config("Kasino") == ready_configs()["danish"]


def test_a_config_without_a_version_is_of_the_newest():
    assert read("seed: 1") == read("version: 3\nseed: 1")
    assert read("seed: 1").network.kind == "afterstates"


def test_a_version_1_config_keeps_its_network_its_defaults_and_its_shipped_models():
    old = "version: 1\nppo: {entropy: 0.3}\nopponents: [self, pretrained]\n"
    config = read(old + "evaluation: {baselines: champion}")
    ppo = config.sections["ppo"]
    assert (config.network.hidden, config.network.widths) == ((128, 128), ())
    assert (ppo["games"], ppo["learning_rate"], ppo["entropy"]) == (512, 4e-3, 0.3)
    assert config.specs() == ["pretrained:version=1", "champion:version=1"]
    assert list(config.evaluation.baselines) == ["champion"]
    assert read(config.to_yaml()) == config
    assert read(old, "network.widths=[8]").network.widths == (8,)


def test_shipped_players_are_stored_with_their_version_and_keep_their_names():
    config = read("opponents: pretrained\nevaluation: {baselines: [greedy, pretrained]}")
    assert list(config.opponents) == [f"pretrained:version={LATEST}"]
    stored = config.model_dump()["evaluation"]["baselines"]
    assert stored == ["greedy", {"name": "pretrained", "agent": f"pretrained:version={LATEST}"}]


def test_a_key_is_heeded_even_if_its_section_is_set_after_it():
    assert read("seed: 1", "rules.players=4", "rules=mzansi").rules == Rules.load(
        "mzansi:players=4"
    )


@pytest.mark.parametrize("name", ready_configs())
def test_ready_configs_use_afterstates_unless_a_setting_asks_for_previews(name):
    usual = load_config(ready_configs()[name])[0].network
    assert (
        usual.widths
        and usual == load_config(ready_configs()[name], ["network.custom=null"])[0].network
    )
    network = load_config(ready_configs()[name], ["network.action_hidden=[8]"])[0].network
    assert (network.widths, network.hidden, network.action_hidden) == ((), (128, 128), (8,))
    with pytest.raises(CasinoError, match="Keep the keys of one kind"):
        load_config(ready_configs()[name], ["network.hidden=[8]", "network.widths=[8]"])
