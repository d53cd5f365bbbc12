"""The reference tables in the docs say what the code does."""

import re

from casino_env import AFTERSTATE_3_SLICES, PREVIEW_SLICES, STATE_SLICES, Rules
from casino_env.core.options import DECLARED
from casino_env.rules import PRESETS, SMALL_PRESETS
from tests.helpers.paths import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_every_slice_is_documented_where_it_is():
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \| (\d+) \|", page("environments.md"), re.M)
    documented = [(name, slice(int(at), int(at) + int(size))) for name, at, size in rows]
    assert documented == [*STATE_SLICES.items(), *PREVIEW_SLICES.items()]


def test_every_slice_of_an_afterstate_is_documented_in_order():
    tables = re.findall(r"^\| Slices .*?\n\n", page("afterstates.md"), re.M | re.S)
    cells = re.findall(r"^\| (`.*?) \|", "".join(tables), re.M)
    assert re.findall(r"\w+", " ".join(cells)) == list(AFTERSTATE_3_SLICES)


def values_cell(option):
    if isinstance(option.default, str):
        return "; ".join(f"`{value}`: {words}" for value, words in option.choices.items())
    if isinstance(option.default, bool):
        return "true or false"
    return f"{option.low} to {option.high:,}"


def preset_cell(preset, name):
    two, four = (getattr(Rules.preset(preset, players=players), name) for players in (2, 4))
    if two == four or name == "players":
        return str(two).lower()
    return f"true with {2 if two else 4} players"


def options_table():
    names = [preset for preset in PRESETS if preset not in SMALL_PRESETS]
    rows = [["Option", "Meaning", "Values", *(f"`{preset}`" for preset in names)]]
    rows.append(["---"] * len(rows[0]))
    for name, option in DECLARED.items():
        presets = [preset_cell(preset, name) for preset in names]
        rows.append([f"`{name}`", option.meaning, values_cell(option), *presets])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def test_the_options_table_is_the_one_that_the_declarations_give():
    table = options_table()
    assert f"\n\n{table}\n\n" in page("rules.md"), f"docs/rules.md should have:\n\n{table}"
