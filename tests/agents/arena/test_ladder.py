"""Anchored ratings, adding an agent to results, and the reference ladder."""

import errno
import json
import shutil
from pathlib import Path

import pytest

from casino_agents.arena import api, tournament
from casino_agents.arena.records import read_records
from casino_agents.arena.request import Request, ladder_file
from casino_agents.arena.results import read_results
from casino_agents.storage.shipped import LATEST, resolved
from casino_env import CasinoError
from tests.helpers.command_line import casino
from tests.helpers.games import import_benchmark
from tests.helpers.paths import DATA, RELEASE
from tests.helpers.tournaments import bot, entered, evaluate, untimed

pytestmark = pytest.mark.slow

OLD, NEW = ("greedy", "random", "mcts:simulations=2"), "mcts:simulations=3"
SMALL = ("--deals", 16, "--seed", 4, "--records")


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("played")
    evaluate(folder / "old", *OLD, *SMALL)
    evaluate(folder / "whole", *OLD, NEW, *SMALL)
    return folder


@pytest.fixture
def old(played, tmp_path):
    return shutil.copytree(played / "old", tmp_path / "old")


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_same(one, other):
    assert untimed(read_results(one)) == untimed(read_results(other))
    assert files(one).keys() == files(other).keys()
    for name in {"games.jsonl", "results.csv"} & files(one).keys():
        assert files(one)[name] == files(other)[name]


def refusal(*arguments):
    finished = casino("evaluate", *arguments)
    assert finished.status == 2
    return finished.err


def stop_adding(folder, after, *agents):
    results = api.evaluate(
        agents, add=NEW, out=folder, workers=1, callback=lambda now: now.played < after
    )
    assert not results.finished


def test_an_anchor_shifts_the_ratings_and_needs_no_game(played, old):
    before, seen = read_results(old), []
    after = api.evaluate(anchor="greedy", out=old, callback=seen.append)
    plain, anchored = ({b["name"]: b["elo"] for b in r["bots"]} for r in (before, after))
    assert anchored.pop("greedy") == {"value": 0, "low": 0, "high": 0}
    for name, elo in anchored.items():
        lead = plain[name]["value"] - plain["greedy"]["value"]
        assert elo["low"] < elo["value"] == pytest.approx(lead) and elo["value"] < elo["high"]
    assert after["pairings"] == before["pairings"] and [now.total for now in seen] == [0]
    assert "anchored at greedy = 0" in (old / "report.html").read_text("utf-8")
    evaluate(old.with_name("direct"), *OLD, *SMALL, "--anchor", "greedy")
    assert_same(old, old.with_name("direct"))


def test_anchoring_into_another_folder_starts_over_after_a_failure(played, old, monkeypatch):
    def fill_the_disk(path, _):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    words = (old, "--anchor", "greedy")
    with monkeypatch.context() as patch:
        patch.setattr(tournament, "write_json", fill_the_disk)
        assert "No space left" in refusal(*words, "--out", old.with_name("new"))
    evaluate(old.with_name("new"), *words)
    assert files(old) == files(played / "old")
    evaluate(old, "--anchor", "greedy")
    assert_same(old, old.with_name("new"))


def test_an_anchor_is_a_name_or_a_spec():
    def anchor(word):
        agents = ["random", {"name": "base", "agent": "greedy"}]
        return Request.of(agents, anchor=word).plan().anchor

    assert anchor("base") == anchor("greedy") == "base"
    with pytest.raises(CasinoError, match=r"not among the agents. Did you mean 'random'\?"):
        anchor("rondom")


def test_adding_plays_only_the_new_pairings_and_gives_a_whole_tournament(played, old):
    seen = []
    api.evaluate(add=NEW, out=old, workers=1, callback=seen.append)
    assert {now.pairing for now in seen} == {*((name, NEW) for name in OLD), None}
    assert seen[-1].played == 3 * 16
    assert_same(old, played / "whole")


@pytest.mark.parametrize(
    ("first", "added", "settings"),
    [
        ("greedy", "C", "--deals 1030 --rules classic:hand_size=1,table_size=48"),  # over 512 decks
        ("greedy", "CD", "--sequential --gauntlet --records --anchor random"),
        ("greedy", "CD", "--matches 12 --rules classic:players=3 --records"),
        (bot("GivesUp"), "C", "--deals 4 --records"),
    ],
    ids=["many decks", "sequential", "matches", "forfeits"],
)
def test_agents_are_added_to_any_kind_of_tournament(tmp_path, first, added, settings):
    agents = [{"name": name, "agent": "random"} for name in added]
    (tmp_path / "t.yaml").write_text(json.dumps({"agents": [first, "random", *agents]}))
    evaluate(tmp_path / "whole", tmp_path / "t.yaml", "--seed", 2, *settings.split())
    evaluate(tmp_path / "part", first, "random", "--seed", 2, *settings.split())
    api.evaluate(add=agents, out=tmp_path / "part", workers=1, trust=True)
    assert_same(tmp_path / "part", tmp_path / "whole")


def test_adding_into_another_folder_leaves_the_first_and_resumes(played, old, tmp_path):
    stop_adding(tmp_path / "new", 20, old)
    evaluate(tmp_path / "new", "--resume")
    assert_same(tmp_path / "new", played / "whole")
    assert files(old) == files(played / "old")


@pytest.mark.parametrize("words", [("--add", NEW), ("--resume",)])
def test_an_addition_that_is_stopped_loses_nothing(played, old, words):
    stop_adding(old, 20)
    assert files(played / "old").items() <= files(old).items()
    assert "delete its journal.sqlite" in refusal("--add", "mcts:simulations=4", "--out", old)
    finished = casino("evaluate", *words, "--out", old, "--workers", 1)
    assert finished.err.startswith("20 of 48 deals")
    evaluate(old, "--add", NEW, "--resume")  # finds that nothing is left
    assert_same(old, played / "whole")


@pytest.mark.parametrize("last", ["games.jsonl", "results.csv", "results.json"])
def test_an_addition_that_dies_among_its_files_resumes(played, old, monkeypatch, last):
    def replace_and_die(partial, path, replace=Path.replace):
        replace(partial, path)
        if path.name == last:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_and_die)
        finished = casino("evaluate", "--add", NEW, "--out", old, "--workers", 1)
    assert finished.status == 130 and "--resume --out" in finished.err
    evaluate(old, "--resume")
    assert_same(old, played / "whole")


@pytest.mark.parametrize(
    ("name", "text", "changed", "words"),
    [
        ("games.jsonl", '"players"', '"p"', "games.jsonl is missing or incomplete"),
        ("results.json", '"wins": [\n          "', '"wins": ["9', "totals are damaged"),
    ],
)
def test_what_cannot_be_kept_is_played_again(played, old, name, text, changed, words):
    (old / name).write_text((old / name).read_text().replace(text, changed, 1))
    assert words in casino("evaluate", "--add", NEW, "--out", old, "--workers", 1).err
    assert read_results(old)["bots"] == read_results(played / "whole")["bots"]
    assert files(old)["games.jsonl"] == files(played / "whole")["games.jsonl"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("joined_first", [False, True])
def test_games_that_were_joined_are_kept(played, old, encoding, joined_first):
    own = (old / "games.jsonl").read_text().splitlines(keepends=True)
    joined = [line.replace('"deck":', '"note":"é","deck":9') for line in own[:3]] + own[20:22]
    text = "".join(joined + own if joined_first else own + joined)
    (old / "games.jsonl").write_text(text, encoding)
    evaluate(old, "--anchor", "greedy")
    assert (old / "games.jsonl").read_text(encoding) == text
    assert not evaluate(old, "--add", NEW)["warnings"]
    whole = (played / "whole/games.jsonl").read_text("utf-8")
    assert (old / "games.jsonl").read_text("utf-8") == whole + "".join(joined)


def test_records_that_cannot_be_read_are_kept_beside_the_new_ones(played, old):
    with (old / "games.jsonl").open("a") as file:
        file.write("my notes\n")
    before = files(old)["games.jsonl"]
    assert "kept as games.earlier.jsonl" in evaluate(old, "--add", NEW)["warnings"][0]
    assert files(old)["games.earlier.jsonl"] == before
    assert files(old)["games.jsonl"] == files(played / "whole")["games.jsonl"]


def test_results_without_totals_are_anchored_without_a_game(tmp_path):
    folder = shutil.copytree(DATA / "release-1-bots/two", tmp_path / "t")
    before, after = read_results(folder), evaluate(folder, "--anchor", "bots.py:Seeded")
    ahead, anchor = (bot["elo"] for bot in after["bots"])
    assert anchor == {"value": 0, "low": 0, "high": 0} and "only shifted" in after["warnings"][0]
    assert ahead == pytest.approx({key: 2 * n for key, n in before["bots"][0]["elo"].items()})
    assert (after["pairings"], after["versions"]) == (before["pairings"], before["versions"])


def test_the_ladder_takes_other_rules_for_which_other_weights_ship():
    assert len(entered("ladder", rules="royal").entrants) == 5


def test_other_settings_keep_nothing(old, tmp_path):
    added = evaluate(tmp_path / "new", old, "--add", NEW, "--deals", 4)
    assert {pairing["games"] for pairing in added["pairings"]} == {4}
    assert "differs from theirs in its deals" in added["warnings"][0]


def test_an_agent_is_added_to_the_releases_results(tmp_path):
    folder = shutil.copytree(RELEASE / "tournament", tmp_path / "t")
    before, after = read_results(folder), evaluate(folder, "--add", "random")
    margins = [
        {(p["bot"], p["opponent"]): p["margin"]["value"] for p in r["pairings"]}
        for r in (before, after)
    ]
    assert margins[0].items() < margins[1].items() and len(margins[1]) == 10
    assert "played again" in after["warnings"][0]
    assert len(list(read_records(folder / "games.jsonl"))) == 10 * 8
    assert read_results(folder / "results.earlier.json") == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--add mcts", "Give their folder as --out"),
        ("--add mcts --out nowhere", "holds no results.json to add to"),
        ("--add greedy --out old", "in this tournament already"),
        ("--add gredy --out old", "error: Unknown agent 'gredy'"),
        ("--add mcts --out old --deals 50", "differs in its deals"),
        ("--anchor greedy", "Give their folder as --out"),
        ("--anchor greedy --out old --seed 5", "differs in its seed"),
        ("--add mcts --out old --send old", "--ray"),
        ("--anchor mcts --out old", "error: The anchor 'mcts' is not among"),
        ("greedy random --add mcts --out old", "already holds"),
    ],
)
def test_a_bad_addition_changes_nothing(played, old, monkeypatch, arguments, words):
    monkeypatch.chdir(old.parent)
    assert words in refusal(*arguments.split())
    assert files(old) == files(played / "old") and list(Path().iterdir()) == [Path("old")]


def test_the_ladder_is_that_of_the_agents_that_ship():
    ladder, script = read_results(ladder_file()), import_benchmark("ladder")
    stale = "The ladder is stale. Run: python benchmarks/ladder.py"
    specs = [agent["agent"] for agent in ladder["tournament"]["agents"]]
    assert specs == [resolved(spec, LATEST) for spec in script.AGENTS], stale
    assert ladder["signature"] == pytest.approx(script.signature(), abs=1e-4), stale


def test_an_agent_plays_only_its_own_pairings_on_the_ladder(tmp_path):
    """Loading the agents also checks their files against the ladder's hashes."""
    seen = []
    api.evaluate("ladder", add=NEW, out=tmp_path, callback=lambda now: bool(seen.append(now)))
    settings = read_results(ladder_file())["tournament"]
    assert seen[0].total == len(settings["agents"]) * settings["deals"]
    assert seen[0].pairing == (settings["anchor"], NEW) == ("greedy", NEW)
