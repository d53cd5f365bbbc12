"""The built-in agents in worker processes, and how many cores there are for those."""

import os
import signal
import subprocess
import sys

import pytest

from casino_agents.support import cores
from tests.helpers.paths import ROOT


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_agents_answer_in_workers_whatever_the_parent_did(tmp_path):
    cases = ["fork:pool", "fork:async_env", "fork:subproc_env", "forkserver:subproc_env"]
    cases += ["spawn:pool"]
    plain = {name: value for name, value in os.environ.items() if "_THREADS" not in name}
    with subprocess.Popen(
        [sys.executable, "-m", "tests.helpers.workers", *cases],
        cwd=tmp_path,
        env=plain | {"PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as parent:
        try:
            assert parent.communicate(timeout=600)[0].split() == cases
        finally:
            if parent.poll() is None:
                os.killpg(parent.pid, signal.SIGKILL)
    assert parent.returncode == 0


def test_usable_cores_heed_affinity(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 16)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {3}, raising=False)
    assert cores.usable_cores() == 1
