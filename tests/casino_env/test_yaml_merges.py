"""YAML's merge key gives what PyYAML gives, within the limits, and errors keep their lines."""

import pytest
import yaml

from casino_env import CasinoError
from casino_env.support.yaml_files import parse_yaml

SHARED = """\
first: &first {a: one, b: one, deep: {x: one}}
second: &second
  <<: *first
  b: two
  c: two
third: &third {a: three, d: three}
"""


@pytest.mark.parametrize(
    "text",
    [
        "own: {<<: *first, b: own}",
        "own: {deep: {y: own}, <<: *second}",
        "own: {<<: [*third, *second]}",
        "own: [{<<: {a: inline}}, {'<<': quoted}]",
        "<<: *second",
    ],
)
def test_a_merge_means_what_it_does_to_pyyaml(text):
    assert parse_yaml(SHARED + text, "f").data == yaml.safe_load(SHARED + text)


def test_a_setting_is_blamed_on_the_line_that_gave_it():
    document = parse_yaml(SHARED + "own:\n  c: own\n  <<: [*second, *third]", "f")
    assert [document.place(("own", key)) for key in "abcd"] == [
        f"f, line {n}" for n in (1, 4, 8, 6)
    ]


def test_bad_and_endless_merges_are_refused():
    levels = (f"l{n + 1}: &l{n + 1} {{<<: [{f'*l{n}, ' * 20}]}}" for n in range(10))
    for text, cause in {
        "a: b\n<<: first": "line 2: `<<` merges settings",
        "<<: [[{a: b}]]": "`<<` merges settings",
        "a: &a {<<: *a}": "expands to more than",
        "\n".join(["l0: &l0 {}", *levels]): "expands to more than",
        "{<<: {a: b}, a: c, a: d}": "given twice",
    }.items():
        with pytest.raises(CasinoError, match=cause):
            parse_yaml(text, "f")
