"""Both packages, the citation and the changelog give the version in pyproject.toml."""

import re
import tomllib

import yaml

import casino_agents
import casino_env
from tests.helpers.paths import ROOT


def test_the_version_is_the_same_everywhere():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_bytes())
    assert casino_env.__version__ == casino_agents.__version__ == project["version"]
    newest = re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.M)
    assert citation["version"] == newest[1] == project["version"]
