"""What results must not hide or overstate, in the terminal, the report, the CSV and the JSON."""

import csv
import html
import itertools
import json
import re
import shutil
import subprocess
import warnings

import numpy as np
import pytest

from casino_agents import load
from casino_agents.arena import api
from casino_agents.arena.chunks import COLUMNS, Outcome
from casino_agents.arena.match import DRAW, WIN, play_match
from casino_agents.arena.plan import Chunk
from casino_agents.arena.reports.page import html_report
from casino_agents.arena.results import read_results
from casino_agents.arena.statistics.ratings import GROUPS, rate
from casino_agents.arena.statistics.sequential import SequentialSettings
from casino_agents.arena.tally import Tally
from casino_agents.comparison.reports import html_report as comparison_report
from casino_agents.storage.comparisons import read_comparison
from casino_env import CasinoWarning, Rules
from tests.helpers.command_line import casino
from tests.helpers.paths import DATA, RELEASE, RELEASE_2
from tests.helpers.tournaments import evaluate, plan_of, untimed

slow = pytest.mark.slow


def shown(folder, *arguments):
    """The terminal's words, the report's, the CSV's rows and the JSON."""
    finished = casino("evaluate", *arguments, "--seed", 1, "--workers", 1, "--out", folder)
    assert finished.status == 0, finished.err
    body = (folder / "report.html").read_text("utf-8").partition("<main>")[2]
    with (folder / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert "NaN" not in (folder / "results.json").read_text()
    report = html.unescape(re.sub("<.*?>", " ", body))
    return " ".join(finished.out.split()), " ".join(report.split()), rows, read_results(folder)


@slow
def test_unfinished_matches_are_no_draws(tmp_path):
    rules = "classic:target=2000,hand_size=1,table_size=44"
    words = ("random", "greedy", "--matches", 4, "--rules", rules, "--sequential")
    terminal, report, rows, results = shown(tmp_path, *words)
    for text in (terminal, report):
        assert "4 of 4 matches were stopped unfinished after 200 deals" in text
        assert "separated" not in text
    (pairing,) = results["pairings"]
    assert (pairing["unfinished"], pairing["draw"]["value"]) == (4, 0)
    assert pairing["score"]["value"] is pairing["sequential"]["score"]["value"] is None
    ranking = [(bot["name"], bot["elo"]["value"]) for bot in results["bots"]]
    assert ranking == [("greedy", None), ("random", None)]
    assert [(row["unfinished"], row["score"], row["elo"]) for row in rows] == [("4", "", "")] * 2


def tally_of(won, drawn, rules="classic", **settings):
    tally = Tally(plan_of("greedy", "random", rules=rules, matches=True, **settings))
    by_deck = np.zeros((len(won), COLUMNS))
    by_deck[:, WIN], by_deck[:, DRAW] = won, drawn
    tally.add(Outcome(Chunk(0, 0, len(won)), by_deck, tally.by_bot))
    return tally


def test_scores_and_ratings_count_the_matches_that_finished():
    won, drawn = np.resize([1, 0.5, 0, 0], 40), np.resize([0, 0.5, 0.5, 1], 40)
    tally = tally_of(won, drawn)
    assert (tally.unfinished, tally.wins.sum(1).tolist()) == (40, [30, 10])
    values = {name: estimate.value for name, estimate in tally.estimates().items()}
    assert [values[name] for name in ("win", "draw", "loss", "score")] == [0.375, 0, 0.125, 0.75]
    one_deal = tally_of(won, drawn, "mzansi")  # where a match can be drawn
    assert (one_deal.unfinished, one_deal.estimates()["draw"].value) == (0, 0.5)
    never = tally_of(np.zeros(400), np.ones(400), sequential=SequentialSettings())
    assert never.test.verdict == "undecided"


@slow
def test_the_score_of_finished_matches_has_an_honest_interval():
    rng, covered = np.random.default_rng(0), []
    for _ in range(600):
        lead = 0.5 + rng.normal(size=(60, 1)) + rng.normal(size=(60, 2))
        finished = rng.random((60, 2)) < rng.random((60, 1))
        tally = tally_of(((lead > 0) & finished).mean(1), 1 - finished.mean(1))
        score = tally.estimates()["score"]
        covered.append(score.low <= 0.638163 <= score.high)  # the normal's CDF at 0.5 / √2
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)


def test_only_bots_that_finished_games_link_are_rated():
    wins = np.zeros((3, 2, GROUPS))
    wins[2, :, :20] = [[1.5], [0.5]]
    pairings = [(0, 1), (0, 2), (1, 2)]
    lone, ahead, behind = rate(pairings, wins, 0, anchor=2).elo
    assert np.isnan(lone).all() and behind == (0, 0, 0)
    assert ahead.value == pytest.approx(400 * np.log10(30.5 / 10.5))
    assert np.isnan(rate(pairings, wins, 0, anchor=0).elo).all()


def test_draws_in_an_earlier_versions_matches_are_explained(tmp_path):
    results = json.loads((RELEASE / "tournament" / "results.json").read_text())
    results["tournament"]["matches"] = results["tournament"].pop("deals")
    results["pairings"][0]["draw"]["value"] = 1
    (tmp_path / "results.json").write_text(json.dumps(results))
    assert "count unfinished matches as draws" in html_report(read_results(tmp_path))


@slow
def test_endgame_loss_says_what_share_was_judged(tmp_path):
    words = ("greedy", "random", "--deals", 8, "--rules", "royal:hand_size=1,table_size=50")
    terminal, report, rows, results = shown(tmp_path, *words)
    shares = [bot["endgame"]["share_judged"] for bot in results["bots"]]
    assert shares == [bot["endgame"]["moves_per_deal"] for bot in results["bots"]]
    assert shares == [float(row["endgame_share_judged"]) for row in rows] and 0 < shares[1] < 1
    loss = results["bots"][1]["endgame"]["thrown_away_per_deal"]
    for text in (terminal, report):
        assert f"≥ {loss:.2f} ({int(100 * shares[1])}%) 8 of 8" in text and "judged" in text


@slow
def test_two_decks_get_no_interval(tmp_path):
    terminal, report, rows, results = shown(tmp_path, "greedy", "random", "--deals", 4)
    for text in (terminal, report):
        assert "±" not in text and "Too few decks" in text
    assert {row[key] for row in rows for key in row if key.endswith(("_low", "_high"))} == {""}
    assert results["pairings"][0]["margin"]["low"] is results["bots"][0]["elo"]["high"] is None
    assert results["unseparated"] == [["greedy", "random"]]
    margin = play_match(load("greedy"), load("random"), Rules(), 2, 0).margin
    assert margin.half_width is None and "±" not in str(margin) and margin.lower_bound(1) < 0


@slow
def test_the_report_has_the_warnings_even_if_they_were_hidden_or_given_before_a_stop(tmp_path):
    agents = [DATA / "run-v1", "greedy"]
    with warnings.catch_warnings(action="ignore"):
        api.evaluate(agents, rules="royal", deals=7, out=tmp_path, callback=lambda _: False)
    with pytest.warns(CasinoWarning, match="was trained on"):
        results = api.evaluate(out=tmp_path, resume=True, workers=1)
    model, rounding = results["warnings"]
    assert "not on royal" in model and "Playing 8 deals, not 7" in rounding
    report = html.unescape((tmp_path / "report.html").read_text("utf-8"))
    assert model in report and rounding in report


@slow
@pytest.mark.skipif(not shutil.which("sh"), reason="pastes into sh")
def test_the_reports_commands_work_when_pasted_in_another_folder(tmp_path, monkeypatch):
    home = tmp_path / "it's $HOME & co"
    shutil.copytree(DATA / "run-v1", home / "runs/a")
    monkeypatch.chdir(home)
    first = evaluate("my results", "runs/a", "greedy", "--deals", 4, "--records")
    report = (home / "my results/report.html").read_text("utf-8")
    replay, again = map(html.unescape, re.findall('<pre class="command">(.*?)</', report, re.S))
    assert "casino replay" in replay
    subprocess.run(["sh", "-ec", again + " --workers 1"], cwd=tmp_path, check=True)
    assert untimed(read_results(home / "results/tournament")) == untimed(first)


@slow
def test_the_report_shows_whole_names_and_fits_a_phone(tmp_path, browser):
    names = [
        f"experiments/{'a_long_setting/' * 4}seed={n}/{'snapshots/' * 4}last" for n in range(7)
    ]
    agents = [{"name": name, "agent": "random"} for name in names]
    (tmp_path / "t.yaml").write_text(json.dumps({"agents": agents, "deals": 8, "gauntlet": True}))
    assert "casino replay" in shown(tmp_path, tmp_path / "t.yaml")[1]
    with browser.new_page() as page:
        page.set_content((tmp_path / "report.html").read_text("utf-8"))
        for width, parts in ((1200, "tbody th div"), (320, "html, .scroll, td, tbody th div")):
            page.set_viewport_size({"width": width, "height": 700})
            cut = "e => e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.offsetHeight + 1"
            assert page.eval_on_selector_all(parts, f"all => all.filter({cut}).length") == 0
        heads = page.locator(".heat thead bdi").all_text_contents()
        assert [f"seed={n}" in "".join(heads) for n in range(7)] == [True] * 7


@slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_in_the_reports_has_contrast_even_in_the_hottest_cells(browser, scheme):
    from tests.helpers.browser import LAPTOP, PHONE, faint

    results = read_results(RELEASE_2 / "tournament")
    for pairing, score in zip(results["pairings"], itertools.cycle((1.0, 0.0, 0.8))):
        pairing["score"]["value"] = score
    results["bots"][0]["text"] = {"prompt_version": 1, "calls": 1480, "retries": 12}
    results["bots"][0]["text"] |= {"illegal_replies": 11, "failed_calls": 1, "random_moves": 0}
    folder = RELEASE_2 / "comparison"
    reports = {
        "calls 1,480, of which retries 12": html_report(results),
        "and not from those between": comparison_report(
            read_comparison(folder / "comparison.json"), folder
        ),
    }
    for size, (words, report) in itertools.product((LAPTOP, PHONE), reports.items()):
        with browser.new_page(color_scheme=scheme, **size) as page:
            page.set_content(report)
            assert words in report and not faint(page)
