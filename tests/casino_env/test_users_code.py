"""A user's file is the one that was named, with the modules beside it, in any process."""

import copy
import importlib
import os
import pickle
import subprocess
import sys
from pathlib import Path

import cloudpickle
import gymnasium
import pytest

from casino_env import CasinoError, Game
from casino_env.specs import load
from casino_env.support.importing import import_object, source_of

GAME = Game("classic", seed=1)
MOVES = [str(move) for move in GAME.legal_moves()]
BOT = """
{top}
class Bot:
    def choose(self, view):
        {late}
        return list(view.legal_moves())[strategy.PICK]
"""
KEEPER = """
import strategy
class Bot:
    def __init__(self):
        self.pick, self.memory = strategy.pick, strategy.Memory()
    def choose(self, view):
        return self.pick(list(view.legal_moves()))
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def move(bot):
    return str(bot.choose(GAME))


def python(code, folder="."):
    env = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    words = [sys.executable, "-P", "-c", code]
    done = subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize(
    ("top", "late", "helper"),
    [
        ("import strategy", "", "strategy.py"),
        ("", "import strategy", "strategy.py"),
        ("", "strategy = __import__('strategy')", "strategy.py"),
        ("import importlib", "strategy = importlib.import_module('strategy')", "strategy.py"),
        ("", "import strategy", "strategy/__init__.py"),
        ("", "from parts import strategy", "parts/strategy.py"),
        ("", "import parts.deep.strategy as strategy", "parts/deep/strategy.py"),
        ("from via import strategy", "", "strategy.py"),
        (
            "import sys; sys.path.append(__file__[:-6] + 'lib')",
            "import strategy",
            "lib/strategy.py",
        ),
        ("import filelock as strategy", "", "filelock.py"),
    ],
)
def test_each_version_of_a_bot_plays_by_its_own_helper(top, late, helper):
    for version, pick in (("v1", 0), ("v2", -1)):
        write({f"{version}/bot.py": BOT.format(top=top, late=late)})
        write({f"{version}/{helper}": f"PICK = {pick}", f"{version}/via.py": "import strategy"})
    first, second = load("v1/bot.py:Bot"), load("v2/bot.py:Bot")
    assert [move(bot) for bot in (second, first, second.fresh())] == [MOVES[i] for i in (-1, 0, -1)]
    assert not hasattr(importlib.import_module("filelock"), "PICK")


def test_modules_of_one_name_in_two_current_folders(monkeypatch):
    for version, pick in (("v1", 0), ("v2", -1)):
        write({f"{version}/mine.py": BOT.format(top="import strategy", late="")})
        write({f"{version}/strategy.py": f"PICK = {pick}"})
        with monkeypatch.context() as patch:
            patch.chdir(version)
            assert move(load("mine:Bot")) == MOVES[pick]


def test_a_helper_that_a_bot_lacks_is_not_taken_from_another():
    write({f"{v}/bot.py": BOT.format(top="import lacking as strategy", late="") for v in "ab"})
    write({"a/lacking.py": "PICK = 0"})
    load("a/bot.py:Bot")
    with pytest.raises(CasinoError, match="No module named 'lacking'"):
        load("b/bot.py:Bot")


def test_a_bots_own_pickle_never_gives_it_anothers_class():
    code = """import pickle, joblib, io, casino_agents
SAVED = b"copenings.book\\nTable\\n."
EARLY = pickle.loads(SAVED)
class Bot:
    def __init__(self, rival=""):
        self.rival = rival and casino_agents.load(rival).bot
        self.tables = [EARLY, joblib.load(io.BytesIO(SAVED)), self.rival and self.rival.late()]
    def late(self):
        from openings.book import Table
        return Table
    def choose(self, view):
        pickle.loads(SAVED)
"""
    for v in "ab":
        write({f"{v}/bot.py": code, f"{v}/openings/book.py": f"class Table: of = {v!r}"})
    first, second = load("a/bot.py:Bot").bot, load("b/bot.py:Bot:rival=a/bot.py:Bot").bot
    tables = [*first.tables[:2], *second.tables, *second.rival.tables[:2], first.late()]
    assert "".join(table.of for table in tables) == "aabbaaaa"
    with pytest.raises(ImportError, match="'openings' is also a module of"):
        second.choose(None)


@pytest.mark.parametrize("name", ["random", "numpy", "wave"])
def test_a_file_with_a_librarys_name_leaves_the_library_in_place(name):
    code = f"import {name}\nclass Bot:\n    library = {name}"
    write({f"bots/{name}.py": code, "bots/other.py": code})
    for file in (f"bots/{name}.py", "bots/other.py"):
        kind = import_object(file, "Bot")
        assert kind.library is importlib.import_module(name) and not hasattr(kind.library, "Bot")
        assert source_of(kind) == str(Path(file).resolve())


@pytest.mark.parametrize("spec", ["edited.py:Bot", "edited:Bot"])
def test_an_edited_helper_is_read_again_and_a_loaded_bot_stays(spec):
    write({"edited.py": BOT.format(top="import strategy", late=""), "strategy.py": "PICK = +0"})
    before = load(spec)
    assert type(load(spec).bot) is type(before.bot)
    write({"strategy.py": "PICK = -1"})
    assert [move(load(spec)), move(before), move(before.fresh())] == [MOVES[i] for i in (-1, 0, 0)]


def test_a_helper_that_the_program_has_imported_is_shared(monkeypatch):
    write({"bot.py": BOT.format(top="import knobs as strategy", late=""), "knobs.py": "PICK = 0"})
    monkeypatch.syspath_prepend(".")
    importlib.import_module("knobs").PICK = -1
    assert move(load("bot.py:Bot")) == MOVES[-1]


def test_the_main_module_is_the_running_program(monkeypatch):
    write({"__main__.py": "raise SystemExit"})
    monkeypatch.setattr(sys.modules["__main__"], "Bot", dict, raising=False)
    assert import_object("__main__", "Bot") is dict


def test_dataclasses_and_models_find_the_names_in_their_own_file():
    code = """from __future__ import annotations
import dataclasses, pydantic
Number = {}
@dataclasses.dataclass
class Inner:
    size: Number
class Settings(pydantic.BaseModel):
    inner: Inner
"""
    write({"a/typed.py": code.format("int"), "b/typed.py": code.format("float")})
    kinds = [import_object(f"{folder}/typed.py", "Settings") for folder in "ab"]
    assert kinds[0].__module__ == "typed"
    assert [type(kind(inner={"size": "2"}).inner.size) for kind in kinds] == [int, float]


def keepers():
    for version, pick in (("v1", 0), ("v2", -1)):
        helper = f"class Memory: 0\ndef pick(moves): return moves[{pick}]"
        write({f"{version}/my.bot.py": KEEPER, f"{version}/strategy.py": helper})
    return load("v1/my.bot.py:Bot"), load("v2/my.bot.py:Bot")


def test_a_bot_is_copied_and_pickled_as_any_object_is():
    _, agent = keepers()
    agent.bot.owner, agent.bot.habit = agent, lambda: 7
    assert copy.copy(agent).bot is agent.bot
    deep = copy.deepcopy(agent)
    assert deep.bot is not agent.bot and deep.bot.owner is deep
    again = pickle.loads(cloudpickle.dumps(agent))
    assert type(again.bot.memory) is type(agent.bot.memory) and again.bot.habit() == 7


@pytest.mark.slow
def test_bots_and_environments_open_in_another_process_and_folder():
    first, second = keepers()
    env = gymnasium.make("casino_env:Casino-v0", opponent="v2/my.bot.py:Bot")
    action = int(env.reset(seed=0)[1]["action_mask"].argmax())
    Path("v1/saved").write_bytes(pickle.dumps((second, first, env, action), protocol=2))
    code = """import pickle, casino_env
*bots, env, action = pickle.load(open("saved", "rb"))
for bot in (*bots, bots[0].fresh()): print(bot.choose(casino_env.Game("classic", seed=1)))
print(env.step(action)[0].tolist())"""
    assert python(code, "v1") == [MOVES[-1], MOVES[0], MOVES[-1], str(env.step(action)[0].tolist())]


@pytest.mark.slow
def test_numbas_cache_holds_after_a_rename_and_in_another_order():
    code = "import numba\n@numba.njit(cache=True)\ndef pick(): return {}"
    write({f"{name}/fast.py": code.format(n) for n, name in enumerate("abc")})
    ask = """from casino_env.support.importing import import_object
for name in {!r}:
    pick = import_object(name + "/fast.py", "pick")
    print(pick(), len(pick.stats.cache_hits))"""
    assert python(ask.format("ab")) == ["0 0", "1 0"]
    Path("a").rename("d")
    assert python(ask.format("cbd")) == ["2 0", "1 1", "0 1"]
