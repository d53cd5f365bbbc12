"""`casino compile`."""

import importlib
import pkgutil
from pathlib import Path

import pytest

import casino_agents
import casino_env
from casino_env.core.compiler.cache import KernelCache
from tests.helpers.command_line import casino


def our_kernels():
    for package in (casino_env, casino_agents):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            source = Path(found.module_finder.find_spec(found.name).origin).read_bytes()
            if b"compiler.jit" in source:
                importlib.import_module(found.name)
    return [cache for cache in KernelCache.declared if cache.function.__module__[:7] == "casino_"]


@pytest.mark.slow
def test_it_compiles_every_kernel():
    """If this fails for a new kernel, have a job in `warm_up.py` use what calls it."""
    pytest.importorskip("pyspiel")  # two kernels are the adapter's alone
    finished = casino("compile")
    assert finished.status == 0, finished.err
    assert [cache.function for cache in our_kernels() if not cache.is_filled()] == []


def test_it_needs_a_folder_that_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CASINO_CACHE_DIR", str(tmp_path / "file" / "cache"))
    finished = casino("compile")
    assert finished.status == 2 and "Set CASINO_CACHE_DIR" in finished.err
