"""Playing the default kind of network neither needs torch nor imports it."""

import os
import subprocess
import sys

import pytest

from tests.helpers.paths import RELEASE_2

PLAYING = """
import sys

import gymnasium
import pytest

import casino_agents
from casino_agents import evaluate, load
from casino_agents.cli import main, table_setup
from casino_env import CasinoError, Game

run = sys.argv[1]
for spec in ("pretrained:temperature=1", "champion:simulations=8", f"search:model={run}"):
    assert load(spec).move_values(Game(seed=0))
env = gymnasium.make("Casino-v0", opponent=run)
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
evaluate(["pretrained", run], deals=4, workers=1, out="results")
lobby = table_setup.open_lobby(["champion"], None, 0)
assert table_setup.models_to_ask([run], lobby.rules)[run](lobby.rules, 0).move_values(Game(seed=0))
with pytest.raises(SystemExit, match="0"):
    main(["advise", "hand=3H,8S table=5D", "--samples", "2", "--agent", "pretrained"])
    sys.exit(0)
assert not sys.modules.get("torch") and not hasattr(sys, "torch_was_asked_for")

for needs_torch in (
    lambda: load("pretrained:version=1"),
    lambda: casino_agents.save_model,
    lambda: casino_agents.AfterstateNetwork,
):
    with pytest.raises(CasinoError, match="needs torch.*pip install"):
        needs_torch()
"""
ABSENT = """
import sys
sys.torch_was_asked_for = True
raise ModuleNotFoundError("No module named 'torch'", name="torch")
"""


@pytest.mark.slow
def test_models_play_everywhere_and_what_needs_torch_says_so(tmp_path):
    (tmp_path / "torch.py").write_text(ABSENT)
    command = [sys.executable, "-c", PLAYING, str(RELEASE_2 / "plain")]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    finished = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
