import shutil

import pytest


@pytest.fixture
def enter(tmp_path, monkeypatch):
    """Makes a copy of a release's files the current folder."""
    return lambda release: monkeypatch.chdir(shutil.copytree(release, tmp_path / "release"))
