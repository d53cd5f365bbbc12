"""The parts that every report uses, and what a tournament's says of stored results."""

import csv
import html
import io
import re
import subprocess
import sys

import pytest

from casino_agents.arena.reports.page import html_report, render
from casino_agents.arena.reports.plots import Axis
from casino_agents.arena.reports.spreadsheet import csv_table, csv_text
from casino_agents.arena.reports.terminal import ProgressDisplay, Terminal, print_results
from casino_agents.arena.results import read_results
from tests.helpers.paths import DATA, RELEASE_2

HOSTILE = '"><script>[bold]:smile:{{ 7 * 7 }}\x1b[2J'
SPELLED = HOSTILE.replace("\x1b", "\\x1b")


def shown(results):
    """The terminal's words and the page's."""
    terminal = Terminal()
    with terminal.capture() as printed:
        print_results(results, terminal)
    page = html.unescape(re.sub("<.*?>", " ", html_report(results).partition("</h1>")[2]))
    return [" ".join(text.split()) for text in (printed.get(), page.replace("Warnings", "", 1))]


def test_forfeits_are_the_first_thing_said():
    for text in shown(read_results(DATA / "tournament-v1")):
        assert text.startswith("Forfeits change these margins heavily")
        assert text.index("GivesUp forfeited 8") < text.index("Round robin")
    assert all("heavily" not in text for text in shown(read_results(RELEASE_2 / "tournament")))


def test_it_says_how_many_deals_the_solver_saw():
    results = read_results(RELEASE_2 / "tournament")
    results["bots"][0]["endgame"] |= {"deals": 400, "of_deals": 1600}
    assert all("400 of 1,600" in text for text in shown(results))
    row = next(csv.DictReader(io.StringIO(csv_table(results))))
    assert (row["endgame_deals_judged"], row["endgame_deals"]) == ("400", "1600")


@pytest.mark.parametrize(("name", "said"), [("three", True), ("tournament", False)])
def test_a_margin_among_three_is_explained(name, said):
    for text in shown(read_results(RELEASE_2 / name)):
        assert ("With 3 sides, each in turn sits alone" in text) == said


@pytest.mark.parametrize(("name", "needed"), [("program", True), ("three", False)])
def test_the_command_to_reproduce_asks_for_trust_where_it_must(name, needed):
    assert ("results.json --trust" in shown(read_results(RELEASE_2 / name))[1]) == needed


def test_text_stays_text_in_a_page(tmp_path):
    (tmp_path / "page").write_text(
        '{% extends "base.html.jinja" %}{% import "parts.html.jinja" as parts %}'
        "{% block content %}{{ parts.table([{'name': text, text: text}]) }}{% endblock %}"
    )
    values = {"title": HOSTILE, "warnings": [HOSTILE], "rules": {}, "versions": {HOSTILE: 1}}
    page = render(tmp_path / "page", text=HOSTILE, **values)
    assert "<script" not in page and "\x1b" not in page
    assert html.unescape(page).count(SPELLED) == 8
    with pytest.raises(LookupError, match="text"):
        render(tmp_path / "page", **values)


def test_text_stays_text_in_the_terminal(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    Terminal().say(HOSTILE)
    Terminal().table([{"": HOSTILE, HOSTILE: HOSTILE}])
    with ProgressDisplay() as progress:
        progress.show(HOSTILE, 1, 2)
    printed = "".join(capsys.readouterr())
    assert "\x1b" not in printed and printed.count(SPELLED) == 5


def test_text_is_no_formula_and_numbers_stay_numbers():
    text = csv_text([{"a": " =1+1", "b": "x\n@y", "c": -1.5, "d": None}])
    assert text.splitlines()[1] == '"\' =1+1","x\\n@y",-1.5,""'


@pytest.mark.parametrize("numbers", [[], [None, 0], [-3, -0.2], [0.004, 0.0131], [-250, 1.2e7]])
def test_an_axis_takes_in_its_numbers_and_zero(numbers):
    axis = Axis(numbers)
    assert 2 <= len(axis.ticks) <= 7 and 0 in axis.ticks
    assert all(0 <= axis.at(number or 0) <= 100 for number in numbers)


@pytest.mark.slow
def test_jinja_is_imported_only_for_a_page():
    code = "import sys, casino_agents.arena.reports.page; sys.exit('jinja2' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
