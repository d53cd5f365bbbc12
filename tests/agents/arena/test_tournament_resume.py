"""Stopped and killed tournaments, and folders that must not be overwritten."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import filelock
import pytest

from casino_agents.arena import api
from casino_agents.arena.request import Request
from casino_agents.arena.results import read_results
from casino_agents.arena.tournament import Tournament
from tests.helpers.command_line import casino
from tests.helpers.paths import RELEASE_2
from tests.helpers.tournaments import (
    SCRIPT,
    evaluate,
    gated_tournament,
    held_at_the_gate,
    is_running,
    untimed,
    wait_until,
)

pytestmark = pytest.mark.slow

SMALL = ("greedy", "random", "mcts:simulations=5", "--deals", 300, "--seed", 4, "--records")
posix = pytest.mark.skipif(os.name != "posix", reason="sends signals")


def interrupt(folder, after):
    calls = iter(range(after, -1, -1))

    def watch(*_):
        if not next(calls):
            raise KeyboardInterrupt

    request = Request.of(SMALL[:3], deals=300, seed=4, records=True)
    with pytest.raises(KeyboardInterrupt):
        Tournament(request, folder, resume=True).run(1, watch)


def refusal(*arguments):
    finished = casino("evaluate", *arguments)
    assert finished.status == 2
    return finished.err


def test_a_tournament_stopped_again_and_again_gives_the_same_files(tmp_path):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    expected = evaluate(whole, *SMALL)
    for chunks in (0, 1, 5, 20):
        interrupt(broken, chunks)
    assert untimed(evaluate(broken, "--resume")) == untimed(expected)
    for name in ("games.jsonl", "results.csv"):
        assert (broken / name).read_bytes() == (whole / name).read_bytes()
    left = {path.name for path in broken.iterdir()}
    assert left == {"games.jsonl", "report.html", "results.csv", "results.json"}


def test_an_unfinished_tournament_is_only_resumed_as_it_was(tmp_path):
    interrupt(tmp_path, 2)
    assert "Add --resume" in refusal(*SMALL, "--out", tmp_path)
    assert "differs in its seed" in refusal(*SMALL, "--seed", 5, "--out", tmp_path, "--resume")
    assert "its own settings" in refusal("--deals", 900, "--out", tmp_path, "--resume")
    with filelock.FileLock(tmp_path / ".lock"):
        assert "is running" in refusal("--out", tmp_path, "--resume")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("UPDATE chunks SET by_deck = zeroblob(length(by_deck))", "games are damaged"),
        ("UPDATE plan SET plan = '[]'", "plan is damaged"),
        ("UPDATE plan SET version = 99", "Upgrade casino-env"),
        (None, "not a database"),
    ],
)
def test_a_damaged_or_foreign_journal_is_refused(tmp_path, damage, words):
    interrupt(tmp_path, 1)
    if damage:
        with contextlib.closing(sqlite3.connect(tmp_path / "journal.sqlite")) as database, database:
            database.execute(damage)
    else:
        (tmp_path / "journal.sqlite").write_text("x" * 999)
    assert words in refusal("--out", tmp_path, "--resume")


def test_results_are_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = ("evaluate", "greedy", "random", "--deals", 20, "--workers", 1)
    printed = casino(*arguments).out
    first, before = Path("results/tournament"), read_results("results/tournament")
    assert casino(*arguments).status == 0
    assert (
        read_results("results/tournament-2")["tournament"]["seed"] != before["tournament"]["seed"]
    )
    assert "already holds" in refusal(*arguments[1:], "--out", first)
    assert "differs in its agents" in refusal("random", "greedy", "--out", first, "--resume")
    assert casino(*arguments, "--out", first, "--resume").out == printed
    assert read_results(first) == before


@pytest.mark.parametrize(
    ("marks", "words"),
    [
        ("config.yaml model.safetensors", "a run"),
        ("checkpoint.safetensors", "a run"),
        ("config.yaml ../sweep.json", "a run"),
        ("sweep.json .origin", "a sweep"),
        ("exploit.json checkpoint.safetensors", "an exploit"),
        ("comparison.sqlite", "a comparison"),
    ],
)
def test_another_commands_folder_is_refused(tmp_path, marks, words):
    (folder := tmp_path / "out").mkdir()
    for mark in marks.split():
        (folder / mark).touch()
    before = set(folder.iterdir())
    for more in ((), ("--resume",)):
        assert f"holds {words}." in refusal("greedy", "random", "--out", folder, *more)
    assert "is a file" in refusal("greedy", "random", "--out", folder / mark / "below")
    assert set(folder.iterdir()) == before


@posix
@pytest.mark.parametrize("room", [0, 20_000, 40_000, 70_000])
def test_after_a_full_disk_the_same_command_or_the_printed_one_works(tmp_path, room):
    import resource

    arguments = ("greedy", "random", "--deals", 60, "--seed", 4, "--records")
    expected, limits = (
        evaluate(tmp_path / "whole", *arguments),
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        said = refusal(*arguments, "--out", tmp_path / "full", "--workers", 1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    printed = "To go on: " in said
    assert printed == (room > 20_000) and ("games.jsonl" in said) == (room == 70_000)
    assert untimed(
        evaluate(tmp_path / "full", *(["--resume"] if printed else arguments))
    ) == untimed(expected)


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    return gated_tournament(tmp_path_factory.mktemp("gate"))


@posix
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_killed_tournament_leaves_no_process_and_resumes(gate, tmp_path, name):
    folder, arguments, expected = gate
    with held_at_the_gate(folder, arguments, tmp_path) as (process, worker, host):
        process.send_signal(getattr(signal, name))
        said = process.communicate()[1]
        wait_until(lambda: not is_running(worker) and not is_running(host))
    assert "Traceback" not in said
    assert name == "SIGKILL" or (process.returncode, f"{tmp_path} --trust" in said) == (130, True)
    (folder / "moves").write_text("")
    assert untimed(evaluate(tmp_path, "--resume", "--trust")) == expected
    assert (folder / "moves").stat().st_size == 2 * 8 * 24  # only the two chunks that were left


@posix
def test_a_killed_workers_games_are_played_again(gate, tmp_path):
    folder, arguments, expected = gate
    with held_at_the_gate(folder, arguments, tmp_path) as (process, worker, host):
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: not is_running(host))
        (folder / "shut").unlink()
        assert process.wait() == 0
    assert untimed(read_results(tmp_path)) == expected


def test_a_journal_of_another_release_resumes(tmp_path):
    interrupt(tmp_path, 1)
    with contextlib.closing(sqlite3.connect(tmp_path / "journal.sqlite")) as database, database:
        database.execute("UPDATE plan SET release = '0.0.1'")
    assert casino("evaluate", "--out", tmp_path, "--resume", "--workers", 1).status == 0


def test_an_older_journal_still_knows_the_results_that_it_adds_to(tmp_path):
    folder, seen = shutil.copytree(RELEASE_2 / "three", tmp_path / "t"), []
    journal = shutil.copy(RELEASE_2 / "three-stopped/journal.sqlite", folder)
    with contextlib.closing(sqlite3.connect(journal)) as database, database:
        database.execute("INSERT INTO source VALUES (?)", (b"results.json",))
    results = api.evaluate(out=folder, resume=True, callback=seen.append)
    assert results["pairings"] == read_results(RELEASE_2 / "three")["pairings"]
    assert [progress.total for progress in seen] == [0]


def test_results_that_lack_a_later_option_are_the_same_tournament(tmp_path):
    def again(rules):
        words = ("random", "greedy", "--deals", 4, "--workers", 1, "--rules", rules)
        return casino("evaluate", *words, "--out", tmp_path, "--resume")

    assert again("royal").status == 0
    results = json.loads((tmp_path / "results.json").read_text())
    del results["tournament"]["rules"]["next_dealer"]
    (tmp_path / "results.json").write_text(json.dumps(results))
    assert again("royal").status == 0
    assert "differs in its rules" in again("royal:next_dealer=loser").err


def test_a_tournament_plays_on_when_nobody_reads_its_output(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    words = [sys.executable, SCRIPT, "greedy", "random", "--deals=8", "--workers=1"]
    with os.fdopen(writing, "w") as pipe:
        subprocess.run([*words, "--out", tmp_path], stdout=pipe, stderr=pipe, check=True)
    assert read_results(tmp_path)["pairings"][0]["games"] == 8
