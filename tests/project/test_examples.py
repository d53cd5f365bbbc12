"""Runs every example as its reader would: as a script, from a folder of their own."""

import os
import subprocess
import sys

import pytest

from tests.helpers.paths import ROOT

pytestmark = pytest.mark.slow

EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
NEEDS = {
    "openspiel_ismcts": "pyspiel",
    "pettingzoo_selfplay": "pettingzoo",
    "record_video": "moviepy",
    "sb3_training": "sb3_contrib",
}
SHORTER = {"sb3_training": ["8192"]}
WRITES = {"record_video": "videos/rl-video-episode-0.mp4", "sb3_training": "casino_ppo.zip"}


def run_example(script, folder):
    if script.stem in NEEDS:
        pytest.importorskip(NEEDS[script.stem])
    finished = subprocess.run(
        [sys.executable, script, *SHORTER.get(script.stem, ())],
        cwd=folder,
        env=os.environ | {"PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert finished.returncode == 0, finished.stderr
    assert "CasinoWarning" not in finished.stderr
    if script.stem in WRITES:
        assert (folder / WRITES[script.stem]).stat().st_size > 10_000


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda script: script.stem)
def test_an_example_runs(script, tmp_path):
    run_example(script, tmp_path)
