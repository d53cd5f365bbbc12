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


def version_1(quota):
    return {"cpu/cpu.cfs_quota_us": quota, "cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "250000 100000\n"}, 3),
        ("0::/", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/", {"cpu.max": "max 100000\n"}, 16),
        ("0::/", {"cpu.max": "6400000 100000\n"}, 16),
        ("0::/job/step", {"job/cpu.max": "400000 100000", "job/step/cpu.max": "max 100000"}, 4),
        ("3:cpuset:/\n2:cpu,cpuacct:/docker/f00", version_1("200000\n"), 2),
        ("2:cpu,cpuacct:/", version_1("-1\n"), 16),
        ("nonsense", {}, 16),
    ],
)
def test_usable_cores_respect_a_quota(membership, files, expected, tmp_path, monkeypatch):
    for name, text in (files | {"cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cores, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    assert cores.usable_cores() == expected
