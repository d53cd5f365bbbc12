import subprocess
import sys

import pytest

from casino_env import Rules
from tests.helpers.command_line import casino


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["--help"], ["train", "--help"], ["evaluate", "--help"]])
def test_help_imports_nothing_slow(arguments):
    code = f"""
import sys
from casino_agents.cli import main
try:
    main({arguments})
except SystemExit as stop:
    assert stop.code == 0
assert not {{"numpy", "numba", "torch", "gymnasium"}} & set(sys.modules)
"""
    shown = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True)
    assert "Usage: casino" in shown.stdout


def test_rules_lists_the_presets_and_prints_a_file_that_loads(tmp_path):
    rows = [line.split() for line in casino("rules").out.splitlines()]
    presets = ["classic", "common", "danish", "royal", "mzansi", "mini8", "mini10", "mini12"]
    assert ["option", *presets] in rows
    assert ["deck", "52", "52", "52", "52", "40", "8", "10", "12"] in rows
    (tmp_path / "my.yaml").write_text(casino("rules", "khaCno:players=4").out)
    assert Rules.load(tmp_path / "my.yaml") == Rules.preset("mzansi", players=4)


def test_agents_lists_each_with_its_settings():
    out = casino("agents").out
    assert {"random", "greedy", "mcts", "model:PATH", "sb3:PATH"} <= set(out.split())
    assert "simulations, seconds" in out and "Not available" not in out
