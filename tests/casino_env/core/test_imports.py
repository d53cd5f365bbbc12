"""What importing does: each test runs in a process of its own."""

import subprocess
import sys

import pytest

from tests.helpers.paths import ROOT


def python(code, folder):
    return subprocess.run(
        [sys.executable, "-B", "-c", code],
        cwd=folder,
        capture_output=True,
        text=True,
    )


@pytest.mark.slow
def test_the_game_imports_neither_torch_nor_the_agents(tmp_path):
    code = "import casino_env, sys; print({'torch', 'casino_agents'} & set(sys.modules))"
    assert python(code, tmp_path).stdout.strip() == "set()"


def test_the_folder_cannot_be_imported_as_agents():
    result = python("import agents", ROOT)
    assert result.returncode and "import casino_agents" in result.stderr
