"""Optional libraries stay optional."""

import importlib
import re
import subprocess
import sys
import zipfile

import pytest

from casino_agents import load
from casino_env import CasinoError

HEAVY = {"torch", "PIL", "pettingzoo", "stable_baselines3", "sb3_contrib", "pyspiel", "moviepy"}


@pytest.mark.slow
def test_the_engine_imports_no_extra_and_no_torch():
    code = (
        "import sys, gymnasium, casino_env, casino_agents.sb3_agent,"
        "casino_agents.openspiel_agent;"
        "env = gymnasium.make('Casino-v0', render_mode='ansi'); env.reset(); env.render();"
        "print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not HEAVY & set(modules.decode().split())


def install_command(extra):
    return re.escape(f'pip install ".[{extra}]"')


@pytest.mark.parametrize(
    ("library", "extra"),
    [("pettingzoo", "pettingzoo"), ("stable_baselines3", "sb3"), ("pyspiel", "openspiel")],
)
def test_an_adapter_without_its_library_gives_the_install_command(library, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"casino_env.envs.{extra}", raising=False)
    with pytest.raises(ImportError, match=install_command(extra)):
        importlib.import_module(f"casino_env.envs.{extra}")


def test_so_does_an_agent(monkeypatch, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("data", ""), archive.writestr("policy.pth", "")
    for library, extra, spec in (
        ("pyspiel", "openspiel", "openspiel"),
        ("sb3_contrib", "sb3", f"sb3:{tmp_path / 'model.zip'}"),
    ):
        monkeypatch.setitem(sys.modules, library, None)
        with pytest.raises(CasinoError, match=install_command(extra)):
            load(spec)
