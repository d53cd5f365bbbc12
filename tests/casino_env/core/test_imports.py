"""What importing does, and the cache of compiled kernels. Each runs in a process of its own."""

import os
import subprocess
import sys

import pytest

from tests.helpers.paths import ROOT


def python(code, folder, **variables):
    return subprocess.run(
        [sys.executable, "-B", "-c", code],
        cwd=folder,
        env=os.environ | variables,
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


CALLEE = "from casino_env.core.compiler.jit import inner\n@inner\ndef number():\n    return {}\n"
CALLER = (
    "from casino_env.core.compiler.jit import kernel\nfrom callee import number\n"
    "@kernel\ndef call():\n    return number()\n"
)
CALL = "from caller import call; print(call(), sum(call.stats.cache_hits.values()))"


@pytest.mark.slow
def test_editing_a_callee_changes_its_cached_caller(tmp_path):
    def call(number):
        (tmp_path / "callee.py").write_text(CALLEE.format(number), encoding="utf-8")
        result = python(CALL, tmp_path, CASINO_CACHE_DIR=str(tmp_path / "cache"))
        return result.stdout.strip(), "compiling" in result.stderr

    (tmp_path / "caller.py").write_text(CALLER, encoding="utf-8")
    assert [call(1), call(1), call(2)] == [("1 0", True), ("1 1", False), ("2 0", True)]


@pytest.mark.slow
def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(1), encoding="utf-8")
    (tmp_path / "caller.py").write_text(CALLER, encoding="utf-8")
    result = python(CALL, tmp_path, CASINO_CACHE_DIR=str(tmp_path / "caller.py" / "cache"))
    assert result.stdout.strip() == "1 0" and "CASINO_CACHE_DIR" in result.stderr
