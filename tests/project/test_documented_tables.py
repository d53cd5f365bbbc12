"""The reference tables in the docs say what the code does."""

import re

from casino_env import PREVIEW_SLICES, STATE_SLICES, Rules
from casino_env.rules import OPTIONS, PRESETS
from tests.helpers.paths import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_every_slice_is_documented_where_it_is():
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \| (\d+) \|", page("environments.md"), re.M)
    documented = [(name, slice(int(at), int(at) + int(size))) for name, at, size in rows]
    assert documented == [*STATE_SLICES.items(), *PREVIEW_SLICES.items()]


def test_the_options_table_gives_the_presets():
    table = page("rules.md").partition("### Options")[2]
    rows = re.findall(r"^\| `(\w+)` \|[^|]*\| (.*) \|$", table, re.M)[: len(OPTIONS)]
    assert tuple(option for option, _ in rows) == OPTIONS
    for option, cells in rows:
        for preset, cell in zip(PRESETS, cells.split(" | "), strict=True):
            value, *condition = cell.split()  # such as "true with 4 players"
            rules = Rules.preset(preset, players=condition[1] if condition else 2)
            assert str(getattr(rules, option)).lower() == value, (preset, option)
