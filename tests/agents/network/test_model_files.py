import json
import os
import pickle
import shutil
import warnings
from collections import Counter

import gymnasium
import numpy as np
import pytest
import safetensors
import safetensors.torch
import torch

from casino_agents import load
from casino_agents.network.pytorch.kinds import AfterstateNetwork
from casino_agents.network.pytorch.saving import write_network
from casino_agents.shipped import model_for
from casino_agents.storage import files as storage
from casino_agents.storage.models import read_model
from casino_agents.storage.networks import NetworkSettings, drop_other_kinds
from casino_env import CasinoError, CasinoWarning, Game, Rules, SelfPlayEnv
from tests.helpers.command_line import casino
from tests.helpers.paths import DATA, RELEASE_2

# A run as format version 1 stored it, and what its model answered then. Never make these again:
# if a test fails, users' stored models have changed their play.
RUN = DATA / "run-v1"
MODEL = RUN / "model.safetensors"
RECORDED = [json.loads(line) for line in (RUN / "outputs.jsonl").read_text().splitlines()]


def outputs(model, case):
    """The model's answer after some actions from a position, which give it a history too."""
    env = SelfPlayEnv(1, rules=case["rules"], strict=True)
    env.reset(options={"position": case["position"]})
    for action in case["actions"]:
        env.step([action])
    legal, (probabilities, values) = env.previews().actions, model.evaluate(env.views())
    return legal.tolist(), np.log(probabilities[0, legal]), values[0]


@pytest.mark.filterwarnings("ignore:The model")
def test_the_committed_model_gives_its_recorded_outputs():
    model = load(MODEL)
    for case in RECORDED:
        legal, log_probs, values = outputs(model, case)
        assert legal == case["legal"]
        np.testing.assert_allclose(log_probs, case["log_probs"], atol=1e-4)
        np.testing.assert_allclose(values, case["values"][: len(values)], atol=1e-4)


def test_the_committed_run_resumes(tmp_path):
    shutil.copytree(RUN, tmp_path / "run")
    finished = casino("train", tmp_path / "run", "--resume", "--set", "budget.decisions=21000")
    assert finished.status == 0 and "Resuming" in finished.out


def test_the_file_alone_loads_without_unpickling(tmp_path, monkeypatch):
    path = shutil.copy(MODEL, tmp_path / "my módel, v=2")
    game = Game(seed=0)
    load(RUN).choose(game)  # Numba unpickles its own cache
    for module, name in ((pickle, "load"), (pickle, "loads"), (torch, "load")):
        monkeypatch.delattr(module, name)
    assert load(str(path)).choose(game) == load(RUN).choose(game)


def rewritten(tmp_path, tensors=None, **changes):
    with safetensors.safe_open(MODEL, "pt") as file:
        metadata = file.metadata() | changes
    path = tmp_path / "changed.safetensors"
    safetensors.torch.save_file(
        safetensors.torch.load_file(MODEL) | (tensors or {}), path, metadata
    )
    return path


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"format": "pt"}, "not a Casino model"),
        ({"format_version": "4"}, "Upgrade casino-env"),
        ({"afterstates_version": "4"}, "Upgrade casino-env"),
        ({"encoding_version": "2"}, "Upgrade casino-env"),
        ({"rules": "[" * 5000}, "metadata is damaged"),
        ({"rules": '"some/file.yaml"'}, "metadata is damaged"),
        ({"network": '{"hidden": [7]}'}, "do not fit"),
        ({"network": '{"kind": "afterstates"}'}, "do not fit"),
        ({"network": '{"kind": "lattice"}'}, "lattice"),
        ({"network": '{"hidden": [1000000000]}'}, "at most 4,096"),
        ({"tensors": {"network.logit.bias": torch.tensor([float("nan")])}}, "not numbers"),
    ],
)
def test_a_foreign_damaged_or_newer_model_is_refused(tmp_path, changes, expected):
    with pytest.raises(CasinoError, match=expected) as refusal:
        load(rewritten(tmp_path, **changes))
    assert "changed.safetensors" in str(refusal.value)


def test_a_model_cannot_make_us_import_code(tmp_path):
    code, mark = tmp_path / "net.py", tmp_path / "ran"
    code.write_text(f"open({str(mark)!r}, 'w').close()")
    with pytest.raises(CasinoError, match="trust=true"):
        load(rewritten(tmp_path, network=json.dumps({"custom": f"{code}:Net"})))
    assert not mark.exists()


@pytest.mark.parametrize("keep", [0, 5, 200, -1])
def test_a_truncated_model_is_refused(tmp_path, keep):
    (tmp_path / "cut").write_bytes(MODEL.read_bytes()[:keep])
    with pytest.raises(CasinoError, match="truncated"):
        load(tmp_path / "cut")


def test_one_changed_bit_of_a_weight_is_noticed(tmp_path):
    data = bytearray(model_for(Rules()).read_bytes())
    data[-999] ^= 1
    (tmp_path / "flipped").write_bytes(data)
    with pytest.raises(CasinoError, match="damaged"):
        load(tmp_path / "flipped")


@pytest.mark.parametrize(
    ("run", "kind"),
    [("plain", "afterstates"), ("previews", "previews"), ("custom-no-inputs", "custom")],
)
def test_an_older_file_gets_its_kind_and_says_what_code_it_needs(run, kind):
    model = read_model(RELEASE_2 / run)
    files = [code.rpartition(":")[0] for code in model.code]
    assert model.settings.kind == kind
    assert files == [str(RELEASE_2 / "networks.py")] * (kind == "custom")


def test_a_built_in_network_takes_no_code():
    with pytest.raises(CasinoError, match="takes no network="):
        load(f"{RUN}:network=net.py:Net")


def test_a_checkpoint_keeps_tensors_of_any_type_and_value(tmp_path):
    extra = {"best": torch.tensor(-torch.inf), "rough": torch.ones(3, dtype=torch.bfloat16)}
    write_network(tmp_path / "file", AfterstateNetwork([4]).bfloat16(), [Rules()], {}, extra)
    stored = safetensors.torch.load(read_model(tmp_path / "file").data)
    torch.testing.assert_close({name: stored[f"extra.{name}"] for name in extra}, extra)
    assert load(tmp_path / "file").appraiser.compiled


def test_a_save_in_the_middle_of_a_read_does_not_mix_two_models(tmp_path, monkeypatch):
    path, newer, safe_open = tmp_path / "model", tmp_path / "newer", safetensors.safe_open
    for file, width in ((path, 4), (newer, 5)):
        write_network(file, AfterstateNetwork([width]), [Rules()], {})

    def saving_first(*arguments):
        if newer.exists():
            newer.replace(path)
        return safe_open(*arguments)

    monkeypatch.setattr(safetensors, "safe_open", saving_first)
    model = read_model(path)
    assert model.settings.widths == (5,) and model.data == path.read_bytes()


@pytest.mark.parametrize(
    ("given", "kind"),
    [
        ({}, "afterstates"),
        ({"custom": None, "options": {}, "widths": [8]}, "afterstates"),
        ({"action_hidden": [8]}, "previews"),
        ({"kind": "Previews"}, "previews"),
        ({"options": {"a": 1}, "custom": "lab:Net"}, "custom"),
    ],
)
def test_a_key_implies_its_kind(given, kind):
    settings = NetworkSettings.parse(given)
    assert settings.model_dump()["kind"] == kind
    assert NetworkSettings.parse(settings.model_dump()) == settings


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"widths": [8], "hidden": [8]}, "keys of one kind"),
        ({"kind": "previews", "custom": "lab:Net"}, "keys of one kind"),
        ({"kind": "custom"}, "needs its class"),
        ({"options": {"a": 1}}, "needs its class"),
    ],
)
def test_keys_that_make_no_network_are_refused(given, words):
    with pytest.raises(CasinoError, match=words):
        NetworkSettings.parse(given)


def test_a_new_kind_replaces_the_keys_of_the_old():
    network = {"kind": "afterstates", "widths": [8], "hidden": [4]}
    drop_other_kinds(network, ["hidden"])
    assert network == {"hidden": [4]}
    network |= {"action_hidden": [2]}
    drop_other_kinds(network, ["action_hidden"])
    assert network == {"hidden": [4], "action_hidden": [2]}


def test_other_files_and_folders_are_refused(tmp_path):
    with pytest.raises(CasinoError, match="holds no model"):
        load(tmp_path)
    (tmp_path / "pickle").write_bytes(pickle.dumps(list(range(99))))
    with pytest.raises(CasinoError, match="not a safetensors file"):
        load(tmp_path / "pickle")


def test_under_other_rules_a_model_plays_with_one_warning():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        env = gymnasium.make("Casino-v0", rules="mzansi:players=4", opponent=RUN)
        _, info = env.reset(seed=0)
        for _ in range(5):
            info = env.step(info["action_mask"].argmax())[-1]
    assert [warning.category for warning in caught] == [CasinoWarning]
    assert "trained on classic, not on mzansi:players=4" in str(caught[0].message)


def test_a_model_plays_its_likeliest_move_unless_given_a_temperature():
    game = Game(seed=3)
    assert len({load(RUN, seed=seed).choose(game) for seed in range(5)}) == 1
    hot = load(f"{RUN}:temperature=100", seed=0)
    assert len(Counter(hot.choose(game) for _ in range(50))) > 2


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        storage.write_atomically(path, b"new")
    assert [(p, p.read_bytes()) for p in tmp_path.iterdir()] == [(path, b"old")]
