"""The API reference has every public name, and each has a docstring that names its arguments."""

import re

import griffe
import pytest
import yaml

import casino_agents
import casino_env
from tests.helpers.paths import ROOT

PAGES = "\n".join(page.read_text("utf-8") for page in sorted(ROOT.glob("docs/api/*.md")))
# Each name, with the options that its page gives it.
ENTRIES = {
    name: (yaml.safe_load(settings) or {}).get("options", {})
    for name, settings in re.findall(r"^::: (\S+)\n((?: +.*\n)*)", PAGES, re.M)
}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """Both packages, read as `make docs` reads them."""
    folder = tmp_path_factory.mktemp("sources")
    (folder / "casino_agents").symlink_to(ROOT / "agents")
    loader = griffe.GriffeLoader(search_paths=[ROOT, folder], allow_inspection=False)
    for package in ("casino_env", "casino_agents"):
        loader.load(package, try_relative_path=False)
    return loader.modules_collection


def gaps(shown, made_by_users):
    if not shown.docstring:
        return [f"{shown.path} has no docstring"]
    text, function = shown.docstring.value, shown
    if shown.is_class:
        function = shown.members.get("__init__")
        if not (made_by_users and function and function.lineno):  # a dataclass's has no source
            return []
        text += function.docstring.value if function.docstring else ""
    names = [p.name for p in function.parameters] if function.is_function else []
    missing = [n for n in names if n not in ("self", "cls") and not re.search(rf"\b{n}\b", text)]
    return [f"{shown.path} does not explain {', '.join(missing)}"] if missing else []


def members(shown, listed):
    """Its methods and properties. Plain attributes are described in the class's own docstring."""
    if not shown.is_class or listed is False:
        return []
    names = listed or [name for name in shown.all_members if not name.startswith("_")]
    found = (shown.all_members[name] for name in names)
    return [member for member in found if member.is_function or "property" in member.labels]


def test_the_reference_has_every_exported_name():
    exported = {f"{p.__name__}.{name}" for p in (casino_env, casino_agents) for name in p.__all__}
    assert not exported - set(ENTRIES), "Add these to a page in docs/api."


@pytest.mark.parametrize("name", ENTRIES)
def test_a_name_in_the_reference_is_documented(name, sources):
    shown, options = sources[name], ENTRIES[name]
    parts = (shown, *members(shown, options.get("members")))
    found = [gap for p in parts for gap in gaps(p, options.get("merge_init_into_class", True))]
    assert not found, "; ".join(found)
