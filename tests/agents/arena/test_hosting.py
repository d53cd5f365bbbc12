"""The processes of Python bots: each is fresh, and a bot pays for no fault but its own."""

import io
import os
import shutil
import zlib

import pytest

from casino_agents.arena.chunks import ChunkPlayer
from casino_agents.arena.entrants import Entrant, enter, try_out
from casino_agents.arena.plan import Chunk, Plan
from casino_agents.arena.request import Request
from casino_agents.arena.results import read_results
from casino_agents.arena.statistics.sequential import SequentialSettings
from casino_agents.workers.hosting import processes
from casino_env import Rules
from casino_env.core.compiler import progress
from tests.helpers.paths import DATA
from tests.helpers.tournaments import bot, evaluate, is_running, plan_of, play, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="forks")]

FOUR = "classic:players=4,partnerships=true"
FIRST = "    def choose(self, view):\n        return next(view.legal_moves())\n"


def play_entered(spec, chunks=1):
    """Against greedy, as a tournament does it: with the bot's libraries known."""
    entrants = try_out(enter("A", spec, Rules()), Rules(), 10), Entrant("B", "greedy", "greedy")
    with ChunkPlayer(Plan(entrants, Rules(), 1, 1000)) as player:
        return [f for first in range(chunks) for f in player.play(Chunk(0, first, 1)).forfeits]


def test_nothing_in_memory_carries_over_and_a_bot_can_pickle_its_classes():
    assert play(bot("Hider"), bot("Pickler"), rules=FOUR, decks=1).forfeits == []


def test_each_seat_of_each_play_is_closed(tmp_path):
    play(bot(f"Closer:log={tmp_path / 'log'}"), "greedy", rules=FOUR, decks=2)
    assert sorted((tmp_path / "log").read_text().splitlines()) == ["0", "1", "2", "3"]


def test_a_forked_helper_ends_as_in_a_script_and_does_not_answer():
    assert play(bot("Forker"), "greedy", decks=1).forfeits == []


@pytest.mark.parametrize(("fault", "kind"), [("hang", "timeout"), ("die", "crash")])
def test_a_bots_helpers_end_with_it(tmp_path, fault, kind):
    spec = bot(f"Parent:folder={tmp_path},fault={fault}")
    with ChunkPlayer(plan_of(spec, "greedy", time_limit=1 if fault == "hang" else 60)) as player:
        assert [f["kind"] for f in player.play(Chunk(0, 0, 1)).forfeits] == [kind] * 2
        pids = [path.name for path in tmp_path.iterdir()]
        assert pids
        wait_until(lambda: not any(map(is_running, pids)))


def test_a_closed_pipe_on_our_output_is_not_the_bots_fault(capfd):
    reading, writing = os.pipe()
    os.close(reading)
    os.dup2(writing, 2)  # capfd puts it back
    os.close(writing)
    assert play(bot("Chatty"), "greedy", decks=1).forfeits == []


def test_what_a_bot_prints_is_shown(capfd):
    play(bot("Chatty"), "greedy", decks=1)
    assert capfd.readouterr().err.count("thinking about") == 48


def test_of_all_the_workers_that_compile_the_user_hears_once(capfd):
    progress.say_once.cache_clear()
    for _ in range(3):
        processes._relay(io.BytesIO(f"a\n{progress.NOTICE}{os.linesep}b\n".encode()))
    lines = capfd.readouterr().err.splitlines()
    assert sorted(lines) == [*"aaabbb", progress.NOTICE]


def test_our_compiling_is_not_on_the_bots_clock_and_its_own_is(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import time, numba\n"
        "from numba.core import event\n"
        "class Bot:\n"
        "    def __init__(self, module): self.module = module\n"
        "    def choose(self, view):\n"
        "        if not view.history:\n"
        "            def kernel(): pass\n"
        "            kernel.__module__ = self.module\n"
        "            with event.install_listener('numba:compile', Slow()):\n"
        "                numba.njit(kernel)()\n"
        "        return next(view.legal_moves())\n"
        "class Slow(event.Listener):\n"
        "    def on_start(self, _): time.sleep(2.5)\n"
        "    def on_end(self, _): pass\n"
    )
    specs = (f"{tmp_path}/slow.py:Bot:module={name}" for name in ("casino_env.game", "os"))
    forfeits = play(*specs, decks=1, time_limit=2).forfeits
    assert [(f["bot"], f["kind"]) for f in forfeits] == [("B", "timeout")]


@pytest.fixture
def library(tmp_path, monkeypatch):
    """A module away from the bot, which notes each time that it is imported."""
    for name in ("bots", "site"):
        (tmp_path / name).mkdir()
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site/heavy.py").write_text(
        "import os\nwith open('imports', 'a') as file: print(os.getenv('BACKEND'), file=file)\n"
    )
    return tmp_path / "site/heavy.py"


def test_a_library_is_imported_once_and_a_bots_own_table_never_piles_up(library, tmp_path):
    (tmp_path / "bots/book.py").write_text(
        "import os, resource\n"
        "assert 'BACKEND' not in os.environ\n"
        "os.environ['BACKEND'] = 'cpu'\n"
        "import heavy\n"
        "TABLE = b'x' * 50_000_000\n"
        "with open('sizes', 'a') as file:\n"
        "    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=file)\n"
        f"class Bot:\n{FIRST}"
    )
    assert play_entered("bots/book.py:Bot", chunks=3) == []
    assert (tmp_path / "imports").read_text().split() == ["cpu"] * 2  # on entry, and for all plays
    _, *sizes = map(int, (tmp_path / "sizes").read_text().split())
    assert len(sizes) == 6 and max(sizes) < 1.1 * min(sizes)


def test_so_is_a_library_that_only_a_method_imports(library, tmp_path):
    code = FIRST.replace("return", "import heavy; return")
    (tmp_path / "bots/lazy.py").write_text(f"class Bot:\n{code}")
    assert play_entered("bots/lazy.py:Bot", chunks=2) == []
    assert len((tmp_path / "imports").read_text().split()) == 2


def test_what_a_library_draws_as_it_is_imported_is_the_same_in_every_worker(library, tmp_path):
    library.write_text(
        "import random, numpy\n"
        "with open('draws', 'a') as file: print(random.random(), numpy.random.rand(), file=file)\n"
    )
    (tmp_path / "bots/mine.py").write_text(f"import heavy\nclass Bot:\n{FIRST}")
    assert play_entered("bots/mine.py:Bot") == play_entered("bots/mine.py:Bot") == []
    _, first, _, second = (tmp_path / "draws").read_text().splitlines()
    assert first == second


def test_a_library_with_a_thread_gets_new_interpreters(library, tmp_path):
    library.write_text(
        "import threading, time\n"
        "helper = threading.Thread(target=time.sleep, args=[600], daemon=True)\n"
        "helper.start()\n"
    )
    (tmp_path / "bots/mine.py").write_text(
        f"import heavy\nassert heavy.helper.is_alive()\nclass Bot:\n{FIRST}"
    )
    assert play_entered("bots/mine.py:Bot") == []


def test_so_does_one_with_a_thread_that_python_does_not_know(library, tmp_path):
    library.write_text(
        "import ctypes, os\n"
        "libc, PID = ctypes.CDLL(None), os.getpid()\n"
        "assert not libc.pthread_create(ctypes.byref(ctypes.c_void_p()), None, libc.pause, None)\n"
    )
    (tmp_path / "bots/mine.py").write_text(
        f"import heavy, os\nassert heavy.PID == os.getpid()\nclass Bot:\n{FIRST}"
    )
    assert play_entered("bots/mine.py:Bot") == []


def test_a_fork_server_that_was_killed_costs_no_game():
    with ChunkPlayer(plan_of(bot("Unseeded"), "greedy", records=True)) as player:
        before = player.play(Chunk(0, 0, 1))
        player._bots[0]._server._child.kill()
        after = player.play(Chunk(0, 0, 1))
    assert not after.forfeits and zlib.decompress(after.records) == zlib.decompress(before.records)


@pytest.mark.parametrize(
    ("words", "expected"), [(["--resume"], "two"), (["four/results.json"], "four")]
)
def test_the_releases_bots_play_again_to_the_same_margins(tmp_path, monkeypatch, words, expected):
    monkeypatch.chdir(shutil.copytree(DATA / "release-1-bots", tmp_path / "release"))
    now = evaluate("stopped" if "--resume" in words else "again", *words, "--trust")
    before = read_results(expected)
    assert before["forfeits"]
    for key in ("pairings", "forfeits"):
        assert [
            {name: new[name] for name in old}
            for old, new in zip(before[key], now[key], strict=True)
        ] == before[key]


@pytest.mark.parametrize(
    ("games", "settings", "size"),
    [
        (40, {}, 4),
        (200, {}, 13),
        (1000, {}, 32),
        (400, {"rules": "classic:players=4"}, 25),
        (100_000, {}, 128),
        (200, {"matches": True}, 8),
        (100_000, {"sequential": SequentialSettings()}, 32),
    ],
)
def test_a_process_plays_many_decks_and_two_workers_have_work(games, settings, size):
    plan = plan_of(bot("Unseeded"), "greedy", games=games, **settings)
    assert plan.chunk_size(0) == size


def test_new_tournaments_cut_chunks_to_suit_and_others_go_on_as_they_began():
    request = Request.of(["random", "greedy"])
    assert request.plan().bot_decks is None
    release = read_results(DATA / "release-1-bots/two")["tournament"]
    assert request.plan(release).bot_decks == 32
