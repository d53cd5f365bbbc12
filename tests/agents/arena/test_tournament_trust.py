"""Results and journals are data: what they name runs only with trust, and only if it is to play."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from casino_agents import evaluate
from casino_agents.arena.results import read_results
from casino_env import CasinoError
from tests.helpers.command_line import casino
from tests.helpers.paths import RELEASE_2

pytestmark = pytest.mark.slow

SPEC = "bot.py:Bot"
BOT = """open("ran", "w").close()
class Bot:
    def choose(self, view):
        return next(view.legal_moves())
"""
SMALL = {"deals": 4, "seed": 1, "workers": 1, "rules": "mini8"}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A gauntlet in which the bot is second, finished in `done` and not begun in `stopped`."""
    with contextlib.chdir(folder := tmp_path_factory.mktemp("played")):
        Path("bot.py").write_text(BOT)
        evaluate(["greedy", SPEC], out="stopped", gauntlet=True, callback=lambda _: False, **SMALL)
        evaluate(out=shutil.copytree("stopped", "done"), resume=True, trust=True, workers=1)
        Path("ran").unlink()
    return folder


@pytest.fixture(autouse=True)
def home(played, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(played, tmp_path / "home"))


def run(words):
    return casino("evaluate", *words.split(), "--workers", 1)


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


PLAYING = ["done", "done/results.json --add random --seed 2", "--resume --out stopped"]


@pytest.mark.parametrize("words", PLAYING)
def test_without_trust_nothing_runs_and_nothing_is_written(words):
    before, finished = everything(), run(words)
    assert finished.status == 2 and SPEC in finished.err and "--trust" in finished.err
    assert everything() == before


@pytest.mark.parametrize("words", PLAYING)
@pytest.mark.parametrize("change", [lambda bot: bot.write_text(BOT + "# new"), Path.unlink])
def test_the_hash_is_checked_before_the_bot_is_imported(words, change):
    change(Path("bot.py"))
    assert "whose sha256 is recorded" in run(f"{words} --trust").err and not Path("ran").exists()


@pytest.mark.parametrize(
    "words",
    [
        "--anchor greedy --out done",
        "done --anchor greedy --out other",
        "--resume --out done",
        f"greedy {SPEC} --gauntlet --deals 4 --rules mini8 --resume --out done",
        "--add random --out done",
    ],
)
def test_a_bot_that_does_not_play_needs_neither_trust_nor_its_file(words):
    Path("bot.py").unlink()
    finished = run(words)
    assert finished.status == 0, finished.err
    assert finished.out.rstrip().endswith("results.json --trust")


def test_a_bot_that_the_command_names_needs_no_trust():
    finished = run(f"greedy {SPEC} --gauntlet --deals 4 --rules mini8 --resume --out stopped")
    assert finished.status == 0 and Path("ran").exists()
    assert read_results("stopped")["pairings"] == read_results("done")["pairings"]


def test_finished_results_do_not_pass_for_those_of_an_edited_bot():
    Path("bot.py").write_text(BOT + "# new")
    words = f"greedy {SPEC} --gauntlet --deals 4 --rules mini8 --resume --out done"
    assert "differs in its agents" in run(words).err and not Path("ran").exists()


def test_a_journal_copies_no_file_that_it_names():
    evaluate(["greedy", "random"], out="theirs", callback=lambda _: False, records=True, **SMALL)
    with contextlib.closing(sqlite3.connect("theirs/journal.sqlite")) as database, database:
        plan = json.loads(database.execute("SELECT plan FROM plan").fetchone()[0])
        plan["notes"]["source"] = "../bot.py"
        database.execute("UPDATE plan SET plan = ?", (json.dumps(plan),))
    assert run("--resume --out theirs").status == 0
    assert not any(b"class Bot" in path.read_bytes() for path in Path("theirs").iterdir())


def test_trust_lets_a_model_import_its_network():
    for name in ("saved.safetensors", "networks.py"):
        shutil.copy(RELEASE_2 / name, name)
    agents, settings = ["saved.safetensors", "greedy"], {"deals": 4, "workers": 1}
    with pytest.raises(CasinoError, match="trust"):
        evaluate(agents, **settings)
    stored = evaluate(agents, trust=True, **settings)["tournament"]["agents"][0]
    assert (stored["name"], stored["agent"]) == (agents[0], f"{agents[0]}:trust=true")
