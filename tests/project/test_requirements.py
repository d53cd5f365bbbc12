"""The pinned versions agree with the ranges in pyproject.toml."""

import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.helpers.paths import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
TOOLS = ("bench", "docs", "dev", "lint")  # the extras that are not for users
EXTRAS = [
    r for name, rs in PROJECT["optional-dependencies"].items() if name not in TOOLS for r in rs
]
INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}
OTHERS = [("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64"), ("win32", "AMD64")]


def required(lines, machine=None):
    found = [Requirement(line) for line in lines if not line.startswith("#")]
    return [r for r in found if machine is None or not r.marker or r.marker.evaluate(machine)]


def versions(requirements, operator):
    return {
        canonicalize_name(requirement.name): Version(bound.version)
        for requirement in requirements
        for bound in requirement.specifier
        if bound.operator == operator
    }


def pinned(name):
    return versions(required((ROOT / name).read_text("utf-8").splitlines()), "==")


def test_the_lowest_versions_are_the_lower_bounds():
    ours = required([*PROJECT["dependencies"], *EXTRAS])
    assert pinned("constraints-lowest.txt") == versions(ours, ">=")
    assert versions(ours, ">=").keys() == {canonicalize_name(r.name) for r in ours}


@pytest.mark.parametrize(("system", "processor"), OTHERS)
def test_torch_is_installed_wherever_it_has_a_wheel(system, processor):
    machine = {"sys_platform": system, "platform_machine": processor}
    ours, pins = required(PROJECT["dependencies"], machine), pinned("constraints.txt")
    assert "torch" in {r.name for r in ours}
    assert [r for r in ours if pins[canonicalize_name(r.name)] not in r.specifier] == []


def test_an_intel_mac_asks_only_for_what_has_a_wheel_there():
    ours = required(PROJECT["dependencies"], INTEL_MAC)
    assert "torch" not in {r.name for r in ours}
    assert not all("0.63" in r.specifier for r in ours if r.name == "numba")
